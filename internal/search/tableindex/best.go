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
	tags  []sample // none if the query has none, or if they are not worth reading
}

// best ranks rows by the query's words. Its cursor counts the hits already returned.
func (s *searcher[T]) best(ctx context.Context) (hits []Hit[T], next string, err error) {
	skip, err := strconv.Atoi(cmp.Or(s.Cursor, "0"))
	if err != nil || skip < 0 || skip > maxRowsRead+s.Latest {
		return nil, "", errCursor
	}
	words := distinctWords(s.Words, maxQueryWords)
	if len(words) == 0 && s.Meaning == nil {
		return nil, "", nil
	}
	scopes, err := inParallel(s.Scopes, func(scope string) (scopeSamples, error) { return s.sampleScope(ctx, scope, words) })
	if err != nil {
		return nil, "", err
	}
	weights := weigh(scopes, len(words))
	if s.Meaning != nil {
		hits, err = s.closest(ctx, shortlist(scopes, weights), words, weights)
		hits, next = s.page(hits, skip)
		return hits, next, err
	}
	for block := range slices.Chunk(shortlist(scopes, weights), blockRows) {
		loaded, err := s.load(ctx, block)
		if err != nil {
			return nil, "", err
		}
		hits = append(hits, s.rank(loaded, words, weights)...)
		if len(hits)-skip > s.Limit {
			break
		}
	}
	hits, next = s.page(hits, skip)
	return hits, next, nil
}

// page returns the hits after the first skip, and the cursor of any that it has no room for.
func (s *searcher[T]) page(hits []Hit[T], skip int) (_ []Hit[T], next string) {
	if end := skip + s.Limit; len(hits) > end {
		return hits[skip:end], strconv.Itoa(end)
	}
	return hits[min(skip, len(hits)):], ""
}

func (s *searcher[T]) sampleScope(ctx context.Context, scope string, words []string) (scopeSamples, error) {
	var prefixes []string
	for _, word := range words {
		prefixes = append(prefixes, wordPrefix(scope, word))
	}
	limit := min(maxPostings, postingBudget/max(len(words), 1))
	read := func(prefix string) (sample, error) {
		list, err := s.postings(ctx, prefix, "", limit)
		return sample{postings: list, cut: len(list) == limit}, err
	}
	samples, err := inParallel(prefixes, read)
	found := scopeSamples{words: samples}
	// A few rows are quicker to read than the postings of their tags.
	isCommon := func(word sample) bool { return len(word.postings) > blockRows }
	if err == nil && len(s.Tags) > 0 && slices.ContainsFunc(samples, isCommon) {
		found.tags, err = inParallel(s.tagPrefixes(scope), read)
	}
	return found, err
}

// weigh returns the words' weights, which add up to 1. The number of rows is unknown,
// so rarity is judged against the commonest of the words.
func weigh(scopes []scopeSamples, words int) []float64 {
	if words == 0 {
		return nil
	}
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
		for _, sample := range slices.Concat(found.words, found.tags) {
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
	mayHave := func(tag sample) bool { return tag.endsBefore(p) || tag.has(p) }
	if len(s.tags) > 0 && !slices.ContainsFunc(s.tags, mayHave) {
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
	for _, hit := range loaded {
		if hit != nil {
			hit.Score = s.score(s.index.Doc(hit.Value), words, weights)
			hits = append(hits, *hit)
		}
	}
	return bestFirst(hits)
}

func (s *searcher[T]) score(doc Doc, words []string, weights []float64) (score float64) {
	const lengthPenalty = 0.1 // of two rows with the same words, the one with fewer other words wins
	limit := cmp.Or(s.index.Words, DefaultWords)
	has := distinctWords(doc.Text, limit)
	others := len(has)
	for i, word := range words {
		if slices.Contains(has, word) {
			score += weights[i]
			others--
		}
	}
	return score * (1 - lengthPenalty*float64(others)/float64(limit))
}

// bestFirst sorts hits, and drops those without a score.
func bestFirst[T any](hits []Hit[T]) []Hit[T] {
	hits = slices.DeleteFunc(hits, func(hit Hit[T]) bool { return hit.Score <= 0 })
	slices.SortStableFunc(hits, func(a, b Hit[T]) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}
