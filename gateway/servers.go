package gateway

import (
	"cmp"
	"context"
	"iter"

	"contextweaver/catalog"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/fault"
)

// Servers waits for the servers side by side, and yields each as it comes up or
// fails, with all the tools that it lists. A server that is still starting when
// ctx ends, or after 25 s at most, has failed. Errors hold no configured secrets.
func (g *Gateway) Servers(ctx context.Context) iter.Seq2[catalog.Server, error] {
	return func(yield func(catalog.Server, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		current := g.retainRequest(ctx)
		defer current.release()
		type outcome struct {
			server *fleet.Server
			err    error
		}
		outcomes := make(chan outcome, len(current.fleet.Servers))
		for _, s := range current.fleet.Servers {
			go func() {
				err := fault.Recover(g.log, func() error { return current.awaitServer(ctx, s) })
				outcomes <- outcome{server: s, err: err}
			}()
		}
		for range current.fleet.Servers {
			next := <-outcomes
			if !yield(next.server.Listing(), next.err) {
				return
			}
		}
	}
}

// awaitServer returns why a server does not come up, without the advice that an agent gets.
func (s *setup) awaitServer(ctx context.Context, awaited *fleet.Server) error {
	err := awaited.Wait(ctx)
	if err == nil {
		return nil
	}
	return s.secrets.Error(cmp.Or(awaited.Err(), err))
}

// Catalog returns the tools that the gateway offers now: those of its servers
// that the config lets through, those of snapshots, and the built-in ones.
func (g *Gateway) Catalog() *catalog.Catalog { return g.current.Load().fleet.Directory().Catalog }
