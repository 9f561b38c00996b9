//go:build unix

package local_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
	"contextweaver/internal/store/storetest"
)

const ownerVariable = "STORE_TEST_OWN"

// TestMain doubles as a process that uses a store until its input ends.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	kv, err := local.Open(context.Background(), local.Options{Dir: dir})
	if err == nil {
		err = put(context.Background(), kv, "from", "child")
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startOwner(t *testing.T, dir string) *os.Process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), ownerVariable+"="+dir)
	_, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the child said %q", line)
	}
	return cmd.Process
}

// Every acknowledged increment counts exactly once, wherever the kill lands.
func TestTakeoverAfterSIGKILL(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var acknowledged atomic.Int64
	for range 5 {
		owner := startOwner(t, dir)
		killAt := acknowledged.Load() + 50
		users := []store.KV{storetest.Open(t, dir), storetest.Open(t, dir), storetest.Open(t, dir)}
		var writers sync.WaitGroup
		for _, kv := range users {
			writers.Go(func() {
				for range 50 {
					if err := increment(t.Context(), kv); err != nil {
						t.Error(err)
						return
					}
					if acknowledged.Add(1) == killAt {
						_ = owner.Kill()
					}
				}
			})
		}
		writers.Wait()
		for _, kv := range users {
			row, err := counters(kv).Get(t.Context(), "", "n")
			if err != nil || row.Value != acknowledged.Load() {
				t.Fatalf("counted %d (%v), but %d were acknowledged", row.Value, err, acknowledged.Load())
			}
			wantValue(t, kv, "from", "child")
			must(t, kv.Close())
		}
	}
}

func TestFrozenOwner(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	owner, connected := startOwner(t, dir), storetest.Open(t, dir)
	wantValue(t, connected, "from", "child")
	must(t, owner.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(owner.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var callers sync.WaitGroup
	for _, kv := range []store.KV{connected, storetest.Open(t, dir)} {
		callers.Go(func() {
			for range 2 {
				err := put(ctx, kv, "k", strings.Repeat("v", 1<<20))
				want := "does not answer"
				if kv == connected { // Only this one was told the owner's process id.
					want = fmt.Sprintf("store unavailable: process %d, which owns it, does not answer", owner.Pid)
				}
				if !errors.Is(err, store.ErrUnavailable) || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want word of a frozen owner", err)
				}
			}
		})
	}
	callers.Wait()
	must(t, owner.Signal(syscall.SIGCONT))
	eventually(t, func() error { return put(ctx, connected, "k", "v") })
}

func TestOnlyTheUserHasAccess(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "store"), 0o755))
	pair(t, dir)
	for _, name := range []string{"", "data", "format", "lock"} {
		info, err := os.Stat(filepath.Join(dir, "store", name))
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("store/%s has mode %v", name, info.Mode())
		}
	}
}

// A drop closes and opens badger and rewrites its files, and a kill may land anywhere in that.
func TestOwnerKilledDuringDrops(t *testing.T) {
	t.Parallel()
	dir, value := t.TempDir(), strings.Repeat("v", 100<<10)
	for round := range 8 {
		owner, kv := startOwner(t, dir), storetest.Open(t, dir)
		var killed atomic.Bool
		time.AfterFunc(time.Duration(round)*7*time.Millisecond, func() {
			_ = owner.Kill()
			killed.Store(true)
		})
		for done := false; !done; {
			done = killed.Load()
			must(t, put(t.Context(), kv, fmt.Sprint("keep", round), value))
			must(t, put(t.Context(), kv, "drop", value))
			must(t, kv.DropPrefix(t.Context(), "other", "drop"))
		}
		for earlier := range round + 1 {
			wantValue(t, kv, fmt.Sprint("keep", earlier), value)
		}
		_, err := kv.Get(t.Context(), "drop")
		wantError(t, err, store.ErrNotFound)
		must(t, kv.Close())
	}
}

func counters(kv store.KV) *store.Table[int64] {
	return store.NewTable(kv, store.TableOptions[int64]{Name: "counters", Format: 1})
}

func increment(ctx context.Context, kv store.KV) error {
	return counters(kv).Update(ctx, "", "n", func(n *int64, _ bool) error { *n++; return nil })
}
