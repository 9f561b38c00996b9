package store

import (
	"context"
	"fmt"
	"slices"
)

// An Entry says that a row is in an index under a term.
type Entry struct{ Term, Key string }

// Cursor returns the Query.After that continues past the entry.
func (e Entry) Cursor() string { return Key(e.Term) + e.Key }

// Entries returns the entries of q.Index that q selects, in one read and
// without their rows, which may have changed by the time they are read.
func (t *Table[T]) Entries(ctx context.Context, tenant string, q Query) ([]Entry, error) {
	if err := t.checkIndex(q.Index); err != nil {
		return nil, err
	}
	space, r := t.plan(tenant, q)
	r.Limit = q.Limit
	r.KeysOnly = true
	items, err := t.kv.Scan(ctx, r)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(items))
	for i, item := range items {
		entries[i].Term, entries[i].Key = cutPart(item.Key[len(space):])
	}
	return entries, nil
}

func (t *Table[T]) checkIndex(name string) error {
	if t.opts.Indexes[name] == nil {
		return fmt.Errorf("table %s has no index %q", t.opts.Name, name)
	}
	return nil
}

// reindex adds to b the changes to index entries when a row becomes data, or
// is deleted if data is nil.
func (t *Table[T]) reindex(b *Batch, old Row[T], data []byte) error {
	before, err := t.entryKeys(old, old.stored.Value)
	if err != nil {
		return err
	}
	after, err := t.entryKeys(old, data)
	if err != nil {
		return err
	}
	for _, entry := range before {
		if !slices.Contains(after, entry) {
			b.Delete(entry)
		}
	}
	for _, entry := range after {
		if !slices.Contains(before, entry) {
			b.Put(entry, []byte(old.Key))
		}
	}
	return nil
}

// entryKeys returns the keys of all index entries of a row that holds data. It
// starts from the stored form, since a caller may have edited Row.Value and
// JSON does not bring every value back as it was.
func (t *Table[T]) entryKeys(row Row[T], data []byte) (keys []string, err error) {
	if data == nil || len(t.opts.Indexes) == 0 {
		return nil, nil
	}
	if row, err = t.decode(row.tenant, row.Key, Item{Value: data}); err != nil {
		return nil, err
	}
	for index := range t.opts.Indexes {
		keys = append(keys, t.entryKeysIn(index, row)...)
	}
	return keys, nil
}

func (t *Table[T]) entryKeysIn(index string, row Row[T]) (keys []string) {
	for _, term := range t.opts.Indexes[index](row.Value) {
		keys = append(keys, t.indexSpace(row.tenant, index)+Key(term)+row.Key)
	}
	return keys
}

// indexSpace returns the prefix of a tenant's entries in an index.
func (t *Table[T]) indexSpace(tenant, index string) string {
	return Key("index", t.opts.Name, tenant, index)
}
