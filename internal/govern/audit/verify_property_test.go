package audit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/backup"
	"contextweaver/internal/store/postgres"
	"contextweaver/internal/store/postgres/pgtest"
	"contextweaver/internal/store/storetest"
)

func onBothBackends(t *testing.T, test func(*testing.T, store.KV)) {
	t.Run("badger", func(t *testing.T) { test(t, storetest.Open(t, t.TempDir())) })
	t.Run("postgres", func(t *testing.T) {
		kv, err := postgres.Open(t.Context(), postgres.Options{URL: pgtest.Start(t).URL})
		storetest.Must(t, err)
		t.Cleanup(func() { kv.Close() })
		test(t, kv)
	})
}

// writeAtRandom has four writers store, finish, seal and expire events at once. tick follows each step.
func writeAtRandom(t *testing.T, kv store.KV, opts Options, steps int, tick func()) {
	var writers sync.WaitGroup
	for seed := range uint64(4) {
		l, replica, random := NewLog(kv, opts), NewLog(kv, opts), rand.New(rand.NewPCG(seed, 21))
		writers.Go(func() {
			ctx := t.Context()
			check := func(err error) {
				if err != nil {
					t.Error(err)
				}
			}
			for range steps {
				e := Event{Type: ToolCall, Tenant: fmt.Sprint("t", random.IntN(3)), Episode: "e", Intent: "honest", Status: OK}
				switch random.IntN(8) {
				case 0:
					check(l.Sweep(ctx))
				case 1:
					check(l.Flush(ctx))
				case 2:
					check(l.Commit(ctx, &e))
				case 3, 4: // a task, which another replica may finish
					e.Status = Started
					check(l.Commit(ctx, &e))
					e.Task.ID = "1"
					check(l.Commit(ctx, &e))
					if random.IntN(3) > 0 {
						e.Status, e.Handle = OK, "h"
						check(replica.Commit(ctx, &e))
					}
				default:
					l.Record(e)
				}
				tick()
			}
			check(l.Flush(ctx))
		})
	}
	writers.Wait()
}

func TestVerifyBesideWritersAndExpiry(t *testing.T) {
	onBothBackends(t, func(t *testing.T, kv store.KV) {
		var minutes atomic.Int64
		start := time.Now()
		opts := Options{Retention: 2 * time.Hour, Now: func() time.Time { return start.Add(time.Duration(minutes.Load()) * time.Minute) }}
		var done atomic.Bool
		var writing sync.WaitGroup
		defer writing.Wait()
		writing.Go(func() {
			writeAtRandom(t, kv, opts, 80, func() { minutes.Add(1) })
			done.Store(true)
		})
		digest := ""
		for last := false; !last; {
			last = done.Load()
			r, err := (&verifier{Log: NewLog(kv, opts), window: 7}).run(t.Context(), VerifyOptions{SinceDigest: digest})
			if err != nil || r.ProblemCount > 0 || (last && r.Verified == 0) {
				t.Fatalf("got %+v, %v", r, err)
			}
			digest = r.Digest
		}
	})
}

func TestRandomTamperingIsFoundAndPlaced(t *testing.T) {
	onBothBackends(t, func(t *testing.T, kv store.KV) {
		tr, random := newTrail(t, kv), rand.New(rand.NewPCG(2, 1))
		writeAtRandom(t, kv, Options{}, 25, func() {})
		honest := tr.check("")
		wantKinds(t, honest)
		scan := func(prefix string) []store.Item {
			items, err := kv.Scan(t.Context(), store.Range{Prefix: prefix})
			storetest.Must(t, err)
			return items
		}
		rows, links := scan(store.Key("row", "events")), scan(store.Key("row", "event_links"))
		postings := scan(store.Key("postings"))
		if honest.Verified != len(rows) {
			t.Fatalf("%d of %d events were verified", honest.Verified, len(rows))
		}
		pick := func(items []store.Item) store.Item { return items[random.IntN(len(items))] }
		for range 60 {
			target, other := pick(rows), pick(rows)
			var value []byte
			want := Problem{Event: target.Key[len(target.Key)-idDigits:]}
			switch random.IntN(7) {
			case 0:
				want.Kind = Removed
			case 1:
				want.Kind = Changed
				value = bytes.Replace(target.Value, []byte("honest"), []byte("forged"), 1)
			case 2:
				if other.Key == target.Key {
					continue
				}
				want.Kind, value = Reordered, other.Value
			case 3:
				id := want.Event[:timeDigits] + "ffffffffff"
				value = bytes.Replace(target.Value, []byte(want.Event), []byte(id), 1)
				target = store.Item{Key: target.Key[:len(target.Key)-idDigits] + id}
				want = Problem{Kind: Inserted, Event: id}
			case 4:
				target, want = pick(links), Problem{Kind: Broken}
			case 5:
				target, want = pick(links), Problem{Kind: Broken}
				value = bytes.Replace(target.Value, []byte(`"versions":"A`), []byte(`"versions":"B`), 1)
			case 6:
				target = pick(postings)
				want = Problem{Kind: Hidden, Event: string(target.Value[:idDigits])}
				isRow := func(row store.Item) bool { return row.Key[len(row.Key)-idDigits:] == want.Event }
				if bytes.Contains(rows[slices.IndexFunc(rows, isRow)].Value, []byte(`"handle"`)) {
					continue // Its outcome moved it, so this posting may be the old one.
				}
			}
			tr.set(target.Key, value)
			r, err := (&verifier{Log: tr.Log, window: 16}).run(t.Context(), VerifyOptions{})
			found := slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == want.Kind && p.Event == want.Event })
			blamesOthers := r.ProblemCount > 1 && want.Kind != Broken && want.Kind != Hidden
			if err != nil || !found || blamesOthers {
				t.Fatalf("want %+v, got %+v, %v", want, r, err)
			}
			tr.set(target.Key, target.Value)
		}

		var export bytes.Buffer
		_, err := backup.Export(t.Context(), kv, &export)
		storetest.Must(t, err)
		moved := newTrail(t, storetest.Open(t, t.TempDir()))
		_, err = backup.Import(t.Context(), moved.kv, &export)
		storetest.Must(t, err)
		if r := moved.check(honest.Digest); r.ProblemCount > 0 || r.Digest != honest.Digest || r.Verified != len(rows) {
			t.Errorf("after an import: %+v", r)
		}
	})
}
