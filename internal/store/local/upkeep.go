package local

import (
	"errors"
	"runtime/debug"
	"time"

	"contextweaver/internal/store"

	"github.com/dgraph-io/badger/v4"
)

const (
	// After this much traffic and then this much quiet, the database rests.
	restBytes = 4 << 20
	restDelay = 2 * time.Second
	// After this much writing it is reopened without waiting for quiet, since all that
	// badger writes stays mapped and counts as the process's memory.
	overdueBytes = 32 << 20
	// entryBytes is about what badger adds to a key and its value in memory.
	entryBytes = 100

	// garbageShare of a value log makes it worth rewriting. It is low because
	// badger looks no further than the log with the most garbage.
	garbageShare = 0.1
)

// reopen needs d.open. It is the only way to make badger empty its memtable,
// finish its value log and unmap the pages that it has touched.
func (d *database) reopen() error {
	db := d.db
	d.db = nil
	if err := db.Close(); err != nil {
		return err
	}
	return d.start()
}

func (d *database) drop(prefixes []string) error {
	keys := make([][]byte, len(prefixes))
	for i, prefix := range prefixes {
		keys[i] = []byte(dataSpace + prefix)
	}
	err := d.exclusively(func() error {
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
		err = d.exclusively(func() error { return d.db.RunValueLogGC(garbageShare) })
	}
	if !errors.Is(err, badger.ErrNoRewrite) {
		return err
	}
	d.traffic.Add(restBytes) // Compacting leaves as much behind as a burst does.
	return nil
}

// noteTraffic schedules the next rest, once one is worth while.
func (d *database) noteTraffic(written store.Batch, read []store.Item) {
	writeBytes, readBytes := int64(written.Size()+entryBytes*len(written.Ops)), int64(0)
	for _, item := range read {
		readBytes += int64(len(item.Key) + len(item.Value) + entryBytes)
	}
	if d.traffic.Add(writeBytes+readBytes) >= restBytes {
		d.restTimer.Reset(restDelay)
	}
	if total := d.written.Add(writeBytes); total >= overdueBytes && total-writeBytes < overdueBytes {
		go d.unmap()
	}
}

// unmap gives back mapped pages. That is all in the middle of a burst, whose heap is about to be used again.
func (d *database) unmap() {
	if err := d.exclusively(d.reopen); err != nil {
		d.log.Debug("the store could not release its memory", "error", err)
	}
}

// rest gives back all the memory of a burst: also table buffers, and garbage that an idle process would not collect for minutes.
func (d *database) rest() {
	d.unmap()
	debug.FreeOSMemory()
}
