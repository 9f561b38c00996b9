package postgres_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"contextweaver/internal/store"
	"contextweaver/internal/store/postgres"
	"contextweaver/internal/store/postgres/pgtest"
	"contextweaver/internal/store/storetest"
)

func open(tb testing.TB, url string) store.KV {
	kv, err := postgres.Open(tb.Context(), postgres.Options{URL: url})
	storetest.Must(tb, err)
	tb.Cleanup(func() { storetest.Must(tb, kv.Close()) })
	return kv
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	storetest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func TestSuite(t *testing.T) {
	server := pgtest.Start(t)
	var turn sync.Mutex
	storetest.Run(t, func(t *testing.T) store.KV {
		turn.Lock()
		defer turn.Unlock()
		return open(t, server.NewDatabase())
	})
}

func TestOneServer(t *testing.T) {
	server := pgtest.Start(t)
	for name, test := range map[string]func(*testing.T, string){
		"replicas": replicas, "write skew": writeSkew, "newer schema": newerSchema, "views": views, "lost answer": lostAnswer,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.NewDatabase()) })
	}
	t.Run("outage", func(t *testing.T) {
		kv := open(t, server.URL)
		storetest.Must(t, storetest.Put(t.Context(), kv, "k", "kept"))
		server.Restart()
		storetest.WantValue(t, kv, "k", "kept") // on a stale connection
		server.Kill()
		storetest.WantError(t, storetest.Put(t.Context(), kv, "k", "lost"), store.ErrUnavailable)
		server.Restart()
		storetest.WantValue(t, kv, "k", "kept")
	})
}

// replicas start together, and write the same keys in every order.
func replicas(t *testing.T, url string) {
	const writers, rounds = 6, 20
	var all sync.WaitGroup
	for seed := range uint64(writers) {
		kv, random := open(t, url), rand.New(rand.NewPCG(seed, 1))
		all.Go(func() {
			for range rounds {
				var b store.Batch
				for _, key := range random.Perm(8) {
					b.Ops = append(b.Ops, store.Op{Kind: store.OpKind(random.IntN(2)), Key: fmt.Sprint("k", key)})
				}
				if err := errors.Join(kv.Commit(t.Context(), b), count(t, kv), kv.DropPrefix(t.Context(), "k")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	wantCount(t, open(t, url), writers*rounds)
}

func counter(kv store.KV) *store.Table[int] {
	return store.NewTable(kv, store.TableOptions[int]{Name: "counter"})
}

func count(tb testing.TB, kv store.KV) error {
	return counter(kv).Update(tb.Context(), "t", "n", func(n *int, _ bool) error { *n++; return nil })
}

func wantCount(t *testing.T, kv store.KV, want int) {
	if row, err := counter(kv).Get(t.Context(), "t", "n"); err != nil || row.Value != want {
		t.Fatalf("counted %d (%v), want %d", row.Value, err, want)
	}
}

// writeSkew has two writers each require the absence of what the other writes.
func writeSkew(t *testing.T, url string) {
	kv := open(t, url)
	for round := range 50 {
		var (
			both    sync.WaitGroup
			winners atomic.Int32
		)
		for side := range 2 {
			both.Go(func() {
				var b store.Batch
				b.Require(fmt.Sprint(round, 1-side), store.Absent)
				b.Put(fmt.Sprint(round, side), nil)
				if kv.Commit(t.Context(), b) == nil {
					winners.Add(1)
				}
			})
		}
		both.Wait()
		items, err := kv.Scan(t.Context(), store.Range{Prefix: fmt.Sprint(round, " ")})
		if err != nil || winners.Load() != 1 || len(items) != 1 {
			t.Fatalf("%d winners left %d keys (%v)", winners.Load(), len(items), err)
		}
	}
}

func newerSchema(t *testing.T, url string) {
	storetest.Must(t, storetest.Put(t.Context(), open(t, url), "k", "old"))
	conn := connect(t, url)
	_, err := conn.Exec(t.Context(), `UPDATE contextweaver.format SET version = 99`)
	storetest.Must(t, err)
	storetest.WantError(t, storetest.Put(t.Context(), open(t, url), "k", "new"), store.ErrNewerFormat)
	wantText(t, conn, `SELECT f.version || encode(value, 'escape') FROM contextweaver.format f, contextweaver.items`, "99old")
}

func views(t *testing.T, url string) {
	kv := open(t, url)
	var b store.Batch
	b.Put(store.Key("row", "events", "acmé")+"1", []byte(`{"value":{"id":"1","time":"2026-01-02T03:04:05.123456789Z","args":"\ud800x\ud83d\ude00"}}`))
	b.Put(store.Key("row", "events2", "acmé")+"1", []byte(`{}`))
	b.Put(store.Key("row", "memories", "acme")+"1", []byte(`{"value":{"text":"a\u0000b\\u0000\\\u0000"}}`))
	b.Put(store.Key("row", "policies", "default", "acme", "no-drop"), []byte(`{"value":{"revisions":[{"version":1},{"version":2}]}}`))
	storetest.Must(t, kv.Commit(t.Context(), b))
	conn := connect(t, url)
	wantText(t, conn, `SELECT string_agg(concat(tenant, id, extract(year FROM time), data ->> 'args'), '') FROM contextweaver.events`, "acmé12026x😀")
	wantText(t, conn, `SELECT tenant || text FROM contextweaver.memories`, "acmea\ufffdb\\u0000\\\ufffd")
	wantText(t, conn, `SELECT tenant || name || version FROM contextweaver.policies`, "acmeno-drop2")
	for _, view := range []string{"events", "memories", "policies"} {
		if _, err := conn.Exec(t.Context(), "DELETE FROM contextweaver."+view); err == nil {
			t.Errorf("the view %s can be written to", view)
		}
	}
}

func wantText(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	var got string
	if err := conn.QueryRow(t.Context(), sql).Scan(&got); err != nil || got != want {
		t.Errorf("%s gave %q (%v), want %q", sql, got, err, want)
	}
}

func TestErrorsHideThePassword(t *testing.T) {
	for _, url := range []string{
		"postgres://u:hunter2@127.0.0.1:port/db",
		"postgres://u:hunter2%zz@127.0.0.1/db",
		"postgres://u:x@hunter2@127.0.0.1/db",
		"postgres://u:1/hunter2@127.0.0.1/db",
		"postgres://u@127.0.0.1/db?password=hunter2&sslmode=wrong",
	} {
		if _, err := postgres.Open(t.Context(), postgres.Options{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func BenchmarkCommit(b *testing.B) {
	kv := open(b, pgtest.Start(b).URL)
	b.Run("hot row", func(b *testing.B) {
		for b.Loop() {
			storetest.Must(b, count(b, kv))
		}
	})
	b.Run("parallel", func(b *testing.B) {
		b.SetParallelism(100)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if err := storetest.Put(b.Context(), kv, fmt.Sprint(rand.Uint64()), "value"); err != nil {
					b.Error(err)
				}
			}
		})
	})
}
