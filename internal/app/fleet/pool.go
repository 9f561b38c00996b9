package fleet

import (
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/internal/mcp/supervisor"
)

const (
	// personalIdle is how long a principal's own connection stays open unused.
	personalIdle = 10 * time.Minute
	// maxPersonal is the most principals that have their own connection to one server.
	maxPersonal = 256
)

// A pool is the connections to one server. It outlives a reload that leaves the server unchanged.
type pool struct {
	// shared lists the tools, and carries all calls unless the server is per_principal.
	shared       *Connection
	openPersonal func() *Connection
	fleets       atomic.Int32 // those that use it and have not retired

	mu       sync.Mutex
	personal map[string]*Connection // by principal; nil once the pool is closed
}

// A Connection is one supervised session with a server.
type Connection struct {
	*supervisor.Server
	subscriptions subscriptions
	screen        screen
	firstUser     *firstUser // nil unless the connection is a principal's own

	// These are for a principal's own connection, and pool.mu guards them.
	users     int
	idleTimer *time.Timer
}

// acquire returns a principal's own connection, which it opens if need be.
// It returns nil if the pool is full or closed.
func (p *pool) acquire(principal string) *Connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.personal[principal]
	if c == nil {
		closed := p.personal == nil
		if closed || len(p.personal) >= maxPersonal {
			return nil
		}
		c = p.openPersonal()
		c.idleTimer = time.AfterFunc(personalIdle, func() { p.closeIfIdle(principal, c) })
		p.personal[principal] = c
	}
	c.users++
	return c
}

func (p *pool) release(c *Connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.users--
	c.idleTimer.Reset(personalIdle)
}

func (p *pool) closeIfIdle(principal string, c *Connection) {
	p.mu.Lock()
	idle := c.users == 0 && p.personal[principal] == c
	if idle {
		delete(p.personal, principal)
	}
	p.mu.Unlock()
	if idle {
		c.Close()
	}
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
