package store_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestAScanPassesOverLostRowsAndSaysSo(t *testing.T) {
	lossy := storetest.OpenLossy(t)
	var log strings.Builder
	kv := store.LogLosses(lossy, slog.New(slog.NewTextHandler(&log, nil)))
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		must(t, insert(t, kv, "acme", key, note{Tags: []string{"x"}, Any: "note " + key}))
	}
	lossy.Lose(t, store.Key("row"), "note b")
	lossy.Lose(t, store.Key("index"), "c")
	lossy.Lose(t, store.Key("row"), "note d")

	for _, q := range []store.Query{{}, {Limit: 3}, {Index: "tag"}} {
		outerCtx, outer := store.WatchLosses(t.Context())
		ctx, inner := store.WatchLosses(outerCtx)
		var keys []string
		for row, err := range notes(kv).Scan(ctx, "acme", q) {
			must(t, err)
			keys = append(keys, row.Key)
		}
		if !slices.Equal(keys, []string{"a", "c", "e"}) || inner.Count() != 2 || outer.Count() != 2 {
			t.Errorf("%+v gave %q, with %d and %d losses", q, keys, inner.Count(), outer.Count())
		}
	}
	if lines := strings.Count(log.String(), "\n"); lines != 1 {
		t.Errorf("the log has %d lines, want 1:\n%s", lines, &log)
	}
}

func TestALostRowIsNotAbsentButCanBeReplaced(t *testing.T) {
	kv := storetest.OpenLossy(t)
	must(t, increment(t.Context(), kv))
	kv.Lose(t, store.Key("row"), "")
	_, err := counters(kv).Get(t.Context(), "", "n")
	wantError(t, err, store.ErrDamaged)

	must(t, increment(t.Context(), kv))
	row, err := counters(kv).Get(t.Context(), "", "n")
	if err != nil || row.Value != 1 {
		t.Errorf("got %d and %v, want a count that started again", row.Value, err)
	}
}

// A gapped store fails every scan that reaches one key, as if the keys there were unreadable.
type gapped struct {
	store.KV
	gap string
}

func (g gapped) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	items, err := g.KV.Scan(ctx, r)
	if slices.ContainsFunc(items, func(item store.Item) bool { return item.Key == g.gap }) {
		return nil, store.ErrDamaged
	}
	return items, err
}

func TestReadAllReadsAroundDamage(t *testing.T) {
	kv := storetest.OpenLossy(t)
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		must(t, put(t.Context(), kv, key, key))
	}
	kv.Lose(t, "b", "")
	for want, damaged := range map[string]store.KV{"acde": kv, "aed": gapped{kv, "c"}} {
		got := ""
		err := store.ReadAll(t.Context(), damaged, func(item store.Item) error {
			got += string(item.Value)
			return nil
		})
		wantError(t, err, store.ErrDamaged)
		if got != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
}
