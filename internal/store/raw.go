package store

import (
	"context"
	"iter"
)

// Raw is [Table.Scan] for one who checks the store rather than trusts it. It yields rows as they
// are stored, lost and undecodable ones too, each under its key within the table. q.Limit is the
// size of a page, and q.Index must be empty.
func (t *Table[T]) Raw(ctx context.Context, tenant string, q Query) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		space, r := t.plan(tenant, q)
		for item, err := range Pages(ctx, t.kv, r) {
			if err == nil {
				item.Key = item.Key[len(space):]
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// Decode returns the value in the bytes of a row.
func (t *Table[T]) Decode(data []byte) (T, error) {
	row, err := t.decode("", "", Item{Value: data})
	return row.Value, err
}

// StoreKey returns the key of a row in the [KV].
func (t *Table[T]) StoreKey(tenant, key string) string { return t.rowSpace(tenant) + key }
