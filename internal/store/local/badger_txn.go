package local

import (
	"errors"
	"slices"
	"time"

	"contextweaver/internal/store"

	"github.com/dgraph-io/badger/v4"
)

// Each key in badger starts with one of these, so that callers' keys cannot
// collide with ours or with badger's own.
const (
	dataSpace    = "d"
	receiptSpace = "r"
	// clockKey is written with every deletion. Badger resumes its versions from
	// the highest one stored, so it would reuse those of deleted keys.
	clockKey = "c"
)

// receiptTTL is far longer than any client goes on retrying a batch.
const receiptTTL = time.Hour

var errValueLost = errors.New("a value is missing from its log or fails its checksum")

// get returns one item or none.
func (d *database) get(key string) ([]store.Item, error) {
	txn := d.db.NewTransaction(false)
	defer txn.Discard()
	stored, err := lookUp(txn, dataSpace+key)
	if stored == nil {
		return nil, err
	}
	item := store.Item{Key: key, Version: store.Version(stored.Version())}
	item.Value, err = readValue(stored)
	item.Lost = err != nil
	return []store.Item{item}, err
}

// readValue returns a copy of the value, or ErrDamaged.
func readValue(stored *badger.Item) ([]byte, error) {
	value, err := stored.ValueCopy(nil)
	if err == nil && len(value) == 0 && stored.ValueSize() > 0 {
		err = errValueLost // Badger only logs the failure, and returns no bytes.
	}
	if err != nil {
		return nil, store.Damaged(err)
	}
	return value, nil
}

// lookUp returns nil for a key that is absent.
func lookUp(txn *badger.Txn, key string) (*badger.Item, error) {
	stored, err := txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	return stored, err
}

func (d *database) scan(r store.Range) (items []store.Item, err error) {
	start, end := r.Within(dataSpace).Bounds()
	txn := d.db.NewTransaction(false)
	defer txn.Discard()
	opts := badger.IteratorOptions{Reverse: r.Reverse}
	if !r.Reverse {
		opts.Prefix = []byte(dataSpace + r.Prefix) // In reverse it would hide end from Seek.
	}
	it := txn.NewIterator(opts)
	defer it.Close()

	if r.Reverse {
		it.Seek([]byte(end))
		if it.Valid() && string(it.Item().Key()) == end {
			it.Next() // The end is exclusive.
		}
	} else {
		it.Seek([]byte(start))
	}
	for ; it.Valid(); it.Next() {
		stored := it.Item()
		key := string(stored.Key())
		if key < start || key >= end {
			break
		}
		item := store.Item{Key: key[len(dataSpace):], Version: store.Version(stored.Version())}
		if !r.KeysOnly {
			item.Value, err = readValue(stored)
			item.Lost = err != nil
		}
		items = append(items, item)
		if len(items) == r.Limit {
			break
		}
	}
	return items, nil
}

// commit applies a batch. One with an id leaves a receipt, and is not applied again.
func (d *database) commit(b store.Batch, id string) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	txn := d.db.NewTransaction(true)
	defer txn.Discard()

	if id != "" {
		applied, err := checkReceipt(txn, id)
		if err != nil || applied {
			return err
		}
	}
	reserve := writeReserve
	if b.Upkeep {
		reserve = upkeepReserve
	}
	if err := d.requireSpace(reserve + b.Size()); err != nil {
		return err
	}
	if err := checkPreconditions(txn, b); err != nil {
		return err
	}
	if err := stageWrites(txn, b); err != nil {
		return err
	}
	if err := txn.Commit(); err != nil {
		return err
	}
	// A receipt does not count, since its version is gone when it expires.
	if slices.ContainsFunc(b.Ops, func(op store.Op) bool { return op.Kind != store.OpRequire }) {
		d.watermark.committed.Store(txn.ReadTs() + 1)
		d.scheduleSync()
	}
	return nil
}

// checkReceipt reports whether the batch with this id was already applied. If it
// was not, the receipt for it is added to txn.
func checkReceipt(txn *badger.Txn, id string) (applied bool, err error) {
	key := receiptSpace + id
	receipt, err := lookUp(txn, key)
	if err != nil {
		return false, err
	}
	if receipt != nil {
		return true, nil
	}
	return false, txn.SetEntry(badger.NewEntry([]byte(key), nil).WithTTL(receiptTTL))
}

func checkPreconditions(txn *badger.Txn, b store.Batch) error {
	for _, op := range b.Ops {
		if op.Kind != store.OpRequire {
			continue
		}
		stored, err := lookUp(txn, dataSpace+op.Key)
		if err != nil {
			return err
		}
		version := store.Absent
		if stored != nil {
			version = store.Version(stored.Version())
		}
		if version != op.Version {
			return store.ErrConflict
		}
	}
	return nil
}

func stageWrites(txn *badger.Txn, b store.Batch) (err error) {
	for _, op := range b.Ops {
		switch op.Kind {
		case store.OpPut:
			err = txn.Set([]byte(dataSpace+op.Key), op.Value)
		case store.OpDelete:
			err = errors.Join(txn.Delete([]byte(dataSpace+op.Key)), advanceClock(txn))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func advanceClock(txn *badger.Txn) error { return txn.Set([]byte(clockKey), nil) }
