package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store"
)

// WithFreeBytes stands in for a disk that fills up.
func WithFreeBytes(opts Options, free func() uint64) Options {
	opts.freeBytes = func(string) (uint64, error) { return free(), nil }
	return opts
}

// fakeOwner holds the lock of the store in dir and lets talk serve one client.
// The database is really open, and everything is released when talk returns.
func fakeOwner(t *testing.T, dir string, talk func(*connection, *database)) store.KV {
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
			talk(newConnection(conn), db)
			_ = conn.Close()
		}
		done <- errors.Join(err, listener.Close(), db.close(), lock.Unlock())
	}()
	t.Cleanup(func() { check(errors.Join(kv.Close(), <-done)) })
	return kv
}

func TestBatchWhoseReplyIsLostIsAppliedOnce(t *testing.T) {
	kv := fakeOwner(t, t.TempDir(), func(w *connection, db *database) {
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
	kv := fakeOwner(t, t.TempDir(), func(w *connection, _ *database) { _ = w.Encode(greeting{Format: format + 1}) })
	if _, err := kv.Get(t.Context(), "k"); !errors.Is(err, store.ErrNewerFormat) {
		t.Fatalf("got %v, want ErrNewerFormat", err)
	}
}

func TestSlowOwnerIsNotTakenForFrozen(t *testing.T) {
	t.Parallel()
	kv := fakeOwner(t, t.TempDir(), func(w *connection, db *database) {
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
	plainFile := filepath.Join(t.TempDir(), "plainFile")
	if err := errors.Join(os.WriteFile(plainFile, nil, 0o600), f.writeFile(addressFile, plainFile)); err != nil {
		t.Fatal(err)
	}
	f.clearSocket()
	if _, err := os.Stat(plainFile); err != nil {
		t.Fatal(err)
	}
}

func TestReopensAfterABurstButNotDuringIt(t *testing.T) {
	t.Parallel()
	db, err := openDatabase(t.TempDir(), freeBytes, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer db.close()
	var b store.Batch
	b.Put("k", bytes.Repeat([]byte("v"), burstBytes))
	wantValue := func() {
		t.Helper()
		items, err := db.do(request{Verb: opGet, Key: "k"})
		if err != nil || len(items) != 1 || !bytes.Equal(items[0].Value, b.Ops[0].Value) {
			t.Fatalf("the value is not as it was written: %v", err)
		}
	}
	for range 2 * maxMappedBytes / burstBytes {
		_, err := db.do(request{Verb: opCommit, Batch: b})
		if err != nil {
			t.Fatal(err)
		}
	}
	pageOut(db.dir)
	if db.written.Load() < 2*maxMappedBytes {
		t.Error("badger was reopened during the burst")
	}
	wantValue()
	testbed.Eventually(t, "badger is reopened", func() bool { return db.written.Load() == 0 })
	wantValue()
}

func TestTheIdleHookRunsAfterABurst(t *testing.T) {
	idle := make(chan struct{}, 1)
	OnIdle(func() { wait.Wake(idle) })
	defer idleHook.Store(nil)
	db := openTestDatabase(t, freeBytes)
	defer db.close()
	var b store.Batch
	b.Put("k", make([]byte, burstBytes))
	if _, err := db.do(request{Verb: opCommit, Batch: b}); err != nil {
		t.Fatal(err)
	}
	select {
	case <-idle:
	case <-time.After(10 * idleDelay):
		t.Fatal("the hook was not called")
	}
}

func openTestDatabase(t *testing.T, free func(string) (uint64, error)) *database {
	t.Helper()
	db, err := openDatabase(t.TempDir(), free, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestCloseOnAFullDiskFinishesWhenSpaceReturns(t *testing.T) {
	var free atomic.Uint64
	free.Store(upkeepReserve)
	db := openTestDatabase(t, func(string) (uint64, error) { return free.Load(), nil })
	engine := db.db
	free.Store(0)
	if err := db.close(); err != nil || engine.IsClosed() {
		t.Fatalf("got %v; badger closed on a full disk: %v", err, engine.IsClosed())
	}

	free.Store(upkeepReserve)
	deadline := time.Now().Add(20 * time.Second)
	for { // Badger can be opened again only once it is fully closed.
		next, err := openDatabase(db.dir, freeBytes, db.log)
		if err == nil {
			_ = next.close()
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(spacePollInterval)
	}
}

func TestAnOperationOfALaterVersionIsUnavailable(t *testing.T) {
	db := openTestDatabase(t, freeBytes)
	defer db.close()
	_, err := newReply(db.do(request{Verb: opDrop + 1})).result()
	const want = "store unavailable: its owner does not know operation 5; restart the older gateways"
	if !errors.Is(err, store.ErrUnavailable) || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestADeadlineThatPassesInFlightIsUnavailable(t *testing.T) {
	kv := fakeOwner(t, t.TempDir(), func(w *connection, _ *database) {
		_ = w.Encode(greeting{Format: format})
		_, _ = io.Copy(io.Discard, w) // It never replies.
	})
	ctx, cancel := context.WithTimeout(t.Context(), heartbeat)
	defer cancel()
	_, err := kv.Get(ctx, "k")
	if !errors.Is(err, store.ErrUnavailable) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
