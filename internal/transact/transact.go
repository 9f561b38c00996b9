// Package transact changes several rows of a store at once: read, plan a batch,
// commit it, and start again if another writer came between.
package transact

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"contextweaver/internal/store"
)

const maxTries = 100

// Commit applies the batch that plan fills, unless that is empty or plan fails. Plan
// may run several times. If others keep coming between, the error is [store.ErrConflict].
//
// A batch that is sent again after the store changed hands conflicts with itself, so
// plan may find that its work is already done.
func Commit(ctx context.Context, kv store.KV, plan func(*store.Batch) error) error {
	for try := 1; ; try++ {
		var b store.Batch
		if err := plan(&b); err != nil || len(b.Ops) == 0 {
			return err
		}
		if err := kv.Commit(ctx, b); !errors.Is(err, store.ErrConflict) || try == maxTries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(time.Duration(try) * time.Millisecond)):
		}
	}
}

// Edit adds to b a change to a row, or to a zero value if there is none.
func Edit[T any](ctx context.Context, b *store.Batch, table *store.Table[T], tenant, key string, change func(*T)) error {
	row, err := table.Get(ctx, tenant, key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	change(&row.Value)
	if err != nil {
		return table.Insert(b, tenant, key, row.Value)
	}
	return table.Replace(b, row, row.Value)
}
