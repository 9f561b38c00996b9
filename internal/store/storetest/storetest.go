// Package storetest helps to test the store and its users. [Run] is the suite
// that every backend must pass, and [Open] gives any test a real store.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
)

// Open returns the shared store in dir, closed when the test ends.
func Open(tb testing.TB, dir string) store.KV {
	tb.Helper()
	kv, err := local.Open(tb.Context(), local.Options{Dir: dir})
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, kv.Close()) })
	return kv
}

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	WantError(tb, err, nil)
}

// WantError ends the test unless err is want.
func WantError(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got error %v, want %v", err, want)
	}
}

// FailAfter returns kv as a store that goes down after so many commits.
func FailAfter(kv store.KV, commits int) store.KV { return &failing{kv, commits} }

type failing struct {
	store.KV
	commits int
}

func (f *failing) Commit(ctx context.Context, b store.Batch) error {
	f.commits--
	if f.commits < 0 {
		return store.ErrUnavailable
	}
	return f.KV.Commit(ctx, b)
}

// Put commits one value.
func Put(ctx context.Context, kv store.KV, key, value string) error {
	var b store.Batch
	b.Put(key, []byte(value))
	return kv.Commit(ctx, b)
}

// WantValue ends the test unless key holds want, and returns its version.
func WantValue(tb testing.TB, kv store.KV, key, want string) store.Version {
	tb.Helper()
	item, err := kv.Get(tb.Context(), key)
	Must(tb, err)
	if item.Key != key || string(item.Value) != want || item.Version == store.Absent {
		tb.Fatalf("Get(%q) = %q, %.40q, version %d; want %.40q", key, item.Key, item.Value, item.Version, want)
	}
	return item.Version
}

// Run tests a backend. Each call of open must return an empty store.
func Run(t *testing.T, open func(*testing.T) store.KV) {
	for name, test := range map[string]func(*testing.T, store.KV){
		"agrees with a map":      agreesWithMap,
		"preconditions":          preconditions,
		"one winner":             oneWinner,
		"past its deadline":      pastItsDeadline,
		"limits":                 limits,
		"cancelled, then closed": cancelledThenClosed,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func agreesWithMap(t *testing.T, kv store.KV) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func(least int) string {
		k := make([]byte, least+random.IntN(3))
		for i := range k {
			k[i] = "\x00\x01a%\xff"[random.IntN(5)]
		}
		return string(k)
	}
	model := map[string]string{}
	for step := range 600 {
		var b store.Batch
		for range random.IntN(4) {
			k := key(1)
			if random.IntN(4) == 0 {
				b.Delete(k)
				delete(model, k)
			} else {
				model[k] = strings.Repeat(key(0), random.IntN(1000))
				b.Put(k, []byte(model[k]))
			}
		}
		Must(t, kv.Commit(t.Context(), b))
		if step%250 == 249 {
			prefix := key(1)[:1]
			Must(t, kv.DropPrefix(t.Context(), prefix))
			maps.DeleteFunc(model, func(k, _ string) bool { return strings.HasPrefix(k, prefix) })
		}
		k := key(1)
		if want, ok := model[k]; ok {
			WantValue(t, kv, k, want)
		} else {
			_, err := kv.Get(t.Context(), k)
			WantError(t, err, store.ErrNotFound)
		}
		wantScan(t, kv, model, store.Range{
			Prefix: key(0), Start: key(0), End: key(0),
			Limit: random.IntN(5), Reverse: random.IntN(2) == 0, KeysOnly: random.IntN(4) == 0,
		})
	}
	wantScan(t, kv, model, store.Range{})
}

func wantScan(t *testing.T, kv store.KV, model map[string]string, r store.Range) {
	t.Helper()
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(k string) bool {
		pastEnd := r.End != "" && k >= r.End
		return !strings.HasPrefix(k, r.Prefix) || k < r.Start || pastEnd
	})
	if r.Reverse {
		slices.Reverse(want)
	}
	if r.Limit > 0 {
		want = want[:min(len(want), r.Limit)]
	}
	items, err := kv.Scan(t.Context(), r)
	Must(t, err)
	if !slices.EqualFunc(items, want, func(item store.Item, k string) bool {
		if r.KeysOnly {
			return item.Key == k && len(item.Value) == 0
		}
		return item.Key == k && string(item.Value) == model[k]
	}) {
		t.Fatalf("Scan(%#v) gave %d items, which are not those of %q", r, len(items), want)
	}
}

func putIf(ctx context.Context, kv store.KV, key, value string, version store.Version) error {
	var b store.Batch
	b.Put(key, []byte(value))
	b.Put("witness", []byte(value))
	b.Require(key, version)
	return kv.Commit(ctx, b)
}

func preconditions(t *testing.T, kv store.KV) {
	ctx := t.Context()
	WantError(t, putIf(ctx, kv, "k", "no", 1), store.ErrConflict)
	Must(t, putIf(ctx, kv, "k", "one", store.Absent))
	first := WantValue(t, kv, "k", "one")
	WantError(t, putIf(ctx, kv, "k", "no", store.Absent), store.ErrConflict)
	Must(t, putIf(ctx, kv, "k", "two", first))
	WantError(t, putIf(ctx, kv, "k", "no", first), store.ErrConflict)
	WantValue(t, kv, "witness", "two")

	second := WantValue(t, kv, "k", "two")
	var b store.Batch
	b.Delete("k")
	Must(t, kv.Commit(ctx, b))
	Must(t, putIf(ctx, kv, "k", "two", store.Absent))
	for _, stale := range []store.Version{first, second} {
		WantError(t, putIf(ctx, kv, "k", "no", stale), store.ErrConflict)
	}
}

func oneWinner(t *testing.T, kv store.KV) {
	for round := range 20 {
		var (
			writers sync.WaitGroup
			winners atomic.Int32
		)
		for range 16 {
			writers.Go(func() {
				if err := putIf(t.Context(), kv, fmt.Sprint(round), "mine", store.Absent); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, store.ErrConflict) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if winners.Load() != 1 {
			t.Fatalf("%d writers made one key", winners.Load())
		}
	}
}

func limits(t *testing.T, kv store.KV) {
	ctx := t.Context()
	for _, size := range []int{1000, 1023, 4000, store.MaxBatchBytes/store.MaxBatchOps - store.MaxKeyBytes} {
		var b store.Batch
		value := bytes.Repeat([]byte{'v'}, size)
		for i := range store.MaxBatchOps {
			b.Put(fmt.Sprintf("%0*d", store.MaxKeyBytes, i), value)
		}
		Must(t, kv.Commit(ctx, b))
		b.Delete("one too many")
		WantError(t, kv.Commit(ctx, b), store.ErrInvalid)
	}
	largest := strings.Repeat("v", store.MaxBatchBytes-1)
	Must(t, Put(ctx, kv, "k", largest))
	WantError(t, Put(ctx, kv, "k", largest+"v"), store.ErrInvalid)
	WantError(t, Put(ctx, kv, "", ""), store.ErrInvalid)
	WantError(t, Put(ctx, kv, strings.Repeat("k", store.MaxKeyBytes+1), ""), store.ErrInvalid)
	WantError(t, kv.DropPrefix(ctx, ""), store.ErrInvalid)
	WantValue(t, kv, "k", largest)
}

func cancelledThenClosed(t *testing.T, kv store.KV) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	WantError(t, Put(ctx, kv, "k", "v"), context.Canceled)
	_, err := kv.Get(t.Context(), "k")
	WantError(t, err, store.ErrNotFound)
	Must(t, kv.Close())
	for _, err := range tryEachMethod(t.Context(), kv) {
		WantError(t, err, store.ErrUnavailable)
	}
}

func pastItsDeadline(t *testing.T, kv store.KV) {
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for _, err := range tryEachMethod(ctx, kv) {
		WantError(t, err, store.ErrUnavailable)
		WantError(t, err, context.DeadlineExceeded)
	}
}

// tryEachMethod returns the errors of a Get, a Scan, a Commit and a DropPrefix.
func tryEachMethod(ctx context.Context, kv store.KV) []error {
	_, getErr := kv.Get(ctx, "k")
	_, scanErr := kv.Scan(ctx, store.Range{})
	return []error{getErr, scanErr, Put(ctx, kv, "k", "v"), kv.DropPrefix(ctx, "k")}
}
