package artifactstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	// headsPerChange fit in one batch, at six operations each.
	headsPerChange = (store.MaxBatchOps - 2) / 6
	totalKey       = "bytes"

	// The longest pause after a conflict grows by backoffStep each time.
	backoffStep = 200 * time.Microsecond
	maxBackoff  = 10 * time.Millisecond
)

var errNoBody = errors.New("the artifact has no body")

// change gathers one commit to the heads, and tracks its effect on their total size.
type change struct {
	*Store
	now   time.Time
	batch store.Batch
	used  int64 // the total, once the batch is applied
	more  bool  // another change must follow
}

// change commits what plan prepares, again after a conflict and for as long as
// plan asks for more.
func (s *Store) change(ctx context.Context, plan func(*change) error) error {
	conflicts := 0
	for {
		more, err := s.tryChange(ctx, plan)
		switch {
		case errors.Is(err, store.ErrConflict):
			conflicts++
			backoff := min(time.Duration(conflicts)*backoffStep, maxBackoff)
			if !wait.For(ctx, rand.N(backoff)) {
				return store.ContextError(ctx)
			}
		case err != nil:
			return err
		case !more:
			return nil
		}
	}
}

// tryChange requires the total to be as it was read, so that two processes
// never both take the last room, or both evict for the same excess.
func (s *Store) tryChange(ctx context.Context, plan func(*change) error) (more bool, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return false, store.ContextError(ctx)
	}
	total, err := s.total.Get(ctx, allTenants, totalKey)
	c := &change{Store: s, now: s.opts.Now().UTC(), used: total.Value}
	unknown := errors.Is(err, store.ErrNotFound) || store.IsLost(err)
	if unknown {
		total.Key = totalKey
		err = c.recount(ctx)
	}
	if err != nil {
		return false, err
	}
	if err := plan(c); err != nil || len(c.batch.Ops) == 0 {
		return false, err
	}
	if unknown || c.used != total.Value {
		if err := s.total.Replace(&c.batch, total, c.used); err != nil {
			return false, err
		}
	}
	return c.more, s.kv.Commit(ctx, c.batch)
}

// renew restarts an artifact's retention, or returns errNoBody.
func (c *change) renew(ctx context.Context, key string) error {
	row, err := c.readHead(ctx, key)
	if err != nil {
		return err
	}
	if row.Value.Body == "" {
		return errNoBody
	}
	if c.now.After(row.Value.Stored) {
		row.Value.Stored = c.now
	}
	return c.heads.Replace(&c.batch, row, row.Value)
}

// readHead returns a row to replace, which is empty if there is none or it is lost.
func (c *change) readHead(ctx context.Context, key string) (store.Row[head], error) {
	return c.heads.GetOrNew(ctx, allTenants, key)
}

// publish gives a draft its head, after making room.
func (c *change) publish(ctx context.Context, key string, d *draft) error {
	headCtx, losses := store.WatchLosses(ctx)
	row, err := c.readHead(headCtx, key)
	if losses.Count() > 0 && err == nil { // The total still has the size of the head that is lost.
		err = c.recount(ctx)
	}
	if err != nil {
		return err
	}
	if row.Value.Body != "" { // Another Put came first. A sweep will find what this one wrote.
		if err := c.renew(ctx, key); !errors.Is(err, errNoBody) {
			return err
		}
		return store.ErrConflict
	}
	if d.loose != nil {
		if err := c.checkDraft(ctx, d); err != nil {
			return err
		}
	}
	if err := c.makeRoom(ctx, d.head.Size); err != nil || c.more {
		return err
	}
	if d.loose != nil {
		if err := c.loose.Delete(&c.batch, *d.loose); err != nil {
			return err
		}
	}
	c.batch.Ops = append(c.batch.Ops, d.rest...)
	c.used += d.head.Size
	d.head.Stored = c.now
	return c.heads.Replace(&c.batch, row, d.head)
}

// makeRoom evicts the oldest artifacts until so many more bytes fit the quota.
// If it plans anything it sets c.more, and the caller must check again in the
// next change.
func (c *change) makeRoom(ctx context.Context, bytes int64) error {
	fits := func() bool { return c.used <= c.opts.MaxBytes-bytes }
	if fits() {
		return nil
	}
	if err := c.releaseKept(ctx); err != nil || c.more {
		return err
	}
	for _, queue := range []string{liveQueue, keptQueue} {
		for row, err := range c.heads.Scan(ctx, allTenants, dueBy(queue, endOfTime())) {
			if err != nil {
				return err
			}
			c.more = true
			c.countEvicted(row.Value.Size)
			if err := c.detachBody(row); err != nil || fits() {
				return err
			}
		}
		if c.more {
			return nil
		}
	}
	// Nothing is left to evict. Either the total has moved, and the commit will
	// conflict, or it has the sizes of heads that are lost.
	return c.recount(ctx)
}

// forEachHead plans a step for the heads that q selects, and asks for more if there were any.
func (c *change) forEachHead(ctx context.Context, q store.Query, step func(store.Row[head]) error) error {
	for row, err := range c.heads.Scan(ctx, allTenants, q) {
		if err != nil {
			return err
		}
		if err := step(row); err != nil {
			return err
		}
		c.more = true
	}
	return nil
}

// releaseKept moves artifacts whose Keep has run out back to the live queue.
func (c *change) releaseKept(ctx context.Context) error {
	return c.forEachHead(ctx, dueBy(keptQueue, c.now), func(row store.Row[head]) error {
		row.Value.KeptUntil = time.Time{}
		return c.heads.Replace(&c.batch, row, row.Value)
	})
}

// detachBody ends an artifact, and lists its body for a sweep to drop.
func (c *change) detachBody(row store.Row[head]) error {
	h := row.Value
	if err := c.loose.Insert(&c.batch, allTenants, string(h.Body), looseBody{}); err != nil {
		return err
	}
	c.used -= h.Size
	h.Body = ""
	h.Ended = c.now
	h.Evicted = !h.Damaged && !h.expired(c.now, c.opts.Retention)
	return c.heads.Replace(&c.batch, row, h)
}
