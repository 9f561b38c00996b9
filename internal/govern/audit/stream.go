package audit

import (
	"context"
	"iter"
	"slices"
	"strings"

	"contextweaver/internal/store"
)

// streams returns the key prefixes of the streams that may hold events for q.
func (l *Log) streams(ctx context.Context, tenant string, q Query) (prefixes []string, err error) {
	space := indexSpace(tenant) + joinNames(q.Episode)
	r := store.Range{Prefix: space, Limit: 1, KeysOnly: true}
	if q.Workspace != "" {
		r.Prefix += joinNames(q.Workspace)
	}
	q.Workspace, q.Principal = keyName(q.Workspace), keyName(q.Principal)
	for {
		items, err := l.kv.Scan(ctx, r)
		if err != nil || len(items) == 0 {
			return prefixes, err
		}
		key := items[0].Key
		end := strings.LastIndex(key, separator)
		if f, ok := parseFacets(key[len(space) : end+1]); ok && q.matches(f) {
			prefixes = append(prefixes, key[:end+1])
		}
		r.Start = key[:end] + pastSeparator
	}
}

// A stream reads the ids under one prefix, in order.
type stream struct {
	idRange
	unread store.Range // its Limit is zero once there is nothing left
	ids    []string
}

func newStream(prefix string, s idRange) *stream {
	return &stream{idRange: s, unread: store.Range{
		Prefix:  prefix,
		Start:   prefix + s.start[:slotDigits],
		End:     prefix + s.end[:slotDigits] + pastIDs,
		Reverse: s.reverse,
		Limit:   2,
	}}
}

// fill reads on until there are ids, or the stream has ended.
func (s *stream) fill(ctx context.Context, kv store.KV) error {
	for len(s.ids) == 0 && s.unread.Limit > 0 {
		items, err := s.readSlots(ctx, kv)
		if err != nil {
			return err
		}
		for _, item := range items {
			if item.Lost {
				store.NoteLoss(ctx, kv, item.Key)
				item.Value = []byte(item.Key[len(s.unread.Prefix):]) // The key has the first of the ids.
			}
			for ids := string(item.Value); len(ids) >= idDigits; ids = ids[idDigits:] {
				if id := ids[:idDigits]; s.start <= id && id < s.end {
					s.ids = append(s.ids, id)
				}
			}
		}
		slices.SortFunc(s.ids, s.compare)
	}
	return nil
}

// readSlots returns the next postings, in whole slots: the ids of one slot's postings interleave,
// so they can only be sorted together. It reads more each time, as most queries stop early.
func (s *stream) readSlots(ctx context.Context, kv store.KV) ([]store.Item, error) {
	for {
		items, err := kv.Scan(ctx, s.unread)
		if err != nil || len(items) < s.unread.Limit {
			s.unread.Limit = 0
			return items, err
		}
		slot := items[len(items)-1].Key[:len(s.unread.Prefix)+slotDigits]
		items = slices.DeleteFunc(items, func(item store.Item) bool { return strings.HasPrefix(item.Key, slot) })
		if len(items) == 0 || s.unread.Limit < store.MaxBatchOps {
			s.unread.Limit *= 4
		}
		if len(items) == 0 {
			continue
		}
		if s.reverse {
			s.unread.End = slot + pastIDs
		} else {
			s.unread.Start = slot
		}
		return items, nil
	}
}

// merge yields the ids of several streams in order, each once.
func (l *Log) merge(ctx context.Context, prefixes []string, within idRange) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		streams := make([]*stream, len(prefixes))
		for i, prefix := range prefixes {
			streams[i] = newStream(prefix, within)
		}
		last := ""
		for {
			var first *stream
			for _, s := range streams {
				if err := s.fill(ctx, l.kv); err != nil {
					yield("", err)
					return
				}
				if len(s.ids) > 0 && (first == nil || within.compare(s.ids[0], first.ids[0]) < 0) {
					first = s
				}
			}
			if first == nil {
				return
			}
			id := first.ids[0]
			first.ids = first.ids[1:]
			if id != last && !yield(id, nil) {
				return
			}
			last = id
		}
	}
}
