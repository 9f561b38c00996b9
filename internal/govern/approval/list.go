package approval

import (
	"context"
	"errors"
	"slices"

	"contextweaver/internal/store"
)

// List returns a tenant's approvals that are neither used nor expired, oldest first.
// It passes over the queues that are lost: see [store.WatchLosses].
func (s *Store) List(ctx context.Context, tenant string) ([]Approval, error) {
	approvals := []Approval{}
	for row, err := range s.queues.Scan(ctx, tenant, store.Query{}) {
		if err != nil {
			return nil, err
		}
		calls := s.unexpired(row.Value.Calls)
		for _, h := range calls {
			approvals = append(approvals, h.Approval)
		}
		if len(calls) == 0 {
			s.dropQueue(ctx, row)
		}
	}
	slices.SortStableFunc(approvals, func(a, b Approval) int { return a.Created.Compare(b.Created) })
	return approvals, nil
}

// dropQueue deletes a queue that has nothing left in it. If that fails, the next listing tries again.
func (s *Store) dropQueue(ctx context.Context, row store.Row[queue]) {
	batch := store.Batch{Upkeep: true}
	if err := s.queues.Delete(&batch, row); err == nil {
		_ = s.kv.Commit(ctx, batch)
	}
}

// All is List for every tenant in turn. It is for whoever owns the store.
func (s *Store) All(ctx context.Context) ([]Approval, error) {
	tenants, err := s.queues.Tenants(ctx)
	if err != nil {
		return nil, err
	}
	all := []Approval{}
	for _, tenant := range tenants {
		approvals, err := s.List(ctx, tenant)
		if err != nil {
			return nil, err
		}
		all = append(all, approvals...)
	}
	return all, nil
}

// Get returns one of a tenant's approvals, or [ErrNotFound].
func (s *Store) Get(ctx context.Context, tenant, id string) (Approval, error) {
	ctx, losses := store.WatchLosses(ctx)
	approvals, err := s.List(ctx, tenant)
	if err != nil {
		return Approval{}, err
	}
	return withID(approvals, id, losses)
}

// Find is Get in any tenant. It is for whoever owns the store.
func (s *Store) Find(ctx context.Context, id string) (Approval, error) {
	ctx, losses := store.WatchLosses(ctx)
	approvals, err := s.All(ctx)
	if err != nil {
		return Approval{}, err
	}
	return withID(approvals, id, losses)
}

func withID(approvals []Approval, id string, losses *store.Losses) (Approval, error) {
	i := slices.IndexFunc(approvals, func(a Approval) bool { return a.ID == id })
	switch {
	case i >= 0:
		return approvals[i], nil
	case losses.Count() > 0:
		return Approval{}, store.Damaged(errors.New("some approvals are lost, and this may be one"))
	}
	return Approval{}, ErrNotFound
}
