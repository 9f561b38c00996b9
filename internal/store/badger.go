package store

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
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

	writing sync.Mutex   // makes checking preconditions and writing one step
	open    sync.RWMutex // held exclusively to drop a prefix and to close
	db      *badger.DB   // nil once closed
}

func openDatabase(dir string, freeBytes func(string) (uint64, error), log *slog.Logger) (*database, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d := &database{dir: dir, freeBytes: freeBytes}
	if err := d.needSpace(upkeepReserve); err != nil {
		return nil, err
	}
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	var err error
	d.db, err = badger.Open(laptopOptions(dir).WithLogger(badgerLog{log}))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	return d, nil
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
	if req.Verb == verbDrop {
		d.open.Lock()
		defer d.open.Unlock()
	} else {
		d.open.RLock()
		defer d.open.RUnlock()
	}
	switch {
	case d.db == nil:
		err = errOwnerGone
	case req.Verb == verbGet:
		items, err = d.get(req.Key)
	case req.Verb == verbScan:
		items, err = d.scan(req.Range)
	case req.Verb == verbCommit:
		err = d.commit(req.Batch, req.BatchID)
	case req.Verb == verbDrop:
		err = d.drop(req.Key)
	default:
		err = fmt.Errorf("its owner does not know operation %d; restart the older gateways", req.Verb)
	}
	if err != nil && !errors.Is(err, ErrConflict) {
		return nil, unavailable(err)
	}
	return items, err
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
	if err := d.needSpace(writeReserve + b.size()); err != nil {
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

func (d *database) drop(prefix string) error {
	if err := d.needSpace(upkeepReserve); err != nil {
		return err
	}
	if err := d.db.Update(tick); err != nil {
		return err
	}
	if err := d.db.DropPrefix([]byte(dataSpace + prefix)); err != nil {
		return err
	}
	// Each round rewrites one value log that is mostly garbage, until none is.
	for {
		if d.db.RunValueLogGC(0.5) != nil {
			return nil //nolint:nilerr // The keys are gone; the next drop collects again.
		}
	}
}

func (d *database) close() error {
	d.open.Lock()
	defer d.open.Unlock()
	db := d.db
	d.db = nil
	// Closing writes tables. Without room for them the logs are left for the
	// next owner to replay, as after a kill.
	if err := d.needSpace(upkeepReserve); err != nil {
		return fmt.Errorf("the store stays open until this process exits: %w", err)
	}
	return db.Close()
}

// badgerLog passes on badger's complaints and drops its chatter.
type badgerLog struct{ log *slog.Logger }

func (l badgerLog) Errorf(format string, args ...any) {
	l.log.Warn("badger: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (l badgerLog) Warningf(format string, args ...any) { l.Errorf(format, args...) }
func (badgerLog) Infof(string, ...any)                  {}
func (badgerLog) Debugf(string, ...any)                 {}
