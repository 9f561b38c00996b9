package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// pageItems is how many items a table reads at a time.
const pageItems = 128

// Query selects rows of a [Table]. Prefix, Start and End bound the rows' keys
// or, with an Index, their terms.
type Query struct {
	Index   string // empty for the order of keys
	Prefix  string
	Start   string // inclusive
	End     string // exclusive; empty for no bound
	After   string // a Row.Cursor from the same query; empty for the beginning
	Limit   int    // rows; zero for all
	Reverse bool
}

// Scan yields rows in the order of their keys, or of an index's terms and then
// keys, once for each term that matches. It reads a page at a time, so the loop
// may write to the table. An error is the last thing yielded.
func (t *Table[T]) Scan(ctx context.Context, tenant string, q Query) iter.Seq2[Row[T], error] {
	return func(yield func(Row[T], error) bool) {
		if _, known := t.opts.Indexes[q.Index]; !known && q.Index != "" {
			yield(Row[T]{}, fmt.Errorf("table %s has no index %q", t.opts.Name, q.Index))
			return
		}
		space, r := t.plan(tenant, q)
		rows := 0
		for item, err := range Pages(ctx, t.kv, r) {
			var row Row[T]
			if err == nil {
				row, err = t.load(ctx, tenant, q.Index, item)
			}
			if errors.Is(err, ErrNotFound) {
				continue
			}
			if err != nil {
				yield(Row[T]{}, err)
				return
			}
			row.Cursor = item.Key[len(space):]
			if rows++; !yield(row, nil) || rows == q.Limit {
				return
			}
		}
	}
}

// plan returns the key space of a query, and its first page.
func (t *Table[T]) plan(tenant string, q Query) (space string, r Range) {
	space, r = t.rowSpace(tenant), Range{Prefix: q.Prefix, Start: q.Start, End: q.End}
	if q.Index != "" {
		space, r = t.indexSpace(tenant, q.Index), Range{Prefix: escape(q.Prefix), Start: escape(q.Start), End: escape(q.End)}
	}
	r = r.within(space)
	r.Reverse, r.Limit = q.Reverse, pageItems
	if q.Limit > 0 {
		r.Limit = min(q.Limit, pageItems)
	}
	if q.After != "" {
		r = r.after(space + q.After)
	}
	return space, r
}

// after returns what is left of the range once key has been read.
func (r Range) after(key string) Range {
	if r.Reverse {
		r.End = lowerEnd(r.End, key)
	} else {
		r.Start = max(r.Start, key+"\x00")
	}
	return r
}

// Pages yields the whole of a range, reading r.Limit items at a time.
func Pages(ctx context.Context, kv KV, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for {
			items, err := kv.Scan(ctx, r)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if len(items) < r.Limit {
				return
			}
			r = r.after(items[len(items)-1].Key)
		}
	}
}

// load returns the row for a scanned item, or ErrNotFound for an index entry
// whose row has since gone or lost the term.
func (t *Table[T]) load(ctx context.Context, tenant, index string, item Item) (Row[T], error) {
	if index == "" {
		return t.decode(tenant, item.Key[len(t.rowSpace(tenant)):], item)
	}
	row, err := t.Get(ctx, tenant, string(item.Value))
	if err == nil && !slices.Contains(t.entriesIn(index, row), item.Key) {
		return Row[T]{}, ErrNotFound
	}
	return row, err
}

// reindex adds to b the changes to index entries when a row becomes data, or
// is deleted if data is nil.
func (t *Table[T]) reindex(b *Batch, old Row[T], data []byte) error {
	before, err := t.entries(old, old.stored.Value)
	if err != nil {
		return err
	}
	after, err := t.entries(old, data)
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

// entries returns the keys of all index entries of a row that holds data. It
// starts from the stored form, since a caller may have edited Row.Value and
// JSON does not bring every value back as it was.
func (t *Table[T]) entries(row Row[T], data []byte) (keys []string, err error) {
	if data == nil || len(t.opts.Indexes) == 0 {
		return nil, nil
	}
	if row, err = t.decode(row.tenant, row.Key, Item{Value: data}); err != nil {
		return nil, err
	}
	for index := range t.opts.Indexes {
		keys = append(keys, t.entriesIn(index, row)...)
	}
	return keys, nil
}

func (t *Table[T]) entriesIn(index string, row Row[T]) (keys []string) {
	for _, term := range t.opts.Indexes[index](row.Value) {
		keys = append(keys, t.indexSpace(row.tenant, index)+Key(term)+row.Key)
	}
	return keys
}

func (t *Table[T]) indexSpace(tenant, index string) string {
	return Key("index", t.opts.Name, tenant, index)
}
