package store

import (
	"context"
	"errors"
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
// may write to the table. It passes over lost rows: see [WatchLosses]. An error
// is the last thing yielded.
func (t *Table[T]) Scan(ctx context.Context, tenant string, q Query) iter.Seq2[Row[T], error] {
	return func(yield func(Row[T], error) bool) {
		if q.Index != "" {
			if err := t.checkIndex(q.Index); err != nil {
				yield(Row[T]{}, err)
				return
			}
		}
		space, r := t.plan(tenant, q)
		rows := 0
		for item, err := range Pages(ctx, t.kv, r) {
			if err != nil {
				yield(Row[T]{}, err)
				return
			}
			cursor := item.Key[len(space):]
			row, err := t.load(ctx, tenant, q.Index, cursor, item)
			if errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) {
				continue
			}
			if err != nil {
				yield(Row[T]{}, err)
				return
			}
			row.Cursor = cursor
			rows++
			if !yield(row, nil) || rows == q.Limit {
				return
			}
		}
	}
}

// plan returns the prefix of all keys that a query can read, and the range of
// its first page.
func (t *Table[T]) plan(tenant string, q Query) (space string, r Range) {
	if q.Index == "" {
		space = t.rowSpace(tenant)
		r = Range{Prefix: q.Prefix, Start: q.Start, End: q.End}
	} else {
		space = t.indexSpace(tenant, q.Index)
		r = Range{Prefix: escape(q.Prefix), Start: escape(q.Start), End: escape(q.End)}
	}
	r = r.Within(space)
	r.Reverse = q.Reverse
	r.Limit = pageItems
	if q.Limit > 0 {
		r.Limit = min(q.Limit, pageItems)
	}
	if q.After != "" {
		r = r.after(space + q.After)
	}
	return space, r
}

// load returns the row for a scanned item, or ErrNotFound for an index entry
// whose row has since gone or lost the term.
func (t *Table[T]) load(ctx context.Context, tenant, index, cursor string, item Item) (Row[T], error) {
	if index == "" {
		if item.Lost {
			NoteLoss(ctx, t.kv, item.Key)
			return Row[T]{}, ErrDamaged
		}
		return t.decode(tenant, cursor, item)
	}
	_, key := cutPart(cursor) // The entry's value says the same, but may be lost.
	row, err := t.Get(ctx, tenant, key)
	if err == nil && !slices.Contains(t.entryKeysIn(index, row), item.Key) {
		return Row[T]{}, ErrNotFound
	}
	return row, err
}
