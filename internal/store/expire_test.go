package store_test

import (
	"slices"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestDropBeforeKeepsLaterRowsAndOtherTenants(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	table := store.NewTable(kv, store.TableOptions[string]{Name: "log"})
	tenants := []string{"a", "a\x00\x01b"}
	var b store.Batch
	for _, tenant := range tenants {
		for _, key := range []string{"09", "1", "10", "149", "15", "150", "2"} {
			storetest.Must(t, table.Append(&b, tenant, key, key))
		}
	}
	storetest.Must(t, kv.Commit(ctx, b))
	storetest.Must(t, table.DropBefore(ctx, "a", "15"))
	if got, err := table.Tenants(ctx); err != nil || !slices.Equal(got, tenants) {
		t.Errorf("the tenants are %q, %v", got, err)
	}
	for i, want := range []int{4, 7} {
		if rows, err := store.Collect(table.Scan(ctx, tenants[i], store.Query{})); err != nil || len(rows) != want {
			t.Errorf("%q has %d rows, want %d: %v", tenants[i], len(rows), want, err)
		}
	}
}
