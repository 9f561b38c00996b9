package local

import (
	"errors"
	"time"

	"contextweaver/internal/store"

	"github.com/dgraph-io/badger/v4"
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

// get returns one item or none.
func (d *database) get(key string) ([]store.Item, error) {
	txn := d.db.NewTransaction(false)
	defer txn.Discard()
	stored, err := lookUp(txn, dataSpace+key)
	if stored == nil {
		return nil, err
	}
	value, err := stored.ValueCopy(nil)
	return []store.Item{{Key: key, Value: value, Version: store.Version(stored.Version())}}, err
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
		item := store.Item{Key: key[len(dataSpace):], Version: store.Version(stored.Version())}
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
func (d *database) commit(b store.Batch, id string) error {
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
	if err := d.needSpace(reserve + b.Size()); err != nil {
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
