package tableindex

import (
	"context"
	"slices"
)

// newest lists rows by time. Its cursor is the last posting that was dealt with.
func (s *searcher[T]) newest(ctx context.Context) (hits []Hit[T], next string, err error) {
	last := posting(s.Cursor)
	if last != "" && len(last) <= stampBytes {
		return nil, "", errCursor
	}
	// One row more than the page holds tells whether there is another page.
	for read, size := 0, s.Limit+1; read < maxRowsRead; read, size = read+size, 2*size {
		size = min(size, maxRowsRead-read)
		list, err := s.latest(ctx, last, size)
		if err != nil {
			return nil, "", err
		}
		loaded, err := s.load(ctx, list)
		if err != nil {
			return nil, "", err
		}
		for i, hit := range loaded {
			if hit != nil {
				if len(hits) == s.Limit {
					return hits, string(last), nil
				}
				hits = append(hits, *hit)
			}
			last = list[i]
		}
		if len(list) < size {
			return hits, "", nil
		}
	}
	return hits, string(last), nil
}

// latest returns the newest postings of the query's scopes and tags that are older than before, if that is set.
func (s *searcher[T]) latest(ctx context.Context, before posting, limit int) ([]posting, error) {
	var prefixes []string
	for _, scope := range s.Scopes {
		prefixes = append(prefixes, s.tagPrefixes(scope)...)
	}
	lists, err := inParallel(prefixes, func(prefix string) ([]posting, error) {
		return s.postings(ctx, prefix, before, limit)
	})
	list := slices.Concat(lists...)
	slices.Sort(list)
	slices.Reverse(list)
	return list[:min(limit, len(list))], err
}

func (s *searcher[T]) tagPrefixes(scope string) (prefixes []string) {
	if len(s.Tags) == 0 {
		return []string{tagPrefix(scope, "")}
	}
	for _, tag := range s.Tags {
		prefixes = append(prefixes, tagPrefix(scope, tag))
	}
	return prefixes
}
