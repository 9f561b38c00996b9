package memory

import (
	"context"
	"errors"
	"sync"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
)

const sweepEvery = 10 * time.Minute

// Run marks observed memories as they go stale and deletes them as they expire, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	var settling sync.WaitGroup
	defer settling.Wait()
	settling.Go(func() { s.keepSettled(ctx) })
	// The first sweep comes early, so that a short-lived gateway sweeps too, but after its start.
	for pause := 30 * time.Second; wait.For(ctx, pause); pause = sweepEvery {
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.opts.Logger.Warn("expired memories were not deleted", "error", err)
		}
	}
}

// horizon is the time before which observed memories are forgotten.
func (s *Store) horizon() time.Time { return s.opts.Now().Add(-s.opts.ObservedRetention) }

func (s *Store) expired(m Memory) bool { return m.expires() && m.Created.Before(s.horizon()) }

// Sweep deletes the memories that have expired. [Store.Run] does so from time to time.
func (s *Store) Sweep(ctx context.Context) error {
	tenants, err := s.rows.Tenants(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, s.sweepTenant(ctx, tenant))
	}
	return err
}

func (s *Store) sweepTenant(ctx context.Context, tenant string) error {
	q := store.Query{Index: byAge, End: tableindex.Stamp(s.horizon())}
	for more := true; more; {
		err := store.Transact(ctx, s.kv, func(b *store.Batch) error {
			b.Upkeep = true
			more = false
			for row, err := range s.rows.Scan(ctx, tenant, q) {
				if err != nil {
					return err
				}
				var part store.Batch
				if err := s.rows.Delete(&part, row); err != nil {
					return err
				}
				if !addIfFits(b, part) {
					more = true
					break
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
