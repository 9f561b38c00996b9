package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/inflight"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

const (
	// launchWait is how long after launch a listing waits for servers that are starting.
	launchWait = 4 * time.Second
	// retireWithin bounds how long requests may keep a server that a reload removed.
	retireWithin = 15 * time.Minute
)

// A Fleet is the servers of one config. It is safe for concurrent use.
type Fleet struct {
	// Servers are in the config's order, followed by those in this process. Do not change them.
	Servers []*Server

	manager   *Manager
	config    *config.Config
	byID      map[string]*Server
	snapshots []catalog.Server
	launched  time.Time
	requests  inflight.Counter

	mu        sync.Mutex
	directory *Directory
	builtAt   int64 // the manager's count of changes when directory was built
}

// Server returns the server with an id, or nil.
func (f *Fleet) Server(id string) *Server { return f.byID[id] }

// Each runs work concurrently for every server that can start, and waits.
// It passes the server's index in Servers. A panic is logged, and ends the work for that server alone.
func (f *Fleet) Each(work func(i int, s *Server)) {
	var running sync.WaitGroup
	for i, s := range f.Servers {
		if !s.CanStart() {
			continue
		}
		running.Go(func() {
			_ = fault.Recover(f.manager.opts.Logger, func() error {
				work(i, s)
				return nil
			})
		})
	}
	running.Wait()
}

// Close ends the servers at once, with all that they started.
func (f *Fleet) Close() {
	f.Each(func(_ int, s *Server) { s.pool.close() })
}

// Retain counts a request, for which [Fleet.Retire] waits until Release.
func (f *Fleet) Retain() { f.requests.Start() }

// Release undoes one Retain.
func (f *Fleet) Release() { f.requests.Done() }

// Retire waits until the fleet's requests have finished or ctx has ended, and then
// ends the servers that no other fleet uses. Call it once, after another fleet has become active.
func (f *Fleet) Retire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, retireWithin)
	defer cancel()
	f.requests.Wait(ctx)
	f.Each(func(_ int, s *Server) {
		if s.pool.fleets.Add(-1) == 0 {
			s.pool.close()
		}
	})
}

// AwaitLaunch waits for the servers whose tools are not yet known, but only shortly after launch.
func (f *Fleet) AwaitLaunch(ctx context.Context) {
	if !f.justLaunched() {
		return
	}
	for _, s := range f.Servers {
		if len(s.Listing().Tools) == 0 {
			f.AwaitStart(ctx, s)
		}
	}
}

// AwaitStart waits for a server that is starting, but only shortly after launch.
func (f *Fleet) AwaitStart(ctx context.Context, s *Server) {
	if !errors.Is(s.Err(), supervisor.ErrStarting) {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, f.launched.Add(launchWait))
	defer cancel()
	_ = s.pool.shared.Wait(ctx) // a listing does without a server that is not up
}

func (f *Fleet) justLaunched() bool { return time.Since(f.launched) <= launchWait }

// AnnounceRoots tells the servers that are up that the agent's roots have changed.
func (f *Fleet) AnnounceRoots() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	f.Each(func(_ int, s *Server) {
		if s.Err() == nil {
			_, _ = s.pool.shared.Call(ctx, protocol.RootsChanged, nil) // one that misses this asks when it restarts
		}
	})
}
