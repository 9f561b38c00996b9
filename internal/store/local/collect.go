package local

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"contextweaver/internal/store/local/badgerfile"
)

// collectValueLog rewrites the value log with the most garbage, or returns
// ErrNoRewrite. The caller holds d.open exclusively.
func (d *database) collectValueLog() error {
	var worst uint32
	var garbage map[uint32]uint64
	_ = readFile(filepath.Join(d.dir, discardFile), func(data []byte) error {
		garbage, _ = badgerfile.ReadDiscard(data)
		return nil
	})
	for log, size := range garbage {
		isWorse := size > garbage[worst] || (size == garbage[worst] && log < worst) // as badger chooses
		if isWorse && exists(valueLogPath(d.dir, uint64(log))) {
			worst = log
		}
	}
	if worst != 0 {
		if err := d.rescueValues(valueLogPath(d.dir, uint64(worst)), garbage[worst]); err != nil {
			return err
		}
	}
	defer d.scheduleSync()
	return d.db.RunValueLogGC(garbageShare)
}

// rescueValues writes anew the live values that lie behind damage in a log. Badger
// would move only those before it, and then delete the log.
func (d *database) rescueValues(path string, garbage uint64) error {
	data, unmap, err := badgerfile.Map(path)
	if err != nil {
		return err
	}
	defer unmap()
	if float64(garbage) < garbageShare*float64(len(data)) {
		return nil
	}
	end := badgerfile.IntactEnd(data)
	if end >= len(data) || len(bytes.TrimRight(data[end:], "\x00")) == 0 {
		return nil
	}
	if err := d.copyAside(path, "a damaged value log"); err != nil {
		return err
	}
	for record := range badgerfile.Records(data, end) {
		err := d.db.Update(func(txn *badger.Txn) error {
			stored, err := lookUp(txn, string(record.Key))
			if stored == nil || stored.Version() != record.Version {
				return err
			}
			return txn.Set(bytes.Clone(record.Key), bytes.Clone(record.Value))
		})
		if err != nil {
			return err
		}
	}
	// End the log at the damage, or badger allocates whatever size it reads there.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(make([]byte, min(badgerfile.RecordHeaderSize, len(data)-end)), int64(end))
	return errors.Join(err, file.Close(), d.db.Sync())
}
