package local

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/internal/store"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// Each short command adds a tiny table to level zero, and to compact even one rewrites
// megabytes of the next level. So only one command in so many does that.
const closesPerCompaction = 8

// database is badger, in the one process that has it open.
type database struct {
	dir       string
	folder    pin
	freeBytes func(dir string) (uint64, error)
	syncFile  func(path string) error // replaced by tests
	log       *slog.Logger

	writing sync.Mutex   // makes checking preconditions and writing one step
	open    sync.RWMutex // held exclusively for upkeep and to close
	db      *badger.DB   // nil once closed, and while it cannot be reopened
	closed  bool

	checking  sync.Mutex // guards the next two beside other calls
	inspector inspector
	checkedAt time.Time
	halted    atomic.Pointer[error] // why badger must not be touched again

	watermark watermark
	unsynced  atomic.Bool  // a sync is scheduled
	traffic   atomic.Int64 // bytes read and written since badger was opened
	written   atomic.Int64 // the part of traffic that was written
	idleTimer *time.Timer
}

func openDatabase(dir string, freeBytes func(string) (uint64, error), log *slog.Logger) (*database, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d := &database{dir: dir, freeBytes: freeBytes, syncFile: syncFile, log: log}
	d.inspector = inspector{dir: dir, tables: map[uint64]checkedTable{}}
	if err := d.requireSpace(upkeepReserve); err != nil {
		return nil, err
	}
	var err error
	if d.folder, err = newPin(dir); err != nil {
		return nil, err
	}
	if err = d.watermark.open(dir); err == nil {
		err = d.start()
	}
	if err != nil {
		d.releaseFiles()
		return nil, err
	}
	d.idleTimer = time.AfterFunc(math.MaxInt64, d.releaseMemory) // recordTraffic brings it forward.
	return d, nil
}

// start opens badger. The caller must have d to itself.
func (d *database) start() error {
	if err := requireUnused(d.dir); err != nil {
		return err
	}
	found, err := d.inspector.inspect()
	if err != nil {
		return err
	}
	if err := d.tidy(found); err != nil {
		return err
	}
	isReopening := !d.checkedAt.IsZero()
	compactOnClose := isReopening || found.levelZero+1 >= closesPerCompaction
	db, err := badger.Open(d.options().WithCompactL0OnClose(compactOnClose))
	if err != nil {
		return fmt.Errorf("open %s: %w", d.dir, err)
	}
	d.db = db
	d.checkedAt = time.Now()
	d.traffic.Store(0)
	d.written.Store(0)
	return nil
}

func (d *database) options() badger.Options {
	return lowMemoryOptions(d.dir).WithLogger(badgerLog{d.log})
}

// lowMemoryOptions give up a server's throughput to run in a few megabytes.
// The memtable cannot be much smaller: a transaction may fill only 15% of it, and
// must hold MaxBatchOps of the longest keys with values just under the threshold.
func lowMemoryOptions(dir string) badger.Options {
	opts := badger.DefaultOptions(dir)
	// Building a table takes 3 MB and twice its size, and several are built at
	// once. So tables are few, and no larger at the lower levels.
	opts.BaseTableSize = 4 << 20
	opts.TableSizeMultiplier = 1
	return opts.
		WithMemTableSize(4 << 20).
		WithNumMemtables(2).
		WithValueThreshold(1 << 10).
		WithValueLogFileSize(16 << 20).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithNumCompactors(2).
		WithNumLevelZeroTables(3). // Each merge rewrites most of the next level.
		WithNumLevelZeroTablesStall(closesPerCompaction + 2).
		WithCompactL0OnClose(true).
		WithVerifyValueChecksum(true).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithDetectConflicts(false).
		WithMetricsEnabled(false)
}

// do runs a request. Every failure but a conflict is ErrUnavailable.
func (d *database) do(req request) (items []store.Item, err error) {
	switch req.Verb {
	case opGet:
		err = d.withSharedLock(func() error {
			items, err = d.get(req.Key)
			return err
		})
	case opScan:
		err = d.withSharedLock(func() error {
			items, err = d.scan(req.Range)
			return err
		})
	case opCommit:
		err = d.withSharedLock(func() error { return d.commit(req.Batch, req.BatchID) })
	case opDrop:
		err = d.drop(req.Prefixes)
	default:
		err = fmt.Errorf("its owner does not know operation %d; restart the older gateways", req.Verb)
	}
	if err != nil && !errors.Is(err, store.ErrConflict) {
		return items, store.Unavailable(err)
	}
	d.recordTraffic(req.Batch, items)
	return items, err
}

// withSharedLock runs work beside other calls, with badger open.
func (d *database) withSharedLock(work func() error) error {
	d.open.RLock()
	if d.db == nil {
		d.open.RUnlock() // An earlier reopen failed, so try again.
		return d.withExclusiveLock(work)
	}
	defer d.open.RUnlock()
	return d.guarded(work)
}

// withExclusiveLock runs work alone, with badger open and disk space for upkeep.
// Other calls wait for it; badger, left to itself, would fail them during a drop.
func (d *database) withExclusiveLock(work func() error) error {
	d.open.Lock()
	defer d.open.Unlock()
	if d.closed {
		return errOwnerGone
	}
	if err := d.checkFiles(0); err != nil { // Upkeep compacts the tables.
		return err
	}
	if err := d.requireSpace(upkeepReserve); err != nil {
		return err
	}
	if d.db == nil {
		if err := d.start(); err != nil {
			return err
		}
	}
	return d.guarded(work)
}

func (d *database) close() error {
	d.open.Lock()
	defer d.open.Unlock()
	if d.closed {
		return nil
	}
	defer d.releaseFiles()
	sound := d.checkFiles(0) == nil
	db := d.db
	d.db = nil
	d.closed = true
	d.idleTimer.Stop()
	if db == nil || !sound {
		return nil
	}
	if d.requireSpace(upkeepReserve) != nil {
		go d.closeWhenSpaceReturns(db)
		return nil
	}
	if err := db.Close(); err != nil {
		return err
	}
	d.watermark.raise(d.watermark.committed.Load())
	if err := d.mergeSmallLogs(); err != nil {
		d.log.Warn("the store could not merge its small files", "error", err)
	}
	return nil
}

func (d *database) releaseFiles() {
	d.folder.release()
	d.watermark.close()
}

// badgerLog logs badger's errors and warnings, and drops the rest.
type badgerLog struct{ log *slog.Logger }

func (l badgerLog) Errorf(format string, args ...any) {
	if strings.HasPrefix(format, "Unable to read: Key") || strings.HasPrefix(format, "Key: ") {
		return // These dump a key at each read of a lost value, which readValue reports.
	}
	l.log.Warn("badger: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (l badgerLog) Warningf(format string, args ...any) { l.Errorf(format, args...) }
func (badgerLog) Infof(string, ...any)                  {}
func (badgerLog) Debugf(string, ...any)                 {}
