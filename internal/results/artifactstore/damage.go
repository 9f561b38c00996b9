package artifactstore

import (
	"context"
	"errors"
	"maps"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/store"
)

// damaged returns the error for an artifact that is lost until it is stored again.
func damaged(handle string) error {
	return fault.New(fault.StoreUnavailable,
		"%s cannot be read (%w). To store it anew, repeat the call that made it.", handle, store.ErrDamaged)
}

// isUnreadable reports whether err means that a part of a body is gone for good.
func isUnreadable(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged)
}

// discardBody returns the error for a body that cannot be read. If its head still
// points to it, that is damage, and it ends the artifact. So the next Put finds no
// body and writes one, and no Put has to check a body that is there.
func (s *Store) discardBody(ctx context.Context, handle string, origin Origin, unreadable body) error {
	err := s.change(ctx, func(c *change) error {
		row, err := s.liveHead(ctx, origin.Tenant, handle)
		if err != nil {
			return err
		}
		if row.Value.Body != unreadable { // It was dropped, and has since been stored again.
			return &ExpiredError{Handle: handle, Origin: origin, Stored: row.Value.Stored}
		}
		c.batch.Upkeep = true
		row.Value.Damaged = true
		return c.detachBody(row)
	})
	if err != nil {
		return err
	}
	store.NoteLoss(ctx, s.kv, unreadable.prefix())
	return damaged(handle)
}

// recount sets the total from the heads that can be read.
func (c *change) recount(ctx context.Context) error {
	c.used = 0
	for row, err := range c.heads.Scan(ctx, allTenants, store.Query{}) {
		if err != nil {
			return err
		}
		if row.Value.Body != "" {
			c.used += row.Value.Size
		}
	}
	return nil
}

// Mend frees what artifacts whose heads are lost still take, of the quota and of
// the disk. It is for after the repair of a store.
func (s *Store) Mend(ctx context.Context) error {
	err := s.change(ctx, func(c *change) error {
		total, err := s.total.GetOrNew(ctx, allTenants, totalKey)
		if err != nil {
			return err
		}
		if err := c.recount(ctx); err != nil || c.used == total.Value {
			return err
		}
		return s.total.Replace(&c.batch, total, c.used)
	})
	if err != nil {
		return err
	}
	orphans, err := s.orphans(ctx)
	if err != nil || len(orphans) == 0 {
		return err
	}
	return s.kv.DropPrefix(ctx, orphans...)
}

// orphans returns the prefixes of the bodies that no row names. It reads bodies,
// loose rows and heads in the order in which a Put writes them, so a Put that is
// under way is never taken for one.
func (s *Store) orphans(ctx context.Context) ([]string, error) {
	prefixes, err := s.bodyPrefixes(ctx)
	if err != nil {
		return nil, err
	}
	for row, err := range s.loose.Scan(ctx, allTenants, store.Query{}) {
		if err != nil {
			return nil, err
		}
		delete(prefixes, body(row.Key).prefix())
	}
	for row, err := range s.heads.Scan(ctx, allTenants, store.Query{}) {
		if err != nil {
			return nil, err
		}
		delete(prefixes, row.Value.Body.prefix())
	}
	return slices.Collect(maps.Keys(prefixes)), nil
}

// bodyPrefixes returns the prefix of each body of which anything is stored.
func (s *Store) bodyPrefixes(ctx context.Context) (map[string]bool, error) {
	prefixBytes := len(newBody(s.opts.Now()).prefix()) // All names have one length.
	prefixes := map[string]bool{}
	r := store.Range{Prefix: store.Key(bodySpace), Limit: store.MaxBatchOps, KeysOnly: true}
	for item, err := range store.Pages(ctx, s.kv, r) {
		if err != nil {
			return nil, err
		}
		if len(item.Key) > prefixBytes {
			prefixes[item.Key[:prefixBytes]] = true
		}
	}
	return prefixes, nil
}
