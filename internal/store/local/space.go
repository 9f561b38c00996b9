package local

import (
	"fmt"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// Badger writes through memory maps of sparse files, where a full disk is a
// SIGBUS and not an error. Writes stop first, so that there is still room to
// open the store, read it and drop from it.
const (
	upkeepReserve = 32 << 20
	writeReserve  = 64 << 20
)

const spacePollInterval = 100 * time.Millisecond

// requireSpace fails unless the disk has so many bytes free.
func (d *database) requireSpace(bytes int) error {
	free, err := d.freeBytes(d.dir)
	if err != nil {
		return fmt.Errorf("measure the free space of %s: %w", d.dir, err)
	}
	if free < uint64(bytes) {
		return fmt.Errorf("the disk of %s is nearly full (%d MB free, %d MB needed); free some space",
			d.dir, free>>20, bytes>>20)
	}
	return nil
}

// closeWhenSpaceReturns puts off closing badger, which writes tables, until the
// disk has room for them. If the process exits first, the next owner replays the
// logs, as after a kill.
//
// It polls because any program may free the space, and operating systems give no
// notice of that. It runs only after a Close on a nearly full disk.
func (d *database) closeWhenSpaceReturns(db *badger.DB) {
	for {
		free, err := d.freeBytes(d.dir)
		if err != nil {
			return
		}
		if free >= upkeepReserve {
			_ = db.Close()
			return
		}
		time.Sleep(spacePollInterval)
	}
}
