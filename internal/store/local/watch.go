package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local/badgerfile"
)

// recheckInterval is how long calls trust that the tables have not been changed.
const recheckInterval = time.Second

var errFolderGone = fmt.Errorf("%w: its folder was deleted or replaced", errOwnerGone)

// guarded runs work on an open badger, unless its files have been harmed since it
// was opened. The caller holds d.open.
func (d *database) guarded(work func() error) error {
	if err := d.checkFiles(recheckInterval); err != nil {
		return err
	}
	return d.haltOnFault(work)
}

func (d *database) haltOnFault(work func() error) error {
	err := badgerfile.Guard(work)
	if _, ok := errors.AsType[*badgerfile.FaultError](err); ok {
		return d.halt(store.Damaged(fmt.Errorf("%s: %w", d.dir, err)))
	}
	return err
}

// halt fails every later call with cause. Badger is then left idle and never
// closed: closing compacts tables, and writes and deletes files by name, which may
// be another store's by now. Its logs hold all that was acknowledged.
func (d *database) halt(cause error) error {
	if d.halted.CompareAndSwap(nil, &cause) {
		d.log.Warn("the store stopped using its files", "error", cause)
	}
	return cause
}

// checkFiles makes sure that the folder is still the one that was opened, and that
// its tables were sound at most maxAge ago. The caller holds d.open.
func (d *database) checkFiles(maxAge time.Duration) error {
	if d.folder.replaced() {
		return d.halt(errFolderGone)
	}
	if cause := d.halted.Load(); cause != nil {
		return *cause
	}
	if d.db == nil {
		return nil
	}
	return d.haltOnFault(func() error { return d.recheckTables(maxAge) })
}

// recheckTables can fault, since badger lists its tables from their mapped indexes.
func (d *database) recheckTables(maxAge time.Duration) error {
	d.checking.Lock()
	defer d.checking.Unlock()
	if time.Since(d.checkedAt) < maxAge {
		return nil
	}
	for _, info := range d.db.Tables() {
		_, err := d.inspector.checkTable(info.ID)
		isThis := func(t badger.TableInfo) bool { return t.ID == info.ID }
		if errors.Is(err, store.ErrDamaged) && slices.ContainsFunc(d.db.Tables(), isThis) { // Else it was just compacted.
			return d.halt(err)
		}
	}
	d.checkedAt = time.Now()
	return nil
}

// pin tells whether a path still names the file that it did. It holds the file
// open, since a file system soon gives a deleted file's identity to a new one.
type pin struct {
	file *os.File
	info fs.FileInfo
}

func newPin(path string) (pin, error) {
	file, err := os.Open(path)
	if err != nil {
		return pin{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return pin{}, errors.Join(err, file.Close())
	}
	return pin{file, info}, nil
}

func (p pin) replaced() bool {
	now, err := os.Stat(p.file.Name())
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !os.SameFile(p.info, now)
}

func (p pin) release() { _ = p.file.Close() }

// requireUnused fails while badger's own lock on dir is held. It can outlast the
// store's lock: on a full disk, after a halt, or if that file is deleted.
func requireUnused(dir string) error {
	inUse := fmt.Errorf("%s is still in use; stop every gateway", dir)
	if runtime.GOOS == "windows" {
		if err := os.Remove(filepath.Join(dir, "LOCK")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return inUse
		}
		return nil
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return inUse
	}
	return lock.Unlock()
}
