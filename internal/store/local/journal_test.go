package local

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"contextweaver/internal/store"
)

// briefly uses the store in dir as a short command does.
func briefly(t *testing.T, dir string, use func(store.KV) error) {
	t.Helper()
	kv, err := Open(t.Context(), Options{Dir: dir})
	if err == nil {
		err = errors.Join(use(kv), kv.Close())
	}
	if err != nil {
		t.Error(err)
	}
}

func insertion(key string, value []byte) store.Batch {
	b := store.Batch{Deferrable: true}
	b.Require(key, store.Absent)
	b.Put(key, value)
	return b
}

func insert(t *testing.T, dir, key string, value []byte) {
	t.Helper()
	briefly(t, dir, func(kv store.KV) error { return kv.Commit(t.Context(), insertion(key, value)) })
}

func allItems(t *testing.T, dir string) (items []store.Item) {
	t.Helper()
	briefly(t, dir, func(kv store.KV) (err error) {
		items, err = kv.Scan(t.Context(), store.Range{})
		return err
	})
	return items
}

// journalWith returns a store whose journal holds the keys, and the journal's path and bytes.
func journalWith(t *testing.T, keys ...string) (dir, path string, data []byte) {
	dir = t.TempDir()
	allItems(t, dir)
	for _, key := range keys {
		insert(t, dir, key, []byte("v"))
	}
	path = filepath.Join(dir, "store", journalFile)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return dir, path, data
}

func rewrite(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestJournalIsAppliedOnceAndBeforeAnyRead(t *testing.T) {
	dir, path, data := journalWith(t, "a", "b\xff")
	first := allItems(t, dir)
	if len(first) != 2 || first[1].Key != "b\xff" {
		t.Fatalf("the store has %v", first)
	}
	if left, _ := os.ReadFile(path); len(left) > 0 {
		t.Errorf("the journal still has %q", left)
	}
	rewrite(t, path, data) // as if the owner was killed before it emptied the journal
	if again := allItems(t, dir); !reflect.DeepEqual(again, first) {
		t.Errorf("the store has %v, want %v", again, first)
	}
}

func TestTornLineOfTheJournalCostsNoOther(t *testing.T) {
	dir, path, data := journalWith(t, "a", "b")
	rewrite(t, path, data[:len(data)-9])
	insert(t, dir, "c", nil)
	if items := allItems(t, dir); len(items) != 2 || items[0].Key != "a" || items[1].Key != "c" {
		t.Errorf("the store has %v, want a and c", items)
	}
	if aside, _ := os.ReadDir(filepath.Join(dir, "store", asideFolder)); len(aside) != 1 {
		t.Errorf("set aside %v, want the journal", aside)
	}
}

func TestNewerJournalIsRefusedUntouched(t *testing.T) {
	dir, path, data := journalWith(t, "a")
	newer := []byte(`{"format":2,"ops":"otherwise"}`)
	data = fmt.Appendf(data, "%s %s\n", checksum(newer), newer)
	rewrite(t, path, data)
	briefly(t, dir, func(kv store.KV) error {
		if _, err := kv.Get(t.Context(), "a"); !errors.Is(err, store.ErrNewerFormat) {
			t.Errorf("Get returned %v", err)
		}
		return nil
	})
	if left, _ := os.ReadFile(path); !bytes.Equal(left, data) {
		t.Errorf("the journal became %q", left)
	}
}

func TestManyShortWritersLoseNothing(t *testing.T) {
	const writers, each = 20, 10
	dir, path, _ := journalWith(t, "first")
	var writing sync.WaitGroup
	for w := range writers {
		writing.Go(func() {
			for n := range each {
				insert(t, dir, fmt.Sprint(w, "/", n), make([]byte, maxJournalBytes/50)) // It fills several times.
			}
		})
	}
	writing.Wait()
	if data, _ := os.ReadFile(path); len(data) > maxJournalBytes {
		t.Errorf("the journal has %d bytes", len(data))
	}
	if got := len(allItems(t, dir)); got != 1+writers*each {
		t.Errorf("the store has %d items, want %d", got, 1+writers*each)
	}
}

func TestDamagedJournalYieldsOnlyWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := store.Batch{Ops: insertion("key", []byte("value")).Ops}
	for range 1000 {
		data := bytes.Repeat(journalLine(want), 3)
		data[random.IntN(len(data))] = byte(random.Uint32())
		batches, intact, err := parseJournal(data)
		if err != nil || len(batches) < 2 || (intact && len(batches) != 3) {
			t.Fatalf("%q gave %d batches, %t, %v", data, len(batches), intact, err)
		}
		for _, got := range batches {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gave %v", data, got)
			}
		}
	}
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte("00000000 \n{"), "key", []byte("value"))
	f.Fuzz(func(t *testing.T, before []byte, key string, value []byte) {
		b := insertion(key, value)
		batches, _, err := parseJournal(append(before, journalLine(b)...))
		if err != nil || b.Validate() != nil {
			return
		}
		if last := batches[len(batches)-1].Ops[1]; last.Key != key || !bytes.Equal(last.Value, value) {
			t.Errorf("the last line gave %v", last)
		}
	})
}

func TestShortCommandsLeaveFewFiles(t *testing.T) {
	const commands = 2*minMergedLogs + 3
	dir := t.TempDir()
	var want []store.Item
	for n := range commands {
		briefly(t, dir, func(kv store.KV) error {
			var b store.Batch
			key := fmt.Sprintf("%03d", n)
			b.Put(key, bytes.Repeat([]byte(key), 2000))
			b.Delete("shared") // As with real commands, the ranges of their keys overlap.
			committed := kv.Commit(t.Context(), b)
			item, err := kv.Get(t.Context(), key)
			want = append(want, item)
			return errors.Join(committed, err)
		})
	}
	files, err := list(filepath.Join(dir, "store", dataFolder))
	if logs := files[valueLogExt]; err != nil || len(logs) > minMergedLogs {
		t.Errorf("%d value logs are left: %v", len(logs), err)
	}
	if tables := files[tableExt]; len(tables) > closesPerCompaction {
		t.Errorf("%d tables are left", len(tables))
	}
	if !reflect.DeepEqual(allItems(t, dir), want) {
		t.Error("merging the logs changed values or versions")
	}
}
