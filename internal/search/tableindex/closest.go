package tableindex

import (
	"cmp"
	"context"
	"slices"

	"contextweaver/internal/search/embedding"
)

// closest ranks the latest rows and those that match the words, by words and meaning together.
func (s *searcher[T]) closest(ctx context.Context, matched []posting, words []string, weights []float64) ([]Hit[T], error) {
	latest, err := s.latest(ctx, "", s.Latest+1)
	if err != nil {
		return nil, err
	}
	if len(latest) > s.Latest {
		latest = latest[:s.Latest]
		s.Meaning.NoteCut()
	}
	// The newest go first, since the probe embeds the first few that have no vector.
	list := slices.Concat(latest, matched)
	slices.Sort(list)
	slices.Reverse(list)
	loaded, err := s.load(ctx, slices.Compact(list))
	if err != nil {
		return nil, err
	}
	var hits []Hit[T]
	var texts []string
	var byWords []float64
	for _, hit := range loaded {
		if hit != nil {
			doc := s.index.Doc(hit.Value)
			hits = append(hits, *hit)
			texts = append(texts, cmp.Or(doc.Gist, doc.Text))
			byWords = append(byWords, s.score(doc, words, weights))
		}
	}
	for i, score := range s.Meaning.Blend(ctx, texts, byWords) {
		hits[i].Score = score
		if byWords[i] == 0 {
			hits[i].MatchedBy = embedding.MatchedByMeaning
		}
	}
	return bestFirst(hits), nil
}
