package local

import (
	"errors"
	"sync/atomic"
	"time"

	"contextweaver/internal/store"

	"github.com/dgraph-io/badger/v4"
)

const (
	// After this much traffic and then this much quiet, badger is reopened to
	// release its memory.
	burstBytes = 4 << 20
	idleDelay  = 2 * time.Second
	// After this much writing its pages are given back without waiting for quiet,
	// since all that badger writes stays mapped and counts as the process's memory.
	maxMappedBytes = 32 << 20
	// entryBytes is about what badger adds to a key and its value in memory.
	entryBytes = 100

	// garbageShare of a value log makes it worth rewriting. It is low because
	// badger looks no further than the log with the most garbage.
	garbageShare = 0.1
)

// reopen is the only way to make badger empty its memtable and finish its value log.
// The caller holds d.open exclusively.
func (d *database) reopen() error {
	db := d.db
	d.db = nil
	if err := db.Close(); err != nil {
		return err
	}
	return d.start()
}

// drop deletes the keys under the prefixes, and gives their disk space back.
func (d *database) drop(prefixes []string) error {
	keys := make([][]byte, len(prefixes))
	for i, prefix := range prefixes {
		keys[i] = []byte(dataSpace + prefix)
	}
	err := d.withExclusiveLock(func() error {
		if err := d.db.Update(advanceClock); err != nil {
			return err
		}
		// Badger never collects the log that it is writing, nor the values of
		// keys that it drops from a memtable.
		if err := d.reopen(); err != nil {
			return err
		}
		return d.db.DropPrefix(keys...)
	})
	// Each round rewrites one value log, and other calls run between rounds. One
	// that ran during a round could follow a pointer into a deleted log.
	for err == nil {
		err = d.withExclusiveLock(d.collectValueLog)
	}
	if !errors.Is(err, badger.ErrNoRewrite) {
		return err
	}
	d.traffic.Add(burstBytes) // Compacting takes as much memory as a burst does.
	return nil
}

// recordTraffic counts the bytes of a call, and arranges to release the memory
// that they took once there is enough to be worth it.
func (d *database) recordTraffic(written store.Batch, read []store.Item) {
	writeBytes := int64(written.Size() + entryBytes*len(written.Ops))
	var readBytes int64
	for _, item := range read {
		readBytes += int64(len(item.Key) + len(item.Value) + entryBytes)
	}
	if d.traffic.Add(writeBytes+readBytes) >= burstBytes {
		d.idleTimer.Reset(idleDelay)
	}
	before := d.written.Add(writeBytes) - writeBytes
	if before/maxMappedBytes < (before+writeBytes)/maxMappedBytes {
		go pageOut(d.dir)
	}
}

// releaseMemory runs when a burst of traffic is over.
func (d *database) releaseMemory() {
	if err := d.withExclusiveLock(d.reopen); err != nil {
		d.log.Debug("the store could not release its memory", "error", err)
	}
	if hook := idleHook.Load(); hook != nil {
		(*hook)()
	}
}

var idleHook atomic.Pointer[func()]

// OnIdle has every store that this process owns call f when a burst of traffic
// is over. A burst leaves tens of megabytes of garbage, which an idle process
// keeps for minutes, so a main package may pass debug.FreeOSMemory. A library
// must not: the heap is its host's.
func OnIdle(f func()) { idleHook.Store(&f) }
