package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"contextweaver/internal/base/wait"
)

const maxTries = 100

// Transact commits the batch that plan fills, unless that is empty or plan fails.
// If another writer changed what plan read, plan runs again after a short random
// pause. After a hundred tries the error is ErrConflict.
func Transact(ctx context.Context, kv KV, plan func(*Batch) error) error {
	for try := 1; ; try++ {
		var b Batch
		if err := plan(&b); err != nil || len(b.Ops) == 0 {
			return err
		}
		err := kv.Commit(ctx, b)
		if !errors.Is(err, ErrConflict) || try == maxTries {
			return err
		}
		if !wait.For(ctx, rand.N(time.Duration(try)*time.Millisecond)) {
			return ContextError(ctx)
		}
	}
}

// Update is a [Transact] in which change edits one row, or a zero value if there is none.
func (t *Table[T]) Update(ctx context.Context, tenant, key string, change func(value *T, found bool) error) error {
	return Transact(ctx, t.kv, func(b *Batch) error {
		row, err := t.GetOrNew(ctx, tenant, key)
		if err != nil {
			return err
		}
		found := row.stored.Value != nil
		if err := change(&row.Value, found); err != nil {
			return err
		}
		return t.Replace(b, row, row.Value)
	})
}

// Edit adds to b a change to a row, or to a zero value if there is none.
func (t *Table[T]) Edit(ctx context.Context, b *Batch, tenant, key string, change func(*T)) error {
	row, err := t.GetOrNew(ctx, tenant, key)
	if err != nil {
		return err
	}
	change(&row.Value)
	return t.Replace(b, row, row.Value)
}

// GetOrNew returns a row to replace. Its value is zero if there is none, or if it
// is lost and the table is not FailClosed.
func (t *Table[T]) GetOrNew(ctx context.Context, tenant, key string) (Row[T], error) {
	row, err := t.Get(ctx, tenant, key)
	if errors.Is(err, ErrNotFound) {
		return Row[T]{Key: key, tenant: tenant}, nil
	}
	if IsLost(err) && !t.opts.FailClosed {
		return row, nil
	}
	return row, err
}
