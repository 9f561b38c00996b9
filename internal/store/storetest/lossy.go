package storetest

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"contextweaver/internal/store"
)

// Lossy is a real store that loses the values that a test chooses, as a damaged file would.
type Lossy struct {
	store.KV
	lost sync.Map // of keys, to the version that is lost
}

// OpenLossy returns an empty store that has lost nothing yet.
func OpenLossy(tb testing.TB) *Lossy { return &Lossy{KV: Open(tb, tb.TempDir())} }

// Lose loses the values that contain text, of the keys that have prefix, until
// they are written again. It returns their keys, and ends the test if there are none.
func (l *Lossy) Lose(tb testing.TB, prefix, text string) (keys []string) {
	tb.Helper()
	items, err := l.KV.Scan(tb.Context(), store.Range{Prefix: prefix})
	Must(tb, err)
	for _, item := range items {
		if strings.Contains(string(item.Value), text) {
			l.lost.Store(item.Key, item.Version)
			keys = append(keys, item.Key)
		}
	}
	if len(keys) == 0 {
		tb.Fatalf("no value under %q contains %q", prefix, text)
	}
	return keys
}

// Repair deletes the keys of the lost values, as the repair of a store does.
func (l *Lossy) Repair(tb testing.TB) {
	tb.Helper()
	items, err := l.Scan(tb.Context(), store.Range{})
	Must(tb, err)
	for _, item := range items {
		if item.Lost {
			var b store.Batch
			b.Delete(item.Key)
			Must(tb, l.Commit(tb.Context(), b))
		}
	}
}

// Get implements [store.KV].
func (l *Lossy) Get(ctx context.Context, key string) (store.Item, error) {
	item, err := l.KV.Get(ctx, key)
	item = l.damage(item)
	if item.Lost {
		return item, store.Damaged(errors.New("a value was lost on purpose"))
	}
	return item, err
}

// Scan implements [store.KV].
func (l *Lossy) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	items, err := l.KV.Scan(ctx, r)
	if !r.KeysOnly {
		for i, item := range items {
			items[i] = l.damage(item)
		}
	}
	return items, err
}

func (l *Lossy) damage(item store.Item) store.Item {
	if version, _ := l.lost.Load(item.Key); version == item.Version {
		item.Value, item.Lost = nil, true
	}
	return item
}
