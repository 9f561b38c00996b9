package store

import (
	"errors"
	"runtime/debug"
	"time"

	"github.com/dgraph-io/badger/v4"
)

const (
	// After this much traffic and then this much quiet, the database rests.
	restBytes = 4 << 20
	restDelay = 2 * time.Second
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

// noteTraffic puts off the next rest, once one is worth while.
func (d *database) noteTraffic(written Batch, read []Item) {
	bytes := written.size() + entryBytes*(len(written.Ops)+len(read))
	for _, item := range read {
		bytes += len(item.Key) + len(item.Value)
	}
	if d.traffic.Add(int64(bytes)) >= restBytes {
		d.quiet.Reset(restDelay)
	}
}

// rest gives back the memory of a burst: mapped pages, table buffers, and
// garbage that an idle process would not collect for minutes.
func (d *database) rest() {
	if err := d.exclusively(d.reopen); err != nil {
		d.log.Debug("the store could not release its memory", "error", err)
		return
	}
	debug.FreeOSMemory()
}
