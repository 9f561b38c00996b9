package local

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"contextweaver/internal/base/atomicfile"
	"contextweaver/internal/store/local/badgerfile"
)

// Badger starts a value log whenever it opens, and opens and syncs each one that it has. So every
// command that stores a result would slow all later ones, unless small logs were merged.
const (
	smallLogBytes = 2 << 20
	minMergedLogs = 16
	// These bound how long the next owner waits.
	maxMergedLogs  = 32
	maxMergedBytes = minMergedLogs * smallLogBytes
)

// mergeSmallLogs moves the values of the small value logs into one, once there are enough
// of them. Badger must be closed, and is so afterwards.
func (d *database) mergeSmallLogs() error {
	small, err := d.smallLogs()
	if err != nil || len(small) < minMergedLogs {
		return err
	}
	if err := d.requireSpace(upkeepReserve + maxMergedBytes); err != nil {
		return nil //nolint:nilerr // It can wait.
	}
	if err := d.markAsGarbage(small); err != nil {
		return err
	}
	// A log is deleted as soon as its values are written again, so they must be on disk by then.
	d.db, err = badger.Open(d.options().WithSyncWrites(true))
	if err != nil {
		return err
	}
	for range small {
		if err = d.haltOnFault(d.collectValueLog); err != nil {
			break
		}
	}
	db := d.db
	d.db = nil
	if d.halted.Load() != nil {
		return err
	}
	if errors.Is(err, badger.ErrNoRewrite) {
		err = nil
	}
	return errors.Join(err, db.Close())
}

// smallLogs returns those that one merge takes, newest first.
func (d *database) smallLogs() (small []uint32, err error) {
	files, err := list(d.dir)
	if err != nil {
		return nil, err
	}
	var total int64
	for _, id := range slices.Backward(files[valueLogExt]) {
		info, err := os.Stat(valueLogPath(d.dir, id))
		if err != nil {
			return nil, err
		}
		isEmpty := info.Size() <= badgerfile.LogHeaderSize // Badger deletes these.
		if isEmpty || info.Size() >= smallLogBytes {
			continue
		}
		total += info.Size()
		if len(small) == maxMergedLogs || total > maxMergedBytes {
			break
		}
		small = append(small, uint32(id))
	}
	return small, nil
}

// markAsGarbage makes these logs the first that badger collects. It offers no other way to name one.
// Collecting a log keeps every value that is in use, and its version.
func (d *database) markAsGarbage(logs []uint32) error {
	const moreThanAnyLog = 1 << 40
	path := filepath.Join(d.dir, discardFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	garbage, ok := badgerfile.ReadDiscard(data)
	if !ok {
		return fmt.Errorf("%s is unreadable", path)
	}
	maps.DeleteFunc(garbage, func(_ uint32, size uint64) bool { return size == 0 }) // of logs that are gone
	for _, log := range logs {
		garbage[log] = moreThanAnyLog
	}
	return atomicfile.Write(path, atomicfile.OwnerOnly, badgerfile.Discard(garbage))
}
