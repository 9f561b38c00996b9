package store

import (
	"context"
	"strings"
)

// An Entry says that a row is in an index under a term.
type Entry struct{ Term, Key string }

// Cursor returns the Query.After that continues past the entry.
func (e Entry) Cursor() string { return Key(e.Term) + e.Key }

// Entries returns the entries of q.Index that q selects, in one read and
// without their rows, which may have changed by the time they are read.
func (t *Table[T]) Entries(ctx context.Context, tenant string, q Query) ([]Entry, error) {
	space, r := t.plan(tenant, q)
	r.Limit, r.KeysOnly = q.Limit, true
	items, err := t.kv.Scan(ctx, r)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(items))
	for i, item := range items {
		term, key, _ := strings.Cut(item.Key[len(space):], Key(""))
		entries[i] = Entry{Term: strings.ReplaceAll(term, escape("\x00"), "\x00"), Key: key}
	}
	return entries, nil
}
