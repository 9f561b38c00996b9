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
		lists, err := inParallel(s.Scopes, func(scope string) ([]posting, error) {
			return s.postings(ctx, tagPrefix(scope, s.Tag), last, size)
		})
		if err != nil {
			return nil, "", err
		}
		list := slices.Concat(lists...)
		slices.Sort(list)
		slices.Reverse(list)
		list = list[:min(size, len(list))]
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
