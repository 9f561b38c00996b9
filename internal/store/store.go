// Package store is how the product keeps anything that must outlive a call.
//
// Start with [Table]: JSON rows under a tenant and a key, with indexes. Changes
// are gathered in a [Batch] and committed together; [Transact] repeats one that
// lost a race with another writer.
//
// Below every table is a [KV], which knows only ordered keys and bytes. Package
// local implements it for the processes of one machine, package postgres for
// replicas, and package backend chooses between them.
package store

import (
	"context"
	"fmt"
	"slices"
)

// Every backend accepts this much, and none accepts more.
const (
	MaxKeyBytes   = 1024
	MaxBatchOps   = 256
	MaxBatchBytes = 8 << 20 // keys and values together
)

// KV is an ordered key-value store, safe for concurrent use. Keys are any
// bytes, and sort as Go strings do.
//
// Every error from a KV is one of this package's, except that a cancelled call
// returns [context.Canceled]. A call whose deadline passes is ErrUnavailable.
type KV interface {
	// Get returns the item under key, or ErrNotFound. A lost item is returned
	// together with ErrDamaged.
	Get(ctx context.Context, key string) (Item, error)
	// Scan returns the items of a range as they were at one moment, lost ones
	// included. If keys may be missing from it, the result is ErrDamaged.
	Scan(ctx context.Context, r Range) ([]Item, error)
	// Commit applies all of a batch or none of it, and keeps no reference to
	// its values.
	Commit(ctx context.Context, b Batch) error
	// DropPrefix deletes every key that starts with one of the prefixes, none of
	// which may be empty, and gives their space back. It is for upkeep: it need
	// not be atomic, and other calls may wait for it, so drop many at once.
	DropPrefix(ctx context.Context, prefixes ...string) error
	// Close releases the store. Later calls fail with ErrUnavailable.
	Close() error
}

// Version tells one write of a key from every other. It is never zero.
type Version uint64

// Absent is the version of a key that has no value.
const Absent Version = 0

// Item is a stored value. The caller may keep and change Value.
type Item struct {
	Key     string
	Value   []byte
	Version Version
	// Lost marks a key whose value cannot be read, so that Value is nil. The key
	// can still be overwritten or deleted. A scan of keys only never sets it.
	Lost bool
}

// Batch is a list of operations to commit together. Preconditions see the
// store as it was before the batch; of two writes to one key the later wins.
type Batch struct {
	Ops []Op
	// Upkeep marks a small batch that leads to freeing space. It is accepted on
	// a disk too full for others.
	Upkeep bool
	// Deferrable lets a store that is not open keep the batch on disk, and apply it before
	// the next read. A conflict then goes unreported, so set it only where one means that
	// the batch has been applied, and where applying it twice does no harm.
	Deferrable bool
}

// Op is one step of a [Batch].
type Op struct {
	Kind    OpKind
	Key     string
	Value   []byte  // for OpPut
	Version Version // for OpRequire
}

// OpKind says what an [Op] does.
type OpKind uint8

// The kinds of operation.
const (
	OpPut OpKind = iota
	OpDelete
	OpRequire
)

// Put sets key to value, which must not change until the batch is committed.
func (b *Batch) Put(key string, value []byte) {
	b.Ops = append(b.Ops, Op{Kind: OpPut, Key: key, Value: value})
}

// Delete removes key if it is there.
func (b *Batch) Delete(key string) {
	b.Ops = append(b.Ops, Op{Kind: OpDelete, Key: key})
}

// Require makes the batch fail with ErrConflict unless key is at version,
// which may be [Absent].
func (b *Batch) Require(key string, version Version) {
	b.Ops = append(b.Ops, Op{Kind: OpRequire, Key: key, Version: version})
}

// Validate returns ErrInvalid for a batch outside the limits.
func (b *Batch) Validate() error {
	if len(b.Ops) > MaxBatchOps {
		return fmt.Errorf("a batch of %d operations %w: the limit is %d", len(b.Ops), ErrInvalid, MaxBatchOps)
	}
	for _, op := range b.Ops {
		if op.Key == "" || len(op.Key) > MaxKeyBytes {
			return fmt.Errorf("a key of %d bytes %w: it must have 1 to %d", len(op.Key), ErrInvalid, MaxKeyBytes)
		}
	}
	if size := b.Size(); size > MaxBatchBytes {
		return fmt.Errorf("a batch of %d bytes %w: the limit is %d", size, ErrInvalid, MaxBatchBytes)
	}
	return nil
}

// ValidatePrefixes returns ErrInvalid for prefixes that [KV.DropPrefix] must refuse.
func ValidatePrefixes(prefixes []string) error {
	if slices.Contains(prefixes, "") {
		return fmt.Errorf("a drop of every key %w: give a prefix", ErrInvalid)
	}
	return nil
}

// Size returns the bytes of the batch's keys and values together.
func (b *Batch) Size() int {
	size := 0
	for _, op := range b.Ops {
		size += len(op.Key) + len(op.Value)
	}
	return size
}
