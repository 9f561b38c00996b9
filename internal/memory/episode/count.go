package episode

import (
	"cmp"
	"context"
	"maps"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// Counts are numbers of episodes by outcome, or [Open].
type Counts map[string]int

// Counts returns those of all the workspaces of who's tenant, without reading an episode.
func (s *Store) Counts(ctx context.Context, who *identity.Principal) (Counts, error) {
	sum := Counts{Open: 0, Success: 0, PartialSuccess: 0, Failure: 0, Unknown: 0}
	for row, err := range s.counts.Scan(ctx, who.Tenant, store.Query{}) {
		if err != nil {
			return nil, err
		}
		for outcome, n := range row.Value {
			sum[outcome] += max(n, 0) // A shard that was lost starts from zero, and so can fall below it.
		}
	}
	return sum, nil
}

func (e Episode) state() string { return cmp.Or(e.Outcome, Open) }

// recount adds to b a change to the counts. They are sharded by the last digit of the
// episode's id, so that concurrent writers seldom conflict.
func (s *Store) recount(ctx context.Context, b *store.Batch, tenant, id string, change Counts) error {
	return s.counts.Edit(ctx, b, tenant, id[len(id)-1:], func(counts *Counts) {
		sum := maps.Clone(change)
		for outcome, n := range *counts {
			sum[outcome] += n
		}
		*counts = sum
	})
}

// insert adds a new episode to b.
func (s *Store) insert(ctx context.Context, b *store.Batch, tenant string, e Episode) error {
	if err := s.rows.Insert(b, tenant, e.ID, e); err != nil {
		return err
	}
	return s.recount(ctx, b, tenant, e.ID, Counts{Open: 1})
}
