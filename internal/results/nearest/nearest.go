// Package nearest finds the records of a payload that are near a question in
// meaning, whatever their words.
//
// Begin with [Find]. A sentence model is too slow for a whole payload, so the
// vectors of single words pick a shortlist, and the model reads only that. Every
// bound is a count, so the same input gives the same result on any machine.
package nearest

import (
	"cmp"
	"context"
	"slices"

	"contextweaver/internal/results/records"
	"contextweaver/internal/search/embedding"
)

const (
	// shortlistBytes is how much text the model reads, which decides the time.
	shortlistBytes = 5000
	maxShortlist   = 48
	// wordsWeight is what the vectors of words count for, beside the model's.
	wordsWeight = 0.3
	// A passage whose cosine to a better one is above alike loses up to
	// repeatPenalty, in standard deviations.
	alike         = 0.6
	repeatPenalty = 1

	maxMatches = 10
)

// A Match is a record, and the part of it that is near the question.
type Match struct {
	records.Record
	Ordinal int    // among the document's records, from 0
	Passage []byte // from Text, or from a field's value
}

// Find returns the records nearest to a question, the nearest first. They may
// still be far from it: a model cannot tell that nothing answers.
func Find(ctx context.Context, model embedding.WordModel, doc records.Document, question string) ([]Match, error) {
	s, err := newScorer(model, question)
	if err != nil || len(s.asked) == 0 {
		return nil, err
	}
	for p := range passages(doc) {
		if !s.add(p) || ctx.Err() != nil {
			break
		}
	}
	shortlist := s.shortlist(doc)
	texts, size := []string{question}, 0
	for _, c := range shortlist {
		size += len(c.text)
		if size > shortlistBytes {
			break
		}
		texts = append(texts, c.text)
	}
	if len(texts) == 1 {
		return nil, ctx.Err()
	}
	vectors, err := model.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	return rerank(shortlist[:len(texts)-1], vectors[0], vectors[1:]), nil
}

// A candidate is a passage of the shortlist.
type candidate struct {
	Match
	text           string // as the model reads it
	vector         []float32
	score, penalty float32
}

// shortlist reads the document again for the best passages, since the first pass
// keeps only their numbers.
func (s *scorer) shortlist(doc records.Document) []candidate {
	best := s.best(maxShortlist)
	candidates := make([]candidate, len(best))
	places := make(map[int]int, len(best))
	for i, b := range best {
		places[b.serial] = i
	}
	for p := range passages(doc) {
		if i, ok := places[p.serial]; ok {
			record := *p.record
			record.Fields = slices.Clone(record.Fields)
			candidates[i] = candidate{Match: Match{record, p.ordinal, s.nearestPart(p)}, text: p.plainText(), score: best[i].score}
			delete(places, p.serial)
		}
		if len(places) == 0 {
			break
		}
	}
	return candidates
}

// rerank blends the model's opinion with that of the words. Each match that is
// taken moves back those that resemble it, and takes its record's other passages out.
func rerank(candidates []candidate, question []float32, vectors [][]float32) (matches []Match) {
	byModel, byWords := make([]float32, len(candidates)), make([]float32, len(candidates))
	for i, c := range candidates {
		byModel[i], byWords[i] = embedding.Cosine(question, vectors[i]), c.score
	}
	modelScale, wordsScale := scaleOf(byModel, 0), scaleOf(byWords, 0)
	for i := range candidates {
		c := &candidates[i]
		c.vector = vectors[i]
		c.score = modelScale.z(byModel[i]) + wordsWeight*wordsScale.z(byWords[i])
	}
	for len(candidates) > 0 && len(matches) < maxMatches {
		best := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score-a.penalty, b.score-b.penalty) })
		matches = append(matches, best.Match)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.Ordinal == best.Ordinal })
		for i := range candidates {
			c := &candidates[i]
			c.penalty = max(c.penalty, repeatPenalty*(embedding.Cosine(best.vector, c.vector)-alike)/(1-alike))
		}
	}
	return matches
}
