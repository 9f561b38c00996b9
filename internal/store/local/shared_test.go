package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
	"contextweaver/internal/store/storetest"
)

var (
	must      = storetest.Must
	wantError = storetest.WantError
	wantValue = storetest.WantValue
	put       = storetest.Put
)

// pair returns the owner of a new store in dir, and a client of it.
func pair(tb testing.TB, dir string) (owner, client store.KV) {
	owner, client = storetest.Open(tb, dir), storetest.Open(tb, dir)
	for _, kv := range []store.KV{owner, client} {
		_, err := kv.Get(tb.Context(), "k")
		wantError(tb, err, store.ErrNotFound)
	}
	return owner, client
}

// eventually waits out an outage whose cause is gone.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	for deadline := time.Now().Add(20 * time.Second); err != nil && time.Now().Before(deadline); err = try() {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, err)
}

func TestOwner(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.KV { return storetest.Open(t, t.TempDir()) })
}

func TestClient(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.KV {
		_, client := pair(t, t.TempDir())
		return client
	})
}

func TestPathTooLongForASocket(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	owner, client := pair(t, dir)
	must(t, put(t.Context(), client, "k", "v"))
	wantValue(t, owner, "k", "v")

	socket, err := os.ReadFile(filepath.Join(dir, "store", "address"))
	must(t, err)
	must(t, owner.Close())
	_, err = os.Stat(filepath.Dir(string(socket)))
	wantError(t, err, os.ErrNotExist)
	wantValue(t, client, "k", "v")
}

func TestVersionsAreNotReusedByTheNextOwner(t *testing.T) {
	dir, seen := t.TempDir(), map[store.Version]bool{}
	for round := range 4 {
		kv := storetest.Open(t, dir)
		must(t, put(t.Context(), kv, "k", "v"))
		version := wantValue(t, kv, "k", "v")
		if seen[version] {
			t.Fatalf("version %d came twice", version)
		}
		seen[version] = true
		if round%2 == 0 {
			must(t, kv.DropPrefix(t.Context(), "k"))
		} else {
			must(t, kv.Commit(t.Context(), store.Batch{Ops: []store.Op{{Kind: store.OpDelete, Key: "k"}}}))
		}
		must(t, kv.Close())
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	early, folder := storetest.Open(t, dir), filepath.Join(dir, "store")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "format"), []byte("2\n"), 0o600))

	_, err := local.Open(t.Context(), local.Options{Dir: dir})
	wantError(t, err, store.ErrNewerFormat)
	wantError(t, put(t.Context(), early, "k", "v"), store.ErrNewerFormat)
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Fatalf("the folder now holds %v", entries)
	}
}

func TestRecoversWhenTheDirectoryBecomesUsable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	must(t, os.WriteFile(dir, nil, 0o600))
	kv := storetest.Open(t, dir)
	err := put(t.Context(), kv, "k", "v")
	wantError(t, err, store.ErrUnavailable)
	if !strings.Contains(err.Error(), dir) {
		t.Errorf("%q does not name the directory", err)
	}
	must(t, os.Remove(dir))
	eventually(t, func() error { return put(t.Context(), kv, "k", "v") })
}

func TestFullDisk(t *testing.T) {
	var free atomic.Uint64
	dir := t.TempDir()
	kv, err := local.Open(t.Context(), local.WithFreeBytes(local.Options{Dir: dir}, free.Load))
	must(t, err)
	wantError(t, put(t.Context(), kv, "k", "v"), store.ErrUnavailable)

	free.Store(1 << 30)
	eventually(t, func() error { return put(t.Context(), kv, "k", "v") })

	free.Store(40 << 20)
	for _, user := range []store.KV{kv, storetest.Open(t, dir)} {
		err := put(t.Context(), user, "k", "w")
		wantError(t, err, store.ErrUnavailable)
		if !strings.Contains(err.Error(), "nearly full") {
			t.Errorf("%q does not give the cause", err)
		}
		wantValue(t, user, "k", "v")
	}
	must(t, kv.DropPrefix(t.Context(), "k"))
	must(t, kv.Close())
}

func TestOpensBesideLogsThatAKillLeftEmpty(t *testing.T) {
	dir := t.TempDir()
	owner, client := pair(t, dir)
	must(t, put(t.Context(), owner, "k", "v"))
	must(t, owner.Close())
	for _, name := range []string{"00007.mem", "000007.vlog"} {
		must(t, os.WriteFile(filepath.Join(dir, "store", "data", name), nil, 0o600))
	}
	wantValue(t, client, "k", "v")
}

func BenchmarkCommit(b *testing.B) {
	owner, client := pair(b, b.TempDir())
	value, n := strings.Repeat("v", 300), 0
	for name, kv := range map[string]store.KV{"owner": owner, "client": client} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				n++
				must(b, put(b.Context(), kv, fmt.Sprintf("event/%012d", n), value))
			}
		})
	}
}

func TestGarbledFormatFileIsUnavailable(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "store"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "store", "format"), []byte("one\n"), 0o600))
	err := put(t.Context(), storetest.Open(t, dir), "k", "v")
	wantError(t, err, store.ErrUnavailable)
	if !strings.Contains(err.Error(), "holds no format number") {
		t.Errorf("%q does not give the cause", err)
	}
}
