package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// TableOptions describe a [Table].
type TableOptions[T any] struct {
	// Name sets the table's keys apart from those of other tables.
	Name string
	// Format is the version of T's JSON. Raise it when older code could no
	// longer read or rewrite a row without harm.
	Format int
	// Indexes give, by name, the terms under which a value is found. A term
	// must depend on the value alone; build one of several parts with [Key].
	Indexes map[string]func(T) []string
	// FailClosed is for rows that decide what may happen. A lost one is then an
	// error until the store is repaired, where otherwise a change starts it afresh.
	FailClosed bool
}

// Table keeps values as JSON under a tenant and a key. No operation reaches
// past the tenant that it is given.
type Table[T any] struct {
	kv   KV
	opts TableOptions[T]
}

// Row is a value as it was read.
type Row[T any] struct {
	Key    string
	Value  T
	Cursor string // from a scan: the Query.After that continues past this row

	tenant string
	stored Item
}

// envelope is the stored form of a value.
type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// NewTable returns a table in kv.
func NewTable[T any](kv KV, opts TableOptions[T]) *Table[T] {
	return &Table[T]{kv: kv, opts: opts}
}

// Get returns a row, ErrNotFound, or ErrDamaged: see [IsLost].
func (t *Table[T]) Get(ctx context.Context, tenant, key string) (Row[T], error) {
	item, err := t.kv.Get(ctx, t.rowSpace(tenant)+key)
	if errors.Is(err, ErrDamaged) {
		NoteLoss(ctx, t.kv, t.rowSpace(tenant)+key)
	}
	if item.Lost { // Its index entries are unknown, so they outlive it, and readers pass over them.
		return Row[T]{Key: key, tenant: tenant, stored: item}, lostRow{err}
	}
	if err != nil {
		return Row[T]{}, err
	}
	return t.decode(tenant, key, item)
}

// Insert adds a new row to b, which will conflict if the key is taken.
func (t *Table[T]) Insert(b *Batch, tenant, key string, value T) error {
	return t.Replace(b, Row[T]{Key: key, tenant: tenant}, value)
}

// Replace adds a row's new value to b, which will conflict if the row has
// changed since it was read.
func (t *Table[T]) Replace(b *Batch, old Row[T], value T) error {
	if err := t.write(b, old, value); err != nil {
		return err
	}
	b.Require(t.rowSpace(old.tenant)+old.Key, old.stored.Version)
	return nil
}

// Append is Insert for a key that no other writer can have chosen. It spares
// the store a look-up, and committing it twice does no harm.
func (t *Table[T]) Append(b *Batch, tenant, key string, value T) error {
	return t.write(b, Row[T]{Key: key, tenant: tenant}, value)
}

func (t *Table[T]) write(b *Batch, old Row[T], value T) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&envelope[T]{t.opts.Format, value}); err != nil {
		return fmt.Errorf("encode a row of %s: %w", t.opts.Name, err)
	}
	if err := t.reindex(b, old, data.Bytes()); err != nil {
		return err
	}
	b.Put(t.rowSpace(old.tenant)+old.Key, data.Bytes())
	return nil
}

// Delete adds a row's removal to b, which will conflict if the row has changed
// since it was read.
func (t *Table[T]) Delete(b *Batch, old Row[T]) error {
	if err := t.reindex(b, old, nil); err != nil {
		return err
	}
	t.Require(b, old)
	b.Delete(old.stored.Key)
	return nil
}

// Require makes b conflict if a row has changed since it was read.
func (t *Table[T]) Require(b *Batch, row Row[T]) {
	b.Require(row.stored.Key, row.stored.Version)
}

// rowSpace returns the prefix of a tenant's rows.
func (t *Table[T]) rowSpace(tenant string) string { return Key("row", t.opts.Name, tenant) }

func (t *Table[T]) decode(tenant, key string, item Item) (Row[T], error) {
	var stored envelope[T]
	decoder := json.NewDecoder(bytes.NewReader(item.Value))
	decoder.UseNumber()
	err := decoder.Decode(&stored)
	// A newer value may well not fit T, but its format comes first and is known.
	if stored.Format > t.opts.Format {
		return Row[T]{}, RefuseNewer("a row of "+t.opts.Name, stored.Format, t.opts.Format)
	}
	if err != nil {
		return Row[T]{}, fmt.Errorf("decode a row of %s: %w", t.opts.Name, err)
	}
	return Row[T]{Key: key, Value: stored.Value, tenant: tenant, stored: item}, nil
}
