package tableindex

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"contextweaver/internal/search/lexical"
)

const (
	maxQueryWords = 24
	// maxPostings are read of one word, and postingBudget of all of a scope's words.
	maxPostings   = 1024
	postingBudget = 4096
	// blockRows candidates are read and ranked together. Blocks are the same
	// whatever the page, so pages neither repeat nor skip a row.
	blockRows = 32
)

// A sample is the newest postings of a word or tag in one scope, newest first.
type sample struct {
	postings []posting
	cut      bool // there may be older ones
}

// endsBefore reports whether p is too old for the sample to tell if it has the term.
func (s sample) endsBefore(p posting) bool { return s.cut && p < s.postings[len(s.postings)-1] }

func (s sample) has(p posting) bool {
	_, found := slices.BinarySearchFunc(s.postings, p, func(a, b posting) int { return cmp.Compare(b, a) })
	return found
}

// A scopeSamples is what the index tells of one scope.
type scopeSamples struct {
	words []sample
	tag   *sample // nil if the query has none
}

// best ranks rows by the query's words. Its cursor counts the hits already returned.
func (s *searcher[T]) best(ctx context.Context) (hits []Hit[T], next string, err error) {
	skip, err := strconv.Atoi(cmp.Or(s.Cursor, "0"))
	if err != nil || skip < 0 || skip > maxRowsRead {
		return nil, "", errCursor
	}
	words := distinctWords(s.Words, maxQueryWords)
	if len(words) == 0 {
		return nil, "", nil
	}
	scopes, err := inParallel(s.Scopes, func(scope string) (scopeSamples, error) { return s.sampleScope(ctx, scope, words) })
	if err != nil {
		return nil, "", err
	}
	weights := weigh(scopes, len(words))
	for block := range slices.Chunk(shortlist(scopes, weights), blockRows) {
		loaded, err := s.load(ctx, block)
		if err != nil {
			return nil, "", err
		}
		hits = append(hits, s.rank(loaded, words, weights)...)
		if len(hits)-skip > s.Limit {
			return hits[skip : skip+s.Limit], strconv.Itoa(skip + s.Limit), nil
		}
	}
	return hits[min(skip, len(hits)):], "", nil
}

func (s *searcher[T]) sampleScope(ctx context.Context, scope string, words []string) (scopeSamples, error) {
	var prefixes []string
	for _, word := range words {
		prefixes = append(prefixes, wordPrefix(scope, word))
	}
	if s.Tag != "" {
		prefixes = append(prefixes, tagPrefix(scope, s.Tag))
	}
	limit := min(maxPostings, postingBudget/len(prefixes))
	samples, err := inParallel(prefixes, func(prefix string) (sample, error) {
		list, err := s.postings(ctx, prefix, "", limit)
		return sample{postings: list, cut: len(list) == limit}, err
	})
	found := scopeSamples{words: samples[:len(words)]}
	if s.Tag != "" {
		found.tag = &samples[len(words)]
	}
	return found, err
}

// weigh returns the words' weights, which add up to 1. The number of rows is unknown,
// so rarity is judged against the commonest of the words.
func weigh(scopes []scopeSamples, words int) []float64 {
	holders := make([]int, words)
	for _, found := range scopes {
		for i, word := range found.words {
			holders[i] += len(word.postings)
		}
	}
	rows, total := 2*slices.Max(holders)+10, 0.0
	weights := make([]float64, words)
	for i, n := range holders {
		// A word that no row has tells none apart, and counts as the commonest.
		weights[i] = float64(lexical.Rarity(cmp.Or(n, rows/2), rows))
		total += weights[i]
	}
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

// shortlist returns the rows worth reading, by estimated score and then newest first.
func shortlist(scopes []scopeSamples, weights []float64) []posting {
	estimate := map[posting]float64{}
	for _, found := range scopes {
		samples := found.words
		if found.tag != nil {
			samples = append(slices.Clip(samples), *found.tag)
		}
		for _, sample := range samples {
			for _, p := range sample.postings {
				if _, known := estimate[p]; !known {
					estimate[p] = found.estimate(p, weights)
				}
			}
		}
	}
	type candidate struct {
		posting  posting
		estimate float64
	}
	candidates := make([]candidate, 0, len(estimate))
	for p, score := range estimate {
		if score > 0 {
			candidates = append(candidates, candidate{p, score})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.estimate != b.estimate {
			return cmp.Compare(b.estimate, a.estimate)
		}
		return cmp.Compare(b.posting, a.posting)
	})
	list := make([]posting, min(len(candidates), maxRowsRead))
	for i := range list {
		list[i] = candidates[i].posting
	}
	return list
}

// estimate guesses a row's score. It is zero only for a row that cannot match.
func (s scopeSamples) estimate(p posting, weights []float64) (score float64) {
	const unknownWord = 0.25 // the odds of having a common word whose sample ends too soon
	if s.tag != nil && !s.tag.endsBefore(p) && !s.tag.has(p) {
		return 0
	}
	for i, word := range s.words {
		if word.endsBefore(p) {
			score += unknownWord * weights[i]
		} else if word.has(p) {
			score += weights[i]
		}
	}
	return score
}

// rank scores rows by their own text, and drops those that have none of the words.
func (s *searcher[T]) rank(loaded []*Hit[T], words []string, weights []float64) (hits []Hit[T]) {
	const lengthPenalty = 0.1 // of two rows with the same words, the one with fewer other words wins
	limit := cmp.Or(s.index.Words, DefaultWords)
	for _, hit := range loaded {
		if hit == nil {
			continue
		}
		has := distinctWords(s.index.Doc(hit.Value).Text, limit)
		others := len(has)
		for i, word := range words {
			if slices.Contains(has, word) {
				hit.Score += weights[i]
				others--
			}
		}
		hit.Score *= 1 - lengthPenalty*float64(others)/float64(limit)
		if hit.Score > 0 {
			hits = append(hits, *hit)
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit[T]) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}
