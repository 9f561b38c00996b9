//go:build unix

package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"contextweaver/internal/store"
)

func large(n int) []byte { return bytes.Repeat(fmt.Appendf(nil, "<%06d>", n), 1000) }

func flipValue(t *testing.T, path string, value []byte) {
	t.Helper()
	harms["flip"](t, path, bytes.Index(used(t, path), value)+100)
}

func setAsideIn(t *testing.T, state string) int {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(state, "store", asideFolder, "*"))
	check(t, err)
	return len(paths)
}

func TestWhatAKillLeavesIsNotDamage(t *testing.T) {
	s := newSample(t)
	appendTo := func(t *testing.T, path string, data []byte) { overwrite(t, path, len(used(t, path))+8, data) }
	for name, c := range map[string]struct {
		leave    func(t *testing.T, state string)
		setAside int
	}{
		"nothing more": {func(*testing.T, string) {}, 0},
		"a torn manifest record": {func(t *testing.T, state string) {
			info, err := os.Stat(manifestPath(dataDir(state)))
			check(t, err)
			overwrite(t, manifestPath(dataDir(state)), int(info.Size()), []byte("\x00\x00\x40\x00sum.torn"))
		}, 1},
		"a torn write": {func(t *testing.T, state string) {
			appendTo(t, filesOf(t, state, "*.mem")[0], []byte("\x40\x00\x0f\x20\x00dkey"))
			appendTo(t, filesOf(t, state, "*6.vlog")[0], []byte("\x00\x00\x0f\xff\x20\x00dkey"))
		}, 0},
		"a half-written table": {func(t *testing.T, state string) {
			check(t, os.WriteFile(tablePath(dataDir(state), 90), make([]byte, 5000), 0o600))
		}, 1},
		"a flushed table that is not listed yet": {func(t *testing.T, state string) {
			check(t, os.Link(filesOf(t, s.closed, "*.sst")[0], tablePath(dataDir(state), 90)))
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			state := copyState(t, s.killed)
			c.leave(t, state)
			if right := s.readAll(t, openKV(t, state)); right != len(s.want) {
				t.Errorf("read %d items of %d", right, len(s.want))
			}
			if got := setAsideIn(t, state); got != c.setAside {
				t.Errorf("%d files were set aside, want %d", got, c.setAside)
			}
		})
	}
}

func TestAManifestCutAnywhereCostsNoTable(t *testing.T) {
	s := newSample(t)
	for _, state := range []string{s.closed, s.killed} {
		check(t, os.Remove(filepath.Join(dataDir(state), watermarkFile))) // as the first release left it
		path := manifestPath(dataDir(state))
		tables := filesOf(t, state, "*.sst")
		kv := openKV(t, state)
		for size := range slices.Backward(used(t, path)) {
			check(t, os.Truncate(path, int64(size)))
			if _, err := kv.Get(t.Context(), "key001"); !errors.Is(err, store.ErrDamaged) {
				t.Fatalf("cut to %d bytes: got %v", size, err)
			}
		}
		if !slices.Equal(filesOf(t, state, "*.sst"), tables) {
			t.Error("the tables changed")
		}
		// A gateway holds no damaged store, and takes up the repaired one.
		_, err := Repair(t.Context(), state)
		check(t, err)
		if right := s.readAll(t, kv); right != len(s.want) {
			t.Errorf("read %d items of %d", right, len(s.want))
		}
	}
}

func TestALostLogIsNotMistakenForALaterOne(t *testing.T) {
	state := t.TempDir()
	db := openIn(t, state)
	set(t, db, "a", large(1))
	check(t, db.close())
	check(t, os.Remove(filesOf(t, state, "*.vlog")[0]))
	db = openIn(t, state)
	set(t, db, "b", large(2))
	if _, err := db.get("a"); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestValuesBehindDamageSurviveOpeningAndCollecting(t *testing.T) {
	state := t.TempDir()
	db := openIn(t, state)
	for n, key := range []string{"lost", "old/1", "old/2", "kept"} {
		set(t, db, key, large(n))
	}
	check(t, db.close())
	log := filesOf(t, state, "*.vlog")[0]
	flipValue(t, log, large(0))

	db = openIn(t, state)
	check(t, db.drop([]string{"old/"}))
	if exists(log) || setAsideIn(t, state) != 1 {
		t.Error("the log was not collected and set aside")
	}
	items, err := db.scan(store.Range{})
	check(t, err)
	if len(items) != 2 || !bytes.Equal(items[0].Value, large(3)) || !items[1].Lost {
		t.Errorf("got %.80v", items)
	}
}

func TestDamageUnderAnOpenStore(t *testing.T) {
	s := newSample(t)
	for _, c := range []struct{ pattern, harm string }{{"*.sst", "zero"}, {"*.sst", "cut"}, {"*.sst", "delete"}, {"*6.vlog", "cut"}} {
		t.Run(c.harm+" "+c.pattern, func(t *testing.T) {
			state := copyState(t, s.closed)
			path := filesOf(t, state, c.pattern)[0]
			check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))) // File times are coarse.
			db := openIn(t, state)
			set(t, db, "new", nil) // so that closing would compact
			harms[c.harm](t, path, 100)
			db.checkedAt = time.Time{}
			for _, req := range []request{{Verb: opScan}, {Verb: opDrop, Prefixes: []string{"key1"}}} {
				if _, err := db.do(req); !errors.Is(err, store.ErrDamaged) {
					t.Errorf("got %v", err)
				}
			}
			check(t, db.close())
		})
	}
}

func TestNoWriteIsLostAfterTheFolderIsDeleted(t *testing.T) {
	for _, deleted := range []string{"", "store/data"} {
		for _, order := range [][]int{{0, 1, 2}, {1, 0, 2}, {2, 1, 0}, {2, 0, 1}} {
			t.Run(fmt.Sprint(deleted, order), func(t *testing.T) {
				state := filepath.Join(t.TempDir(), "state")
				put := func(kv store.KV, key string) {
					var b store.Batch
					b.Put(key, large(1))
					check(t, kv.Commit(t.Context(), b))
				}
				users := []store.KV{openKV(t, state), openKV(t, state), openKV(t, state)}
				put(users[0], "the owner's")
				put(users[1], "a client's")
				check(t, os.RemoveAll(filepath.Join(state, deleted)))
				for _, n := range order {
					put(users[n], fmt.Sprint(n))
				}
				for _, kv := range users {
					check(t, kv.Close())
				}
				items, err := openKV(t, state).Scan(t.Context(), store.Range{})
				if err != nil || len(items) != 3 || slices.ContainsFunc(items, func(i store.Item) bool { return i.Lost }) {
					t.Errorf("got %d items and %v", len(items), err)
				}
			})
		}
	}
}

func TestClosingADeletedStoreLeavesItsSuccessorAlone(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	old, next := openKV(t, state), openKV(t, state)
	var b store.Batch
	b.Put("old", nil)
	check(t, errors.Join(old.Commit(t.Context(), b), os.RemoveAll(state)))
	b = store.Batch{}
	b.Put("next", nil)
	check(t, next.Commit(t.Context(), b))
	before := filesOf(t, state, "*")
	check(t, old.Close())
	if after := filesOf(t, state, "*"); !slices.Equal(before, after) {
		t.Errorf("the files %v became %v", before, after)
	}
	_, err := openKV(t, state).Get(t.Context(), "next") // through the socket
	check(t, err)
}

func TestAnInterruptedRepair(t *testing.T) {
	s := newSample(t)
	whole := func(t *testing.T, state string) {
		if right := s.readAll(t, openKV(t, state)); right != len(s.want) {
			t.Errorf("read %d items of %d", right, len(s.want))
		}
	}
	t.Run("by its context", func(t *testing.T) {
		state := copyState(t, s.closed)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := folder(filepath.Join(state, "store")).buildDraft(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		if s.repair(t, state) != len(s.want) {
			t.Error("the next repair lost items")
		}
	})
	steps := [][2]string{{draftFolder, repairedFolder}, {dataFolder, oldFolderPrefix}}
	for done := range len(steps) + 1 {
		t.Run(fmt.Sprintf("after %d renames", done), func(t *testing.T) {
			state := copyState(t, s.closed)
			f := folder(filepath.Join(state, "store"))
			_, err := f.buildDraft(t.Context())
			check(t, err)
			for _, step := range steps[:done] {
				check(t, f.rename(step[0], step[1]))
			}
			whole(t, state)
		})
	}
}

func TestRepairRefusesAStoreInUseOrOfANewerFormat(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	kv := openKV(t, state)
	var b store.Batch
	b.Put("k", nil)
	check(t, kv.Commit(t.Context(), b))
	if _, err := Repair(t.Context(), state); err == nil {
		t.Error("a store in use was repaired")
	}
	f := folder(filepath.Join(state, "store"))
	check(t, errors.Join(kv.Close(), f.writeFile(formatFile, "2\n")))
	if _, err := Repair(t.Context(), state); !errors.Is(err, store.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
	check(t, f.writeFile(formatFile, "\x00\x00"))
	_, err := Repair(t.Context(), state)
	check(t, err)
	_, err = openKV(t, state).Get(t.Context(), "k")
	check(t, err)
}

func TestASyncFollowsAWriteAndHoldsUpNoCall(t *testing.T) {
	t.Parallel()
	db := openIn(t, t.TempDir())
	synced := make(chan string)
	db.syncFile = func(path string) error {
		synced <- filepath.Ext(path)
		return nil
	}
	wantSync := func(ext string) {
		select {
		case got := <-synced:
			if got != ext {
				t.Fatalf("synced %q, want %q", got, ext)
			}
		case <-time.After(20 * time.Second):
			t.Fatal("nothing was synced")
		}
	}
	set(t, db, "k", large(1))
	wantSync(valueLogExt)
	set(t, db, "during", nil) // The disk is still busy, and this needs a sync of its own.
	for range 5 {
		select {
		case <-synced:
		case <-time.After(20 * time.Second):
			t.Fatal("the second write was not synced")
		}
	}
	_, err := db.do(request{Verb: opGet, Key: "k"})
	if err != nil || db.unsynced.Load() {
		t.Errorf("got %v; a sync is scheduled with nothing to write: %v", err, db.unsynced.Load())
	}
}

// BenchmarkInspect is what the checks add to opening a store of 200 MB.
func BenchmarkInspect(b *testing.B) {
	for name, size := range map[string]int{"rows": 400, "results": 64 << 10} {
		b.Run(name, func(b *testing.B) {
			state := b.TempDir()
			db := openIn(b, state)
			for n := 0; n < 200<<20/size; {
				var batch store.Batch
				for range 50 {
					batch.Put(fmt.Sprintf("key%012d", n), make([]byte, size))
					n++
				}
				check(b, db.commit(batch, ""))
			}
			check(b, db.close())
			start := cpuTime(b)
			for b.Loop() {
				db.inspector.tables = map[uint64]checkedTable{}
				found, err := db.inspector.inspect()
				check(b, errors.Join(err, db.tidy(found)))
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
