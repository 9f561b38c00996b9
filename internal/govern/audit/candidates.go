package audit

import (
	"context"
	"errors"
	"iter"
	"slices"

	"contextweaver/internal/store"
)

const (
	rowsPerRead = 256
	// rowsPerGet is about how many rows a scan reads in the time that it takes to get one by its key.
	rowsPerGet = 4
)

// readsMany reports whether q may have to read many more rows than it returns.
func (q Query) readsMany() bool {
	return q.Words != "" || q.Server != "" || q.Tool != "" || q.Outcome != "" || q.ApprovalID != "" || q.Permitted
}

// needsIndex reports whether the index is likely to spare q many rows. Most events are tool calls.
func (q Query) needsIndex() bool {
	readsMostAnyway := q.readsMany() && slices.Contains(q.Types, ToolCall)
	return (len(q.Types) > 0 && !readsMostAnyway) || len(q.Decisions) > 0 ||
		q.Workspace != "" || q.Episode != "" || q.Principal != "" ||
		q.Summarized || q.Governed
}

// candidates yields, in order and undecoded, every row that q selects and perhaps others, each under its id.
// The caller stops at an error.
func (l *Log) candidates(ctx context.Context, tenant string, q Query) iter.Seq2[store.Item, error] {
	s := l.idRange(q)
	if !q.needsIndex() {
		return l.rows.Raw(ctx, tenant, store.Query{Start: s.start, End: s.end, Reverse: s.reverse})
	}
	together := 1
	if q.readsMany() {
		together = rowsPerRead
	}
	return func(yield func(store.Item, error) bool) {
		prefixes, err := l.streams(ctx, tenant, q)
		if err != nil {
			yield(store.Item{}, err)
			return
		}
		var ids []string
		for id, err := range l.merge(ctx, prefixes, s) {
			if err != nil {
				yield(store.Item{}, err)
				return
			}
			ids = append(ids, id)
			if len(ids) < together {
				continue
			}
			if !l.yieldRows(ctx, tenant, ids, yield) {
				return
			}
			ids = ids[:0]
		}
		l.yieldRows(ctx, tenant, ids, yield)
	}
}

// yieldRows yields the rows of ids, which are in order, and reports whether to go on.
// Rows that lie close together come in one scan, and the others one by one.
func (l *Log) yieldRows(ctx context.Context, tenant string, ids []string, yield func(store.Item, error) bool) bool {
	space := l.rows.StoreKey(tenant, "")
	scanned := make(map[string]store.Item, len(ids))
	if len(ids) > 1 {
		first, last := ids[0], ids[len(ids)-1]
		r := store.Range{Start: min(first, last), End: max(first, last) + pastIDs, Reverse: first > last, Limit: rowsPerGet * len(ids)}
		items, _ := l.kv.Scan(ctx, r.Within(space)) // Whatever fails here is tried again below.
		for _, item := range items {
			scanned[item.Key[len(space):]] = item
		}
	}
	for _, id := range ids {
		var err error
		row, ok := scanned[id]
		if !ok {
			row, err = l.kv.Get(ctx, space+id)
		}
		if errors.Is(err, store.ErrNotFound) {
			continue // The event has expired, and its posting is left.
		}
		if errors.Is(err, store.ErrDamaged) {
			row.Lost, err = true, nil
		}
		row.Key = id
		if !yield(row, err) {
			return false
		}
	}
	return true
}
