package store

import (
	"context"
	"iter"
)

// Range selects the keys that satisfy all of its fields.
type Range struct {
	Prefix   string
	Start    string // inclusive
	End      string // exclusive; empty for no bound
	Limit    int    // items; zero for all
	Reverse  bool   // from the greatest key down
	KeysOnly bool   // leave Value empty
}

// Bounds folds Prefix into Start and End. An empty end is no bound.
func (r Range) Bounds() (start, end string) {
	return max(r.Start, r.Prefix), lowerEnd(r.End, prefixEnd(r.Prefix))
}

// Within returns the same range over keys that all have prefix put before them.
func (r Range) Within(prefix string) Range {
	r.Prefix = prefix + r.Prefix
	r.Start = prefix + r.Start
	if r.End != "" {
		r.End = prefix + r.End
	}
	return r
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
			if r.Limit <= 0 || len(items) < r.Limit {
				return
			}
			r = r.after(items[len(items)-1].Key)
		}
	}
}

// Collect returns all that a scan yields, or its first error.
func Collect[T any](scan iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for value, err := range scan {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
