package local

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"
)

// syncDelay leaves the disk half a second, for a write to be safe within one.
const syncDelay = 500 * time.Millisecond

// scheduleSync follows each write. An idle store has no timer running.
func (d *database) scheduleSync() {
	if d.unsynced.CompareAndSwap(false, true) {
		time.AfterFunc(syncDelay, d.syncInBackground)
	}
}

func (d *database) syncInBackground() {
	d.unsynced.Store(false)
	version := d.watermark.committed.Load()
	switch err := d.syncLogs(); {
	case err == nil:
		d.watermark.raise(version)
	case !errors.Is(err, errOwnerGone):
		d.log.Warn("the store could not sync to disk", "error", err)
	}
}

// syncLogs syncs the files by name, since badger's Sync holds up writes and leaves
// out a memtable that is being flushed. Only Windows needs badger's own mapping.
func (d *database) syncLogs() error {
	if runtime.GOOS == "windows" {
		return d.withSharedLock(func() error { return d.db.Sync() })
	}
	files, err := list(d.dir)
	if err != nil {
		return ignoreMissing(err)
	}
	// Values go before the keys that point to them. Badger syncs a value log when
	// it starts the next.
	var paths []string
	if logs := files[valueLogExt]; len(logs) > 0 {
		paths = append(paths, valueLogPath(d.dir, logs[len(logs)-1]))
	}
	for _, id := range files[walExt] {
		paths = append(paths, walPath(d.dir, id))
	}
	for _, path := range append(paths, d.dir) {
		err = errors.Join(err, ignoreMissing(d.syncFile(path)))
	}
	return err
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
