package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/store"
)

// repairLockWait outlasts a gateway's attempt to open a damaged store.
const repairLockWait = time.Second

// Report says what [Repair] did.
type Report struct {
	Kept      int      // items copied to the fresh store
	Lost      int      // items known to be lost
	Notes     []string // what could not be read, a sentence each
	OldFolder string   // where the old files are kept
}

// Repair copies all that is readable of the store in the state directory dir
// into a fresh one, and keeps the old files. It fails while the store is in use,
// by this process too. If it is interrupted, the store is as before or as after.
// Where there is no store, it does nothing and the report is empty.
func Repair(ctx context.Context, dir string) (Report, error) {
	path, err := filepath.Abs(filepath.Join(dir, "store"))
	if err != nil || !exists(path) {
		return Report{}, err
	}
	f := folder(path)
	_, formatErr := f.checkFormat()
	if formatErr != nil && !errors.Is(formatErr, store.ErrDamaged) {
		return Report{}, formatErr
	}
	lock, err := f.lockForRepair(ctx)
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()

	if formatErr != nil {
		if err := f.writeFile(formatFile, strconv.Itoa(format)+"\n"); err != nil {
			return Report{}, err
		}
	}
	if err := f.finishRepair(); err != nil || !exists(f.path(dataFolder)) {
		return Report{}, err
	}
	if err := requireUnused(f.path(dataFolder)); err != nil {
		return Report{}, err
	}
	report, err := f.buildDraft(ctx)
	if err != nil {
		return Report{}, errors.Join(err, os.RemoveAll(f.path(draftFolder)))
	}
	report.OldFolder = f.path(oldFolderPrefix + timestamp())
	if err := f.rename(draftFolder, repairedFolder); err != nil {
		return Report{}, err
	}
	if err := f.rename(dataFolder, filepath.Base(report.OldFolder)); err != nil {
		return Report{}, err
	}
	return report, f.finishRepair()
}

func (f folder) lockForRepair(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(f.path(lockFile), flock.SetPermissions(0o600))
	briefly, cancel := context.WithTimeout(ctx, repairLockWait)
	defer cancel()
	_, err := lock.TryLockContext(briefly, pollInterval)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the store in %s is in use; stop every gateway, then repair it", f)
	}
	return lock, err
}

// buildDraft fills a fresh database beside the old one, which it only reads.
func (f folder) buildDraft(ctx context.Context) (Report, error) {
	if err := errors.Join(os.RemoveAll(f.path(draftFolder)), os.RemoveAll(f.path(repairedFolder))); err != nil {
		return Report{}, err
	}
	old, err := openSalvage(f.path(dataFolder))
	if err != nil {
		return Report{}, err
	}
	defer old.close()
	fresh, err := openDatabase(f.path(draftFolder), freeBytes, slog.New(slog.DiscardHandler))
	if err != nil {
		return Report{}, err
	}
	err = errors.Join(old.copyTo(ctx, fresh), fresh.requireSpace(upkeepReserve), fresh.close())
	return old.report, err
}

// finishRepair puts a complete copy in place once the old files have been moved
// away. The caller holds the lock.
func (f folder) finishRepair() error {
	if exists(f.path(dataFolder)) || !exists(f.path(repairedFolder)) {
		return nil
	}
	return f.rename(repairedFolder, dataFolder)
}

// rename is on disk before it returns, so that a power cut keeps the steps in order.
func (f folder) rename(from, to string) error {
	if err := os.Rename(f.path(from), f.path(to)); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		return nil // It cannot sync a directory.
	}
	return syncFile(string(f))
}
