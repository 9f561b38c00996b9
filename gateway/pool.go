package gateway

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/internal/store"
)

const (
	// A principal's own connection closes after personalIdle unused. A server has at most maxPersonal.
	personalIdle = 10 * time.Minute
	maxPersonal  = 256
	// retireWithin bounds how long calls may keep a server that a reload removed.
	retireWithin = 15 * time.Minute
)

// A pool is the connections to one server. It outlives a reload that leaves the server unchanged.
type pool struct {
	// shared lists the tools, and carries all calls unless the server is per_principal.
	shared *connection
	open   func() *connection
	calls  atomic.Int32

	mu       sync.Mutex
	personal map[string]*connection // by principal; nil once closed
}

// A connection is one supervised upstream, and who watches its resources.
type connection struct {
	*supervisor.Server
	watchers watchers

	// pool.mu guards these.
	users int
	idle  *time.Timer
}

func principalKey(who *identity.Principal) string { return store.Key(who.Tenant, who.Name) }

// connect returns the visitor's connection to a server, which is its own until it calls release.
func (v *visit) connect(s *server) (_ *connection, release func(), _ error) {
	if !s.PerPrincipal || v.who == v.local {
		return s.shared, func() {}, nil
	}
	p, key := s.pool, principalKey(v.who)
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.personal[key]
	if c == nil {
		if p.personal == nil || len(p.personal) >= maxPersonal {
			return nil, nil, fault.New(fault.RateLimited, "server %s has no connection to spare, of %d. The tool did not run; retry in some minutes.", s.ID, maxPersonal)
		}
		c = p.open()
		c.idle = time.AfterFunc(personalIdle, func() { p.closeIfIdle(key, c) })
		p.personal[key] = c
	}
	c.users++
	return c, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.users--
		c.idle.Reset(personalIdle)
	}, nil
}

func (p *pool) closeIfIdle(key string, c *connection) {
	p.mu.Lock()
	unused := c.users == 0 && p.personal[key] == c
	if unused {
		delete(p.personal, key)
	}
	p.mu.Unlock()
	if unused {
		c.Close()
	}
}

// retire closes the pool once its calls have ended, or ctx has.
func (p *pool) retire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, retireWithin)
	defer cancel()
	// The first pause lets a call that began just before the reload be counted.
	for wait.For(ctx, 250*time.Millisecond) {
		if p.calls.Load() == 0 {
			break
		}
	}
	p.close()
}

func (p *pool) close() {
	p.mu.Lock()
	personal := p.personal
	p.personal = nil
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, c := range personal {
		closing.Go(c.Close)
	}
	p.shared.Close()
	closing.Wait()
}
