package artifactstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	// headRetention is how long a head outlives its body.
	headRetention = 30 * 24 * time.Hour

	// firstSweep keeps upkeep out of start-up.
	firstSweep = 5 * time.Second
	// sweepPause is the least time between sweeps, and sweepRetry the most after one failed.
	sweepPause = time.Second
	sweepRetry = time.Minute
	// bodiesPerDrop share one drop, whose cost is mostly fixed.
	bodiesPerDrop = 1024
	// maxLooseBodies is how many short commands leave for later.
	maxLooseBodies = 64
)

// Run sweeps until ctx ends: soon after it starts, a hundred times in a
// retention but at least hourly, and whenever evictions have piled up.
func (s *Store) Run(ctx context.Context) {
	interval := s.SweepInterval()
	pause := min(interval, firstSweep)
	for {
		due := time.AfterFunc(pause, func() { wait.Wake(s.wake) })
		running := wait.For(ctx, sweepPause) && wait.Until(ctx, s.wake)
		due.Stop()
		if !running {
			return
		}
		pause = interval
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.opts.Logger.Warn("old artifacts could not be removed", "error", err)
			pause = sweepRetry
		}
	}
}

// SweepInterval is the time between sweeps.
func (s *Store) SweepInterval() time.Duration {
	return min(max(s.opts.Retention/100, sweepPause), time.Hour)
}

// NeedsSweep reports whether evictions have piled up, those of earlier processes
// included. It reads the store only if this process has evicted something.
func (s *Store) NeedsSweep(ctx context.Context) bool {
	evicted := s.evicted.Load()
	if evicted == 0 {
		return false
	}
	loose, _ := store.Collect(s.loose.Scan(ctx, allTenants, store.Query{Limit: maxLooseBodies}))
	return evicted > s.opts.MaxBytes/8 || len(loose) == maxLooseBodies
}

// countEvicted wakes Run once an eighth of the quota waits to be dropped.
func (s *Store) countEvicted(bytes int64) {
	if s.evicted.Add(bytes) > s.opts.MaxBytes/8 {
		wait.Wake(s.wake)
	}
}

// Sweep frees the space of artifacts that have expired, were evicted or exceed a
// lowered quota, and of Puts that never finished. Open and Put keep to the
// retention and the quota without it.
func (s *Store) Sweep(ctx context.Context) error {
	for _, plan := range []func(*change, context.Context) error{
		(*change).releaseKept, (*change).endExpired, (*change).meetQuota, (*change).forgetEnded, (*change).forgetLatest,
	} {
		err := s.change(ctx, func(c *change) error {
			c.batch.Upkeep = true
			return plan(c, ctx)
		})
		if err != nil {
			return err
		}
	}
	s.evicted.Store(0)
	return s.dropLoose(ctx)
}

func (c *change) endExpired(ctx context.Context) error {
	return c.forEachHead(ctx, dueBy(liveQueue, c.now.Add(-c.opts.Retention)), c.detachBody)
}

func (c *change) meetQuota(ctx context.Context) error { return c.makeRoom(ctx, 0) }

func (c *change) forgetEnded(ctx context.Context) error {
	return c.forEachHead(ctx, dueBy(endedQueue, c.now.Add(-headRetention)), func(row store.Row[head]) error {
		return c.heads.Delete(&c.batch, row)
	})
}

// dropLoose drops the bodies that nobody will read or publish.
func (s *Store) dropLoose(ctx context.Context) error {
	var dead []string
	for row, err := range s.loose.Scan(ctx, allTenants, store.Query{}) {
		if err != nil {
			return err
		}
		claimed, err := s.claim(ctx, row)
		if err != nil {
			return err
		}
		if claimed {
			dead = append(dead, row.Key)
		}
		if len(dead) == bodiesPerDrop {
			if err := s.drop(ctx, dead); err != nil {
				return err
			}
			dead = nil
		}
	}
	return s.drop(ctx, dead)
}

// claim reports whether a loose body may be dropped. A Put that is overdue may
// only be slow, so claim first changes the row, which fails that Put's next commit.
func (s *Store) claim(ctx context.Context, row store.Row[looseBody]) (bool, error) {
	writingUntil := row.Value.WritingUntil
	if writingUntil.IsZero() {
		return true, nil
	}
	if s.opts.Now().Before(writingUntil) {
		return false, nil
	}
	b := store.Batch{Upkeep: true}
	if err := s.loose.Replace(&b, row, looseBody{}); err != nil {
		return false, err
	}
	err := s.kv.Commit(ctx, b)
	if errors.Is(err, store.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// drop removes bodies and only then their rows, so that another sweep can
// finish what this one could not.
func (s *Store) drop(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	prefixes := make([]string, len(names))
	for i, name := range names {
		prefixes[i] = body(name).prefix()
	}
	if err := s.kv.DropPrefix(ctx, prefixes...); err != nil {
		return err
	}
	for part := range slices.Chunk(names, store.MaxBatchOps/2) {
		if err := s.change(ctx, func(c *change) error { return c.forgetLoose(ctx, part) }); err != nil {
			return err
		}
	}
	return nil
}

// forgetLoose deletes the rows of bodies that have been dropped.
func (c *change) forgetLoose(ctx context.Context, names []string) error {
	c.batch.Upkeep = true
	for _, name := range names {
		row, err := c.loose.Get(ctx, allTenants, name)
		if errors.Is(err, store.ErrNotFound) {
			continue // Another sweep came first.
		}
		if err != nil && !store.IsLost(err) {
			return err
		}
		if err := c.loose.Delete(&c.batch, row); err != nil {
			return err
		}
	}
	return nil
}
