package store_test

import (
	"errors"
	"sync"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestNoEditIsLost(t *testing.T) {
	const writers, edits = 4, 10
	kv := storetest.Open(t, t.TempDir())
	table := store.NewTable(kv, store.TableOptions[int]{Name: "counts", Format: 1})
	countBoth := func(b *store.Batch) error {
		add := func(n *int) { *n++ }
		return errors.Join(table.Edit(t.Context(), b, "acme", "a", add), table.Edit(t.Context(), b, "acme", "b", add))
	}
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for range edits {
				if err := store.Transact(t.Context(), kv, countBoth); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for _, key := range []string{"a", "b"} {
		if row, err := table.Get(t.Context(), "acme", key); row.Value != writers*edits {
			t.Errorf("%s is %d, %v", key, row.Value, err)
		}
	}
}
