package store

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// Callers' keys get a space of their own, apart from ours and from badger's.
const (
	dataSpace    = "d"
	receiptSpace = "r"
	// clockKey is written with every deletion. Badger resumes its versions from
	// the highest one stored, so it would reuse those of deleted keys.
	clockKey = "c"
)

// receiptLife is far longer than any client goes on retrying a batch.
const receiptLife = time.Hour

// Badger writes through memory maps of sparse files, where a full disk is a
// SIGBUS and not an error. Writes stop first, so that there is still room to
// open the store, read it and drop from it.
const (
	upkeepReserve = 32 << 20
	writeReserve  = 64 << 20
)

// database is badger, in the one process that has it open.
type database struct {
	dir       string
	freeBytes func(dir string) (uint64, error)
	log       *slog.Logger

	writing sync.Mutex   // makes checking preconditions and writing one step
	open    sync.RWMutex // held exclusively for upkeep and to close
	db      *badger.DB   // nil once closed, and while it cannot be reopened
	closed  bool

	traffic atomic.Int64 // bytes read and written since badger was opened
	quiet   *time.Timer  // runs rest
}

func openDatabase(dir string, freeBytes func(string) (uint64, error), log *slog.Logger) (*database, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d := &database{dir: dir, freeBytes: freeBytes, log: log}
	if err := d.exclusively(func() error { return nil }); err != nil {
		return nil, err
	}
	d.quiet = time.AfterFunc(math.MaxInt64, d.rest)
	return d, nil
}

// start opens badger. It needs d.open.
func (d *database) start() error {
	if err := removeEmptyLogs(d.dir); err != nil {
		return err
	}
	db, err := badger.Open(laptopOptions(d.dir).WithLogger(badgerLog{d.log}))
	if err != nil {
		return fmt.Errorf("open %s: %w", d.dir, err)
	}
	d.db = db
	d.traffic.Store(0)
	return nil
}

// laptopOptions trade the throughput of a server for a few megabytes of memory.
// A transaction may fill 15% of a memtable, which holds MaxBatchOps of the
// longest keys with values just under the threshold.
func laptopOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithMemTableSize(4 << 20).
		WithNumMemtables(2).
		WithValueThreshold(1 << 10).
		WithValueLogFileSize(16 << 20).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithNumCompactors(2).
		WithNumLevelZeroTables(1).
		WithNumLevelZeroTablesStall(4).
		WithCompactL0OnClose(true).
		WithDetectConflicts(false).
		WithMetricsEnabled(false)
}

// removeEmptyLogs clears what a process leaves when it is killed while making
// or deleting a log file. Badger refuses to open beside one.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".mem" && ext != ".vlog" {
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

func (d *database) needSpace(bytes int) error {
	free, err := d.freeBytes(d.dir)
	if err != nil {
		return fmt.Errorf("measure the free space of %s: %w", d.dir, err)
	}
	if free < uint64(bytes) {
		return fmt.Errorf("the disk of %s is nearly full (%d MB free, %d MB needed); free some space", d.dir, free>>20, bytes>>20)
	}
	return nil
}

func (d *database) do(req request) (items []Item, err error) {
	switch req.Verb {
	case verbGet:
		err = d.sharing(func() error { items, err = d.get(req.Key); return err })
	case verbScan:
		err = d.sharing(func() error { items, err = d.scan(req.Range); return err })
	case verbCommit:
		err = d.sharing(func() error { return d.commit(req.Batch, req.BatchID) })
	case verbDrop:
		err = d.drop(req.Prefixes)
	default:
		err = fmt.Errorf("its owner does not know operation %d; restart the older gateways", req.Verb)
	}
	if err != nil && !errors.Is(err, ErrConflict) {
		return nil, unavailable(err)
	}
	d.noteTraffic(req.Batch, items)
	return items, err
}

// sharing runs work beside other calls, with badger open.
func (d *database) sharing(work func() error) error {
	d.open.RLock()
	if d.db == nil {
		d.open.RUnlock()
		return d.exclusively(work)
	}
	defer d.open.RUnlock()
	return work()
}

// exclusively runs work with badger open and room for upkeep. Other calls wait,
// where badger itself would fail them.
func (d *database) exclusively(work func() error) error {
	d.open.Lock()
	defer d.open.Unlock()
	if d.closed {
		return errOwnerGone
	}
	if err := d.needSpace(upkeepReserve); err != nil {
		return err
	}
	if d.db == nil {
		if err := d.start(); err != nil {
			return err
		}
	}
	return work()
}

// get returns one item or none.
func (d *database) get(key string) ([]Item, error) {
	txn := d.db.NewTransaction(false)
	defer txn.Discard()
	stored, err := lookUp(txn, dataSpace+key)
	if stored == nil {
		return nil, err
	}
	value, err := stored.ValueCopy(nil)
	return []Item{{Key: key, Value: value, Version: Version(stored.Version())}}, err
}

// lookUp returns nil for a key that is absent.
func lookUp(txn *badger.Txn, key string) (*badger.Item, error) {
	stored, err := txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	return stored, err
}

func (d *database) scan(r Range) (items []Item, err error) {
	start, end := r.within(dataSpace).Bounds()
	txn := d.db.NewTransaction(false)
	defer txn.Discard()
	opts := badger.IteratorOptions{Reverse: r.Reverse}
	if !r.Reverse {
		opts.Prefix = []byte(dataSpace + r.Prefix) // In reverse it would hide end from Seek.
	}
	it := txn.NewIterator(opts)
	defer it.Close()

	if r.Reverse {
		if it.Seek([]byte(end)); it.Valid() && string(it.Item().Key()) == end {
			it.Next()
		}
	} else {
		it.Seek([]byte(start))
	}
	for ; it.Valid() && (r.Limit <= 0 || len(items) < r.Limit); it.Next() {
		stored := it.Item()
		key := string(stored.Key())
		if key < start || key >= end {
			break
		}
		item := Item{Key: key[len(dataSpace):], Version: Version(stored.Version())}
		if !r.KeysOnly {
			if item.Value, err = stored.ValueCopy(nil); err != nil {
				return nil, err
			}
		}
		items = append(items, item)
	}
	return items, nil
}

// commit applies a batch. One with an id leaves a receipt, and is not applied again.
func (d *database) commit(b Batch, id string) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	txn := d.db.NewTransaction(true)
	defer txn.Discard()

	if id != "" {
		if receipt, err := lookUp(txn, receiptSpace+id); receipt != nil || err != nil {
			return err
		}
		if err := txn.SetEntry(badger.NewEntry([]byte(receiptSpace+id), nil).WithTTL(receiptLife)); err != nil {
			return err
		}
	}
	reserve := writeReserve
	if b.Upkeep {
		reserve = upkeepReserve
	}
	if err := d.needSpace(reserve + b.size()); err != nil {
		return err
	}
	if err := checkPreconditions(txn, b); err != nil {
		return err
	}
	if err := stageWrites(txn, b); err != nil {
		return err
	}
	return txn.Commit()
}

func checkPreconditions(txn *badger.Txn, b Batch) error {
	for _, op := range b.Ops {
		if op.Kind != OpRequire {
			continue
		}
		stored, err := lookUp(txn, dataSpace+op.Key)
		if err != nil {
			return err
		}
		version := Absent
		if stored != nil {
			version = Version(stored.Version())
		}
		if version != op.Version {
			return ErrConflict
		}
	}
	return nil
}

func stageWrites(txn *badger.Txn, b Batch) (err error) {
	for _, op := range b.Ops {
		switch op.Kind {
		case OpPut:
			err = txn.Set([]byte(dataSpace+op.Key), op.Value)
		case OpDelete:
			err = errors.Join(txn.Delete([]byte(dataSpace+op.Key)), tick(txn))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func tick(txn *badger.Txn) error { return txn.Set([]byte(clockKey), nil) }
