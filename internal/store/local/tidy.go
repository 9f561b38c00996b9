package local

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/dgraph-io/badger/v4"

	"contextweaver/internal/base/atomicfile"
	"contextweaver/internal/store"
	"contextweaver/internal/store/local/badgerfile"
)

// tidy deals with the flaws that lose no key, so that badger neither trips over
// them nor deletes what it cannot read.
func (d *database) tidy(found findings) error {
	if found.manifestEnd == 0 {
		return nil // The store is new.
	}
	for _, id := range found.leftovers {
		if err := d.setAside(tablePath(d.dir, id), "a table that the manifest does not list"); err != nil {
			return err
		}
	}
	isDiscard := func(data []byte) bool {
		_, ok := badgerfile.ReadDiscard(data)
		return ok
	}
	return errors.Join(
		d.trimManifest(found.manifestEnd),
		d.replaceUnless(discardFile, isDiscard),
		d.replaceUnless(badger.KeyRegistryFileName, badgerfile.IsKeyRegistry),
		d.protectLastValueLog(found),
		removeEmptyLogs(d.dir),
	)
}

func (d *database) trimManifest(end int) error {
	path := manifestPath(d.dir)
	info, err := os.Stat(path)
	if err != nil || info.Size() == int64(end) {
		return err
	}
	if err := d.copyAside(path, "a manifest whose end is unreadable"); err != nil {
		return err
	}
	return os.Truncate(path, int64(end))
}

// replaceUnless has badger make anew a file that holds no data, unless it is sound.
func (d *database) replaceUnless(name string, sound func([]byte) bool) error {
	path := filepath.Join(d.dir, name)
	ok := false
	err := readFile(path, func(data []byte) error {
		ok = sound(data)
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if ok || !exists(path) {
		return nil
	}
	return d.setAside(path, "an unreadable file that holds no data")
}

// protectLastValueLog adds an empty value log after one that is damaged or gone.
// Badger cuts its last log off at the first bad record. And it would reuse the
// number of a missing log, so that old keys would point at other keys' values.
func (d *database) protectLastValueLog(found findings) error {
	last := found.lastValue
	logs := found.files[valueLogExt]
	newest := uint64(last.Log)
	if len(logs) > 0 {
		newest = max(newest, logs[len(logs)-1])
	}
	if newest == 0 {
		return nil
	}
	path := valueLogPath(d.dir, newest)
	var size, end int
	err := readFile(path, func(data []byte) error {
		size, end = len(data), badgerfile.IntactEnd(data)
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return err
	}
	needed := newest == uint64(last.Log) && end < int(last.Offset+last.Len)
	switch {
	case err != nil || needed || size < badgerfile.LogHeaderSize:
		return atomicfile.Write(valueLogPath(d.dir, newest+1), atomicfile.OwnerOnly, make([]byte, badgerfile.LogHeaderSize))
	case end < size:
		return os.Truncate(path, int64(end)) // No key points there, and badger would allocate whatever size it read.
	}
	return nil
}

// removeEmptyLogs clears what a process leaves when it is killed while making
// or deleting a log file. Badger refuses to open beside one.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != walExt && ext != valueLogExt {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() == 0 {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAside moves a file out of badger's reach.
func (d *database) setAside(path, what string) error {
	return d.keep(path, what, func(to string) error { return os.Rename(path, to) })
}

// copyAside keeps a file as it is, before it is changed or deleted.
func (d *database) copyAside(path, what string) error {
	return d.keep(path, what, func(to string) error {
		from, err := os.Open(path)
		if err != nil {
			return err
		}
		defer from.Close()
		return atomicfile.Fill(to, atomicfile.OwnerOnly, func(w io.Writer) error {
			_, err := io.Copy(w, from)
			return err
		})
	})
}

func (d *database) keep(path, what string, put func(to string) error) error {
	dir := filepath.Join(filepath.Dir(d.dir), asideFolder)
	to := filepath.Join(dir, timestamp()+"-"+filepath.Base(path))
	if err := errors.Join(os.MkdirAll(dir, 0o700), put(to)); err != nil {
		return fmt.Errorf("set aside %s: %w", what, err)
	}
	d.log.Warn("the store set aside "+what, "file", to)
	return nil
}

func timestamp() string { return time.Now().UTC().Format("20060102-150405.000") }
