package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/mcp/supervisor"
)

const (
	// holdTimeout bounds a review that requests wait for.
	holdTimeout = 5 * time.Second
	// While something is held, the store is asked every pollEvery whether a person has trusted it.
	pollEvery = time.Second
	// retryEvery is how often a review that failed is repeated, unless a request needs it sooner.
	retryEvery = 15 * time.Second
	// A server with manyTools is reviewed only after the launch, unless it is held, so as not to slow the first search.
	manyTools = 1000
)

// Pins returns the pins that belong to servers. One is known by its name and by what is run or reached.
// Its env and headers do not count, so that a new token is no way to a new first sight.
func Pins(servers ...config.Server) []pin.Server {
	pins := make([]pin.Server, len(servers))
	for i, s := range servers {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", []any{s.Command, s.Args, s.Dir, s.URL}))
		pins[i] = pin.Server{ID: s.ID, Key: hex.EncodeToString(sum[:16])}
	}
	return pins
}

// A screening is one offer of a connection, compared with the server's pin. It is never modified.
type screening struct {
	offer  supervisor.Offer
	server *Server // whose settings applied
	pin.Verdict
	// err says why there is no verdict. Only what an earlier screening let through then passes.
	err error
	// held has the names of the tools that are not trusted, with whether the name itself is.
	held map[string]bool
}

// A screen keeps a connection's latest screening.
type screen struct {
	mu     sync.Mutex // held during a review
	latest atomic.Pointer[screening]
}

func (sc *screening) holdsAnything() bool { return len(sc.held) > 0 || sc.Instructions }

// covers reports whether an offer needs no review of its own. It takes constant time.
func (sc *screening) covers(s *Server, offer supervisor.Offer) bool {
	if sc == nil || sc.server != s {
		return false
	}
	old, now := sc.offer.Tools, offer.Tools
	sameTools := len(old) == len(now) && (len(now) == 0 || &old[0] == &now[0])
	cameUp := offer.Up && !sc.offer.Up
	return sameTools && sameWords(sc.offer, offer) && !cameUp
}

func sameWords(a, b supervisor.Offer) bool {
	return a.Description == b.Description && a.Instructions == b.Instructions
}

// screen returns the screening of what a connection offers now, and waits for the store if that is new.
func (s *Server) screen(c *Connection) *screening {
	if latest := c.screen.latest.Load(); latest.covers(s, c.Offer()) {
		return latest
	}
	c.screen.mu.Lock()
	defer c.screen.mu.Unlock()
	if latest := c.screen.latest.Load(); latest.covers(s, c.Offer()) {
		return latest
	}
	return s.renew(c, pin.Fresh)
}

// rescreen is screen, but first finds out whether what was held has been trusted, or the store is back.
func (s *Server) rescreen(c *Connection) *screening {
	before := s.screen(c)
	if before.err == nil {
		if !s.holds() || !before.holdsAnything() {
			return before
		}
		ctx, cancel := s.reviewContext()
		defer cancel()
		revision, err := s.manager.opts.Pins.Revision(ctx, s.pin)
		if err != nil || revision == before.Revision {
			return before
		}
	}
	c.screen.mu.Lock()
	defer c.screen.mu.Unlock()
	if latest := c.screen.latest.Load(); latest != before && latest.covers(s, c.Offer()) {
		return latest
	}
	return s.renew(c, pin.InUse)
}

func (sc *screening) holdsSame(other *screening) bool {
	sameTools := slices.Equal(sc.Changed, other.Changed) && slices.Equal(sc.Added, other.Added)
	return sameTools && sc.Instructions == other.Instructions && (sc.err == nil) == (other.err == nil)
}

// reviewContext outlasts the manager, since a command that is about to exit should still leave its pins.
func (s *Server) reviewContext() (context.Context, context.CancelFunc) {
	timeout := saveTimeout
	if s.holds() {
		timeout = holdTimeout
	}
	return context.WithTimeout(context.WithoutCancel(s.manager.lifetime), timeout)
}

// renew replaces a connection's screening. The caller holds c.screen.mu.
func (s *Server) renew(c *Connection, freshness pin.Freshness) *screening {
	before := c.screen.latest.Load()
	after := s.review(c, freshness, before)
	if s.holds() && before != nil && !after.holdsSame(before) {
		// Readers now wait for mu, so none pairs the new screening with the old directory, or the reverse.
		c.screen.latest.Store(nil)
		s.manager.noteChange()
	}
	c.screen.latest.Store(after)
	return after
}

func (s *Server) review(c *Connection, freshness pin.Freshness, before *screening) *screening {
	sc := &screening{offer: c.Offer(), server: s, held: map[string]bool{}}
	switch {
	case !sc.offer.Up && len(sc.offer.Tools) == 0 && sameWords(sc.offer, supervisor.Offer{}):
		return sc // it has yet to be seen
	case !sc.offer.Up:
		freshness = pin.Remembered
	case c != s.pool.shared:
		freshness = pin.InUse
	}
	ctx, cancel := s.reviewContext()
	defer cancel()
	sc.Verdict, sc.err = s.manager.opts.Pins.Review(ctx, pin.Sighting{
		Server:    s.pin,
		Offer:     pin.Offer{Description: sc.offer.Description, Instructions: sc.offer.Instructions, Tools: sc.offer.Tools},
		Freshness: freshness,
		Exposes:   s.exposes,
		Holding:   s.holds(),
	})
	log := s.manager.opts.Logger
	if sc.err != nil {
		sc.failClosed(before)
		if before == nil || before.err == nil {
			log.Warn("the server's tools could not be compared with its pin", "server", s.ID, "error", sc.err)
		}
	}
	if sc.IsNews {
		log.Warn("the server's tools need a look: run `contextweaver trust "+s.ID+"`",
			"server", s.ID, "found", sc.Summary(s.holds()), "held", s.holds() && sc.HasChanges())
	}
	for _, name := range sc.Changed {
		sc.held[name] = true
	}
	for _, name := range sc.Added {
		sc.held[name] = false
	}
	return sc
}

// failClosed counts as new all that an earlier screening, which may be nil, did not let through.
func (sc *screening) failClosed(before *screening) {
	if before == nil {
		before = &screening{}
	}
	passed := map[string]*catalog.Tool{}
	for _, tool := range slices.Backward(before.offer.Tools) { // the first of a name counts
		if _, held := before.held[tool.Name]; !held && before.server.exposes(tool.Name) {
			passed[tool.Name] = tool
		}
	}
	for _, tool := range sc.offer.Tools {
		if passed[tool.Name] != tool && sc.server.exposes(tool.Name) {
			sc.Added = append(sc.Added, tool.Name)
		}
	}
	sc.Instructions = before.Instructions || !sameWords(before.offer, sc.offer)
}

// followPins reviews each new offer and watches for a person's trust, until ctx ends.
// It has a goroutine of its own, so that nothing else waits for the store unless tools are held.
func (m *Manager) followPins(ctx context.Context) {
	for {
		var again <-chan time.Time
		if interval := m.active.Load().reviewAll(); interval > 0 {
			again = time.After(interval)
		}
		select {
		case <-m.offered:
		case <-again:
		case <-ctx.Done():
			m.active.Load().Each(func(_ int, s *Server) {
				if s.holds() || s.warns() {
					s.screen(s.pool.shared)
				}
			})
			return
		}
	}
}

// warns reports whether the server is up, and its changes are only reported.
func (s *Server) warns() bool { return s.changedTools == config.ChangedToolsWarn && s.Err() == nil }

// reviewAll screens the servers, and returns when to do so again, or 0 if there is no need.
func (f *Fleet) reviewAll() time.Duration {
	var soon, failed atomic.Bool
	f.Each(func(_ int, s *Server) {
		if !s.warns() && !s.holds() {
			return
		}
		if s.warns() && f.justLaunched() && len(s.Listing().Tools) >= manyTools {
			soon.Store(true)
			return
		}
		if sc := s.rescreen(s.pool.shared); sc.err != nil {
			failed.Store(true)
		} else if s.holds() && sc.holdsAnything() {
			soon.Store(true)
		}
	})
	switch {
	case soon.Load():
		return pollEvery
	case failed.Load():
		return retryEvery
	}
	return 0
}
