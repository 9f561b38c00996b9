package gateway

import (
	"cmp"
	"context"
	"iter"

	"contextweaver/catalog"
)

// Servers waits for the servers side by side, and yields each as it comes up or
// fails, with all the tools that it lists. A server that is still starting when
// ctx ends, or after 25 s at most, has failed. Errors hold no configured secrets.
func (g *Gateway) Servers(ctx context.Context) iter.Seq2[catalog.Server, error] {
	return func(yield func(catalog.Server, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		now := g.current.Load()
		type outcome struct {
			*server
			failure error
		}
		outcomes := make(chan outcome, len(now.fleet.servers))
		for _, s := range now.fleet.servers {
			go func() { outcomes <- outcome{s, now.awaitServer(ctx, s)} }()
		}
		for range now.fleet.servers {
			if o := <-outcomes; !yield(o.listing(), o.failure) {
				return
			}
		}
	}
}

// awaitServer returns why a server does not come up, without the advice that an agent gets.
func (s *setup) awaitServer(ctx context.Context, awaited *server) error {
	err := awaited.wait(ctx)
	if err == nil {
		return nil
	}
	return s.secrets.Error(cmp.Or(awaited.err(), err))
}

// Catalog returns the tools that the gateway offers now: those of its servers
// that the config lets through, those of snapshots, and the built-in ones.
func (g *Gateway) Catalog() *catalog.Catalog { return g.current.Load().fleet.directory().Catalog }
