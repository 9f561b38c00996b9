//go:build unix

package local

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"contextweaver/internal/store"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func dataDir(state string) string { return filepath.Join(state, "store", dataFolder) }

func openIn(tb testing.TB, state string) *database {
	tb.Helper()
	db, err := openDatabase(dataDir(state), freeBytes, slog.New(slog.DiscardHandler))
	check(tb, err)
	tb.Cleanup(func() { _ = db.close() })
	return db
}

func openKV(tb testing.TB, state string) store.KV {
	tb.Helper()
	kv, err := Open(tb.Context(), Options{Dir: state})
	check(tb, err)
	tb.Cleanup(func() { _ = kv.Close() })
	return kv
}

func set(tb testing.TB, db *database, key string, value []byte) {
	tb.Helper()
	var b store.Batch
	b.Put(key, value)
	check(tb, db.commit(b, ""))
}

// copyState returns a copy of a state directory. Of an open store, that is what
// a kill leaves. The zeros at the ends of files stay sparse.
func copyState(tb testing.TB, state string) string {
	tb.Helper()
	to := tb.TempDir()
	check(tb, os.MkdirAll(dataDir(to), 0o700))
	check(tb, os.WriteFile(filepath.Join(to, "store", formatFile), []byte("1\n"), 0o600))
	for _, path := range filesOf(tb, state, "*") {
		info, err := os.Stat(path)
		check(tb, err)
		target := filepath.Join(dataDir(to), filepath.Base(path))
		check(tb, errors.Join(os.WriteFile(target, used(tb, path), 0o600), os.Truncate(target, info.Size())))
	}
	return to
}

// used returns a file of these tests' small stores without its closing zeros.
func used(tb testing.TB, path string) []byte {
	tb.Helper()
	file, err := os.Open(path)
	check(tb, err)
	defer file.Close()
	data := make([]byte, 1<<20)
	n, _ := file.ReadAt(data, 0)
	return bytes.TrimRight(data[:n], "\x00")
}

func filesOf(tb testing.TB, state, pattern string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(dataDir(state), pattern))
	check(tb, err)
	return paths
}

func overwrite(tb testing.TB, path string, at int, data []byte) {
	tb.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	check(tb, err)
	_, err = file.WriteAt(data, int64(at))
	check(tb, errors.Join(err, file.Close()))
}

// sample is a store that three runs filled with small and large values, which
// they also overwrote and deleted.
type sample struct {
	closed, killed string // state directories
	want           map[string]string
	written        map[[2]string]bool // every key and value that there has been
}

func newSample(tb testing.TB) sample {
	tb.Helper()
	s := sample{closed: tb.TempDir(), want: map[string]string{}, written: map[[2]string]bool{}}
	random := rand.New(rand.NewPCG(1, 1))
	for range 3 {
		db := openIn(tb, s.closed)
		check(tb, db.reopen()) // It then compacts as it closes. The value logs are 2, 4 and 6.
		for range 40 {
			var b store.Batch
			for range 5 {
				key := fmt.Sprintf("key%03d", random.IntN(300))
				if random.IntN(8) == 0 {
					b.Delete(key)
					delete(s.want, key)
					continue
				}
				repeats := []int{0, 10, 10, 100}[random.IntN(4)]
				value := bytes.Repeat(fmt.Appendf(nil, "%016x", random.Uint64()), repeats)
				b.Put(key, value)
				s.want[key] = string(value)
				s.written[[2]string{key, string(value)}] = true
			}
			check(tb, db.commit(b, ""))
		}
		db.syncInBackground()
		s.killed = copyState(tb, s.closed)
		check(tb, db.close())
	}
	return s
}

// readAll fails the test on any answer that is neither right nor ErrDamaged, and
// returns how many keys were read right.
func (s sample) readAll(t *testing.T, kv store.KV) (right int) {
	t.Helper()
	items, err := kv.Scan(t.Context(), store.Range{})
	if errors.Is(err, store.ErrDamaged) {
		if _, err := kv.Get(t.Context(), "key001"); !errors.Is(err, store.ErrDamaged) {
			t.Fatalf("a scan found damage, but a get gave %v", err)
		}
		return 0
	}
	check(t, err)
	if len(items) != len(s.want) {
		t.Fatalf("a scan gave %d items of %d, and no error", len(items), len(s.want))
	}
	for _, item := range items {
		got, err := kv.Get(t.Context(), item.Key)
		want, ok := s.want[item.Key]
		switch {
		case ok && item.Lost && got.Lost && errors.Is(err, store.ErrDamaged):
		case ok && !item.Lost && err == nil && string(item.Value) == want && string(got.Value) == want:
			right++
		default:
			t.Fatalf("%s is wrong: %d bytes for %d, and %v", item.Key, len(item.Value), len(want), err)
		}
	}
	return right
}

// repair fails the test unless the repaired store works, invents nothing, and is
// whole or reported not to be. It returns how many keys are right.
func (s sample) repair(t *testing.T, state string) (right int) {
	t.Helper()
	before := filesOf(t, state, "*")
	report, err := Repair(t.Context(), state)
	check(t, err)
	if kept, _ := os.ReadDir(report.OldFolder); len(kept) != len(before) {
		t.Errorf("the old folder has %d files of %d", len(kept), len(before))
	}
	kv := openKV(t, state)
	items, err := kv.Scan(t.Context(), store.Range{})
	check(t, err)
	got := map[string]string{}
	for _, item := range items {
		got[item.Key] = string(item.Value)
		if item.Lost || !s.written[[2]string{item.Key, string(item.Value)}] {
			t.Fatalf("%s has a value that it was never given", item.Key)
		}
		if want, ok := s.want[item.Key]; ok && want == got[item.Key] {
			right++
		}
	}
	if report.Kept != len(items) || (len(report.Notes) == 0 && !maps.Equal(got, s.want)) {
		t.Errorf("%d of %d items are right, and the report is %+v", right, len(s.want), report)
	}
	var b store.Batch
	b.Put("new", nil)
	check(t, errors.Join(kv.Commit(t.Context(), b), kv.Close()))
	return right
}

// A harm damages a file at an offset within its used part.
var harms = map[string]func(t *testing.T, path string, at int){
	"flip": func(t *testing.T, path string, at int) {
		overwrite(t, path, at, []byte{append(used(t, path), 0)[at] ^ 1<<(at%8)})
	},
	"cut":       func(t *testing.T, path string, at int) { check(t, os.Truncate(path, int64(at))) },
	"zero":      func(t *testing.T, path string, at int) { overwrite(t, path, at, span(t, path, at, 512, 0)) },
	"zero rest": func(t *testing.T, path string, at int) { overwrite(t, path, at, span(t, path, at, 1<<20, 0)) },
	"garbage":   func(t *testing.T, path string, at int) { overwrite(t, path, at, span(t, path, at, 64, 0xf1)) },
	"delete":    func(t *testing.T, path string, _ int) { check(t, os.Remove(path)) },
}

func span(t *testing.T, path string, at, size int, fill byte) []byte {
	return bytes.Repeat([]byte{fill}, min(size, len(used(t, path))-at))
}

// Each run of the test in a process, as with -count, takes the next seed.
var damageSeed uint64

func TestEveryReadOfADamagedStoreIsRightOrAnError(t *testing.T) {
	damageSeed++
	random := rand.New(rand.NewPCG(damageSeed, 2))
	s := newSample(t)
	for _, c := range []struct {
		state, pattern string
		holdsData      bool
	}{
		{s.closed, "*.sst", true},
		{s.closed, "*.vlog", true},
		{s.closed, "MANIFEST", false},
		{s.closed, "DISCARD", false},
		{s.closed, "KEYREGISTRY", false},
		{s.closed, watermarkFile, false},
		{s.killed, "*.mem", true},
		{s.killed, "*.sst", true},
		{s.killed, "*6.vlog", true},
		{s.killed, "MANIFEST", false},
	} {
		for _, harm := range slices.Sorted(maps.Keys(harms)) {
			paths := filesOf(t, c.state, c.pattern)
			path := paths[random.IntN(len(paths))]
			size := len(used(t, path))
			// Headers and trailers are where a reader is most easily misled.
			edge := []int{0, random.IntN(min(size, 24)), size - 1 - random.IntN(min(size, 24))}[random.IntN(3)]
			offsets := []int{random.IntN(size), edge}
			if harm == "delete" {
				offsets = offsets[:1]
			}
			for _, at := range offsets {
				name := filepath.Base(path)
				t.Run(fmt.Sprintf("%s %s at %d", harm, name, at), func(t *testing.T) {
					t.Parallel()
					state := copyState(t, c.state)
					harms[harm](t, filepath.Join(dataDir(state), name), at)
					kv := openKV(t, state)
					readable := s.readAll(t, kv)
					check(t, kv.Close())
					if !c.holdsData {
						readable = len(s.want)
					}
					if repaired := s.repair(t, state); repaired < readable {
						t.Errorf("the repair kept %d items of the %d that were readable", repaired, readable)
					}
				})
			}
		}
	}
}

func TestRepairOfASoundStoreLosesNothing(t *testing.T) {
	s := newSample(t)
	for _, state := range []string{s.closed, s.killed} {
		report, err := Repair(t.Context(), state)
		check(t, err)
		if report.Lost != 0 || len(report.Notes) != 0 || s.readAll(t, openKV(t, state)) != len(s.want) {
			t.Errorf("got %+v for %d items", report, len(s.want))
		}
	}
}

func TestRepairReadsAroundDamage(t *testing.T) {
	s := newSample(t)
	for _, c := range []struct {
		state, pattern, harm string
		share                float64 // of the items, at least
	}{
		{s.closed, "*.sst", "cut", 0.35},
		{s.closed, "*.sst", "flip", 0.8},
		{s.closed, "*6.vlog", "flip", 0.99},
		{s.killed, "*.mem", "flip", 0.99},
	} {
		state := copyState(t, c.state)
		path := filesOf(t, state, c.pattern)[0]
		harms[c.harm](t, path, len(used(t, path))/2)
		check(t, openKV(t, state).Close())
		if right := s.repair(t, state); float64(right) < c.share*float64(len(s.want)) {
			t.Errorf("%s %s: %d items of %d are left", c.harm, c.pattern, right, len(s.want))
		}
	}
}
