package local

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// WithFreeBytes stands in for a disk that fills up.
func WithFreeBytes(opts Options, free func() uint64) Options {
	opts.freeBytes = func(string) (uint64, error) { return free(), nil }
	return opts
}

// fakeOwner holds the lock of the store in dir and lets talk serve one client.
// The database is really open, and everything is released when talk returns.
func fakeOwner(t *testing.T, dir string, talk func(*wire, *database)) store.KV {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
	}
	kv, err := Open(t.Context(), Options{Dir: dir})
	check(err)
	f, err := kv.(*shared).folder.prepare()
	check(err)
	lock := flock.New(f.path(lockFile))
	check(lock.Lock())
	db, err := openDatabase(f.path(dataFolder), freeBytes, kv.(*shared).opts.Logger)
	check(err)
	listener, err := f.listen()
	check(err)
	done := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			talk(newWire(conn), db)
			_ = conn.Close()
		}
		done <- errors.Join(err, listener.Close(), db.close(), lock.Unlock())
	}()
	t.Cleanup(func() { check(errors.Join(kv.Close(), <-done)) })
	return kv
}

func TestBatchWhoseReplyIsLostIsAppliedOnce(t *testing.T) {
	kv := fakeOwner(t, t.TempDir(), func(w *wire, db *database) {
		var req request
		var later store.Batch
		later.Put("k", []byte("later"))
		err := errors.Join(w.Encode(greeting{Format: format}), w.Decode(&req))
		if err := errors.Join(err, db.commit(req.Batch, req.BatchID), db.commit(later, "")); err != nil {
			t.Error(err)
		}
	})
	var b store.Batch
	b.Require("k", store.Absent)
	b.Put("k", []byte("first"))
	if err := kv.Commit(t.Context(), b); err != nil {
		t.Fatalf("the retry gave %v, though the batch was applied", err)
	}
	if item, err := kv.Get(t.Context(), "k"); err != nil || string(item.Value) != "later" {
		t.Fatalf("got %q, %v; the batch was applied again", item.Value, err)
	}
}

func TestNewerOwnerIsRefused(t *testing.T) {
	kv := fakeOwner(t, t.TempDir(), func(w *wire, _ *database) { _ = w.Encode(greeting{Format: format + 1}) })
	if _, err := kv.Get(t.Context(), "k"); !errors.Is(err, store.ErrNewerFormat) {
		t.Fatalf("got %v, want ErrNewerFormat", err)
	}
}

func TestSlowOwnerIsNotTakenForFrozen(t *testing.T) {
	t.Parallel()
	kv := fakeOwner(t, t.TempDir(), func(w *wire, db *database) {
		db.open.Lock()
		go func() {
			defer db.open.Unlock()
			wait.For(t.Context(), silenceLimit+heartbeat)
		}()
		(&owner{db: db}).serve(t.Context(), w)
	})
	if _, err := kv.Get(t.Context(), "k"); !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("got %v, want ErrNotFound", err)
	}
}

func TestOnlySocketsAreCleared(t *testing.T) {
	f := folder(t.TempDir())
	precious := filepath.Join(t.TempDir(), "precious")
	if err := errors.Join(os.WriteFile(precious, nil, 0o600), f.writeFile(addressFile, precious)); err != nil {
		t.Fatal(err)
	}
	f.clearSocket()
	if _, err := os.Stat(precious); err != nil {
		t.Fatal(err)
	}
}

func TestRestsAfterABurstAndDuringALongOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		batches int
		busy    bool
	}{"after": {1, false}, "during": {overdueBytes / restBytes, true}} {
		t.Run(name, func(t *testing.T) {
			db, err := openDatabase(t.TempDir(), freeBytes, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			defer db.close()
			var b store.Batch
			b.Put("k", make([]byte, restBytes))
			for range c.batches {
				if _, err := db.do(request{Verb: verbCommit, Batch: b}); err != nil {
					t.Fatal(err)
				}
			}
			for deadline := time.Now().Add(10 * restDelay); db.written.Load() != 0; time.Sleep(pollInterval) {
				if time.Now().After(deadline) {
					t.Fatal("badger was not reopened")
				}
				if c.busy {
					_, _ = db.do(request{Verb: verbGet, Key: "absent"})
				}
			}
			if items, err := db.do(request{Verb: verbGet, Key: "k"}); err != nil || len(items) != 1 || len(items[0].Value) != restBytes {
				t.Fatalf("got %d items and %v after the rest", len(items), err)
			}
		})
	}
}
