package lexical

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"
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
		belowBar := hit.Score < bar.Score || bestFirst(hit, bar) > 0
		if belowBar {
			continue
		}
		if allow != nil && !allow(hit.Doc) {
			continue
		}
		hits = append(hits, hit)
		if len(hits) == cap(hits) {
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
