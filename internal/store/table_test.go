package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

var (
	must      = storetest.Must
	wantError = storetest.WantError
	put       = storetest.Put
)

type note struct {
	Tags []string
	Any  any
}

func notes(kv store.KV) *store.Table[note] {
	return store.NewTable(kv, store.TableOptions[note]{
		Name: "notes", Format: 1,
		Indexes: map[string]func(note) []string{"tag": func(n note) []string { return n.Tags }},
	})
}

func counters(kv store.KV) *store.Table[int64] {
	return store.NewTable(kv, store.TableOptions[int64]{Name: "counters", Format: 1})
}

func increment(ctx context.Context, kv store.KV) error {
	return counters(kv).Update(ctx, "", "n", func(n *int64, _ bool) error { *n++; return nil })
}

func insert(t *testing.T, kv store.KV, tenant, key string, n note) error {
	var b store.Batch
	must(t, notes(kv).Insert(&b, tenant, key, n))
	return kv.Commit(t.Context(), b)
}

func scan(t *testing.T, kv store.KV, tenant string, q store.Query) (keys []string, cursor string) {
	for row, err := range notes(kv).Scan(t.Context(), tenant, q) {
		must(t, err)
		keys, cursor = append(keys, row.Key), row.Cursor
	}
	return keys, cursor
}

func wantKeys(t *testing.T, kv store.KV, tenant string, q store.Query, want ...string) {
	t.Helper()
	got, _ := scan(t, kv, tenant, q)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%+v (-want +got):\n%s", q, diff)
	}
}

func TestTenantsCannotCollide(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	tenants := []string{"", "a", "a/", "a\x00", "a\x00\x01", "a\x00\x01b", "a\x00\xff", "ab"}
	for _, tenant := range tenants {
		must(t, insert(t, kv, tenant, "b\x00\x01k", note{Tags: []string{"x"}}))
		must(t, insert(t, kv, tenant, "k", note{}))
	}
	for _, tenant := range tenants {
		wantKeys(t, kv, tenant, store.Query{}, "b\x00\x01k", "k")
		wantKeys(t, kv, tenant, store.Query{Index: "tag", Reverse: true}, "b\x00\x01k")
	}
}

func TestIndexFollowsRows(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	table := notes(kv)
	must(t, insert(t, kv, "t", "1", note{Tags: []string{"red", "big"}}))
	must(t, insert(t, kv, "t", "2", note{Tags: []string{"re"}}))
	wantError(t, insert(t, kv, "t", "2", note{Tags: []string{"lost"}}), store.ErrConflict)
	wantKeys(t, kv, "t", store.Query{Index: "tag"}, "1", "2", "1")
	wantKeys(t, kv, "t", store.Query{Index: "tag", Start: "re", End: "red"}, "2")

	stale, err := table.Get(ctx, "t", "1")
	must(t, err)
	must(t, table.Update(ctx, "t", "1", func(n *note, _ bool) error { n.Tags[0] = store.Key("a", "b"); return nil }))
	wantKeys(t, kv, "t", store.Query{Index: "tag", Prefix: "re"}, "2")
	wantKeys(t, kv, "t", store.Query{Index: "tag", Prefix: store.Key("a")}, "1")

	var b store.Batch
	must(t, table.Delete(&b, stale))
	wantError(t, kv.Commit(ctx, b), store.ErrConflict)
	// Row 1 is deleted before the scan reaches its second term.
	for row, err := range table.Scan(ctx, "t", store.Query{Index: "tag"}) {
		var b store.Batch
		must(t, errors.Join(err, table.Delete(&b, row)))
		must(t, kv.Commit(ctx, b))
	}
	if left, err := kv.Scan(ctx, store.Range{}); err != nil || len(left) > 0 {
		t.Errorf("left behind: %+v, %v", left, err)
	}
}

func TestScanPagesAndResumes(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("%03d", i))
		must(t, insert(t, kv, "t", want[i], note{Tags: []string{want[i][:1]}}))
	}
	for _, reverse := range []bool{false, true} {
		for _, index := range []string{"", "tag"} {
			q := store.Query{Index: index, Reverse: reverse}
			wantKeys(t, kv, "t", q, want...)
			q.Limit = 140
			_, q.After = scan(t, kv, "t", q)
			wantKeys(t, kv, "t", q, want[140:280]...)
		}
		slices.Reverse(want)
	}
}

func TestUpdateLosesNothing(t *testing.T) {
	dir := t.TempDir()
	first, second := storetest.Open(t, dir), storetest.Open(t, dir)
	var writers sync.WaitGroup
	for _, kv := range slices.Repeat([]store.KV{first, second}, 4) {
		writers.Go(func() {
			for range 25 {
				if err := increment(t.Context(), kv); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	refusal := errors.New("no")
	wantError(t, counters(first).Update(t.Context(), "", "n", func(n *int64, _ bool) error { *n = 0; return refusal }), refusal)
	if row, err := counters(second).Get(t.Context(), "", "n"); err != nil || row.Value != 200 {
		t.Fatalf("got %d, %v; want 200", row.Value, err)
	}
}

func TestNumbersKeepTheirSpelling(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	want := note{Any: []any{json.Number("9007199254740993"), json.Number("1.50")}}
	must(t, insert(t, kv, "t", "k", want))
	row, err := notes(kv).Get(t.Context(), "t", "k")
	must(t, err)
	if diff := cmp.Diff(want, row.Value); diff != "" {
		t.Error(diff)
	}
}

func TestNewerRowIsLeftAlone(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	newer := store.NewTable(kv, store.TableOptions[string]{Name: "counters", Format: 2})
	must(t, newer.Update(t.Context(), "", "n", func(s *string, _ bool) error { *s = "many"; return nil }))
	wantError(t, increment(t.Context(), kv), store.ErrNewerFormat)
}

func FuzzKeyOrder(f *testing.F) {
	f.Add("a", "b", "a\x00", "")
	f.Add("a\x00\x01", "", "a", "\x00\x01")
	f.Fuzz(func(t *testing.T, a, b, c, d string) {
		if got, want := strings.Compare(store.Key(a, b), store.Key(c, d)), slices.Compare([]string{a, b}, []string{c, d}); got != want {
			t.Errorf("keys compare as %d, their parts as %d", got, want)
		}
		if strings.HasPrefix(store.Key(c, d), store.Key(a)) != (a == c) {
			t.Error("a prefix reaches into another part")
		}
	})
}

func TestPagesWithoutALimitAreOnePage(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	must(t, put(t.Context(), kv, "k", "v"))
	if items, err := store.Collect(store.Pages(t.Context(), kv, store.Range{})); err != nil || len(items) != 1 {
		t.Errorf("got %v, %v", items, err)
	}
}

func TestEntriesNeedAnIndex(t *testing.T) {
	table := notes(storetest.Open(t, t.TempDir()))
	for _, index := range []string{"", "tags"} {
		if _, err := table.Entries(t.Context(), "", store.Query{Index: index}); err == nil {
			t.Errorf("the index %q was accepted", index)
		}
	}
}

func TestMisuseOfATableIsAnError(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	table := notes(kv)
	_, scanErr := store.Collect(table.Scan(ctx, "t", store.Query{Index: "tags"}))
	for want, err := range map[string]error{
		`no index "tags"`:       scanErr,
		"has indexes":           table.DropBefore(ctx, "t", "k"),
		"encode a row of notes": table.Insert(&store.Batch{}, "t", "k", note{Any: func() {}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Trying again would not help, so it must not pass for an outage.
func TestGarbledRowIsNoOutage(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	must(t, put(t.Context(), kv, store.Key("row", "notes", "t")+"k", "{"))
	_, err := store.Collect(notes(kv).Scan(t.Context(), "t", store.Query{}))
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestTablesPassOnAnOutage(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	must(t, kv.Close())
	table := notes(kv)
	_, scanErr := store.Collect(table.Scan(ctx, "t", store.Query{}))
	_, entriesErr := table.Entries(ctx, "t", store.Query{Index: "tag"})
	_, tenantsErr := table.Tenants(ctx)
	editErr := table.Edit(ctx, &store.Batch{}, "t", "k", func(*note) {})
	dropErr := counters(kv).DropBefore(ctx, "t", "k")
	for _, err := range []error{scanErr, entriesErr, tenantsErr, editErr, dropErr, increment(ctx, kv)} {
		wantError(t, err, store.ErrUnavailable)
	}
}
