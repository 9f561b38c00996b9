package search

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"
)

// The usual BM25 constants.
const (
	saturation   = 1.2  // k1: how soon repeats of a term stop counting
	lengthEffect = 0.75 // b: how much a long field dilutes its terms
)

// An Index ranks documents by field-weighted BM25. It is immutable, and safe
// for concurrent searches. A [Builder] makes one.
type Index struct {
	docs     int
	postings map[string][]posting
	tallies  sync.Pool // of *tally
}

// A posting holds how strongly one document has one term, whatever its rarity.
type posting struct {
	doc   int32
	score float32
}

// A Hit is a document that holds at least one term of a query.
type Hit struct {
	Doc   int // counted from 0, in the order of [Builder.Add]
	Score float64
}

// A Builder collects the documents of an [Index].
type Builder struct {
	weights  []float64
	analyzer Analyzer
	terms    map[string]*[]occurrence
	lengths  []int32 // in terms, of each field of each document
}

// An occurrence counts one term in one field of one document.
type occurrence struct {
	field int32 // a position in Builder.lengths
	count int32
}

// NewBuilder starts an index whose documents have one field for each weight.
// A term in a field of weight 2 counts like two in a field of weight 1.
func NewBuilder(weight float64, more ...float64) *Builder {
	return &Builder{weights: append([]float64{weight}, more...), terms: map[string]*[]occurrence{}}
}

// Add adds the next document, with its fields in the order of their weights.
// Missing fields are empty. It keeps no reference to the text.
func (b *Builder) Add(fields ...string) {
	first := len(b.lengths)
	b.lengths = append(b.lengths, make([]int32, len(b.weights))...)
	for i, text := range fields {
		for word := range wordsAndCompounds([]byte(text)) {
			if term := b.analyzer.Term(word); term != "" {
				b.count(term, int32(first+i))
			}
		}
	}
}

func (b *Builder) count(term string, field int32) {
	b.lengths[field]++
	list := b.terms[term]
	if list == nil {
		list = new([]occurrence)
		b.terms[term] = list
	}
	if n := len(*list); n > 0 && (*list)[n-1].field == field {
		(*list)[n-1].count++
		return
	}
	*list = append(*list, occurrence{field, 1})
}

// Build returns the index of the documents added so far.
func (b *Builder) Build() *Index {
	docs := len(b.lengths) / len(b.weights)
	index := &Index{docs: docs, postings: make(map[string][]posting, len(b.terms))}
	index.tallies.New = func() any { return &tally{scores: make([]float32, docs)} }
	worth := b.occurrenceWorth()
	for term, occurrences := range b.terms {
		postings := b.frequencies(*occurrences, worth)
		for i, p := range postings {
			postings[i].score = p.score * (saturation + 1) / (p.score + saturation)
		}
		index.postings[term] = postings
	}
	return index
}

// occurrenceWorth returns what one occurrence counts for in each field of each
// document: the field's weight, diluted by its length. Empty fields stay out of
// the mean length, or a field that few documents have would always seem long.
func (b *Builder) occurrenceWorth() []float32 {
	worth := make([]float32, len(b.lengths))
	for field, weight := range b.weights {
		var total, filled float64
		for i := field; i < len(worth); i += len(b.weights) {
			total += float64(b.lengths[i])
			filled += float64(min(b.lengths[i], 1))
		}
		for i := field; i < len(worth) && total > 0; i += len(b.weights) {
			worth[i] = float32(weight / (1 - lengthEffect + lengthEffect*float64(b.lengths[i])*filled/total))
		}
	}
	return worth
}

// frequencies sums a term's weighted occurrences for each document.
func (b *Builder) frequencies(occurrences []occurrence, worth []float32) []posting {
	postings := make([]posting, 0, len(occurrences))
	for _, o := range occurrences {
		doc := o.field / int32(len(b.weights))
		if len(postings) == 0 || postings[len(postings)-1].doc != doc {
			postings = append(postings, posting{doc: doc})
		}
		postings[len(postings)-1].score += float32(o.count) * worth[o.field]
	}
	return postings
}

// Search returns at most limit documents for the given [Terms], best first and
// ties in the order added. A repeated term counts once. If allow is not nil,
// only documents that it accepts are returned.
func (x *Index) Search(terms []string, limit int, allow func(doc int) bool) []Hit {
	if limit <= 0 {
		return nil
	}
	terms = slices.Clone(terms)
	slices.Sort(terms)
	t := x.tallies.Get().(*tally)
	for _, term := range slices.Compact(terms) {
		t.add(x.postings[term], Rarity(x.Holders(term), x.docs))
	}
	hits := t.drain(limit, allow)
	x.tallies.Put(t)
	return hits
}

// Rarity is the BM25 weight of a term that holders of docs documents have.
func Rarity(holders, docs int) float32 {
	return float32(math.Log(1 + (float64(docs-holders)+0.5)/(float64(holders)+0.5)))
}

// Holders returns the number of documents that have a term.
func (x *Index) Holders(term string) int { return len(x.postings[term]) }

// Strengths yields the documents that have a term, each with its BM25 score
// before [Rarity], for callers that weigh terms themselves.
func (x *Index) Strengths(term string) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for _, p := range x.postings[term] {
			if !yield(int(p.doc), p.score) {
				return
			}
		}
	}
}

// Vocabulary yields every term of the index, in no fixed order.
func (x *Index) Vocabulary() iter.Seq[string] { return maps.Keys(x.postings) }

// A tally adds up the scores of one search.
type tally struct {
	scores  []float32 // by document
	touched []int32   // the documents whose score is not zero
}

func (t *tally) add(postings []posting, rarity float32) {
	for _, p := range postings {
		if t.scores[p.doc] == 0 && p.score > 0 {
			t.touched = append(t.touched, p.doc)
		}
		t.scores[p.doc] += rarity * p.score
	}
}

// drain returns the best hits and leaves the tally empty. Candidates pile up to
// twice the limit before the worse half is dropped, which raises the bar that
// most documents then fail with one comparison.
func (t *tally) drain(limit int, allow func(doc int) bool) []Hit {
	limit = min(limit, len(t.touched))
	hits := make([]Hit, 0, 2*limit)
	var bar Hit
	for _, doc := range t.touched {
		hit := Hit{int(doc), float64(t.scores[doc])}
		t.scores[doc] = 0
		if hit.Score < bar.Score || bestFirst(hit, bar) > 0 || allow != nil && !allow(hit.Doc) {
			continue
		}
		if hits = append(hits, hit); len(hits) == cap(hits) {
			slices.SortFunc(hits, bestFirst)
			hits, bar = hits[:limit], hits[limit-1]
		}
	}
	t.touched = t.touched[:0]
	slices.SortFunc(hits, bestFirst)
	return hits[:min(limit, len(hits))]
}

func bestFirst(a, b Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Doc, b.Doc))
}
