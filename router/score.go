package router

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	// learnedWeight is what a word of an earlier query counts for, beside a tool's own.
	learnedWeight = 0.5
	// similarityWeight is what one standard deviation of similarity adds, in words
	// that only one tool has. So meaning decides where few words match.
	similarityWeight = 0.5
	// outlierShare applies when no tool matches by words. Among n unrelated tools, the nearest
	// lies about sqrt(2 ln n) deviations above the mean. A match must reach this share of that.
	outlierShare = 0.8
)

// A scratch is the working space of one search. Its slices are by tool.
type scratch struct {
	scores   []float32
	evidence []float32 // the score by words, by which a match is judged
	best     []float32 // for the concept in hand; zero between concepts
}

func newScratch(tools int) *scratch {
	return &scratch{scores: make([]float32, tools), evidence: make([]float32, tools), best: make([]float32, tools)}
}

// score fills s.scores with each tool's score by words.
func (r *Router) score(s *scratch, concepts []concept) {
	clear(s.scores)
	for _, c := range concepts {
		for _, f := range c.forms {
			for doc, strength := range r.index.Strengths(f.term) {
				if gain := f.weight*strength - s.best[doc]; gain > 0 {
					s.scores[doc] += gain
					s.best[doc] += gain
				}
			}
		}
		clear(s.best)
	}
	r.addLearned(s.scores, concepts, learnedWeight)
}

// addLearned adds the score by the words of earlier queries.
func (r *Router) addLearned(scores []float32, concepts []concept, weight float32) {
	for _, c := range concepts {
		if r.learned.holders(c.term) > 0 { // then the first form is the term itself
			for i, strength := range r.learned.index.Strengths(c.term) {
				scores[r.learned.docs[i]] += weight * c.forms[0].weight * strength
			}
		}
	}
}

// blend adds similarity to scores, and returns its mean. It is measured in standard
// deviations from that mean, because each model has its own range of cosines.
func (r *Router) blend(scores, similarity []float32) (mean float64) {
	count, mean, deviation := spread(similarity)
	if deviation < 1e-6 {
		return mean
	}
	weight, bar := similarityWeight*r.rarest(), 0.0
	if slices.Max(scores) == 0 {
		bar = outlierShare * math.Sqrt(2*math.Log(count))
	}
	for doc, cosine := range similarity {
		z := (float64(cosine) - mean) / deviation
		if isCosine(cosine) && z > bar {
			scores[doc] += weight * float32(z)
		}
	}
	return mean
}

// isCosine is false for NaN and infinities.
func isCosine(x float32) bool { return -math.MaxFloat32 <= x && x <= math.MaxFloat32 }

func spread(similarity []float32) (count, mean, deviation float64) {
	var sum, squares float64
	for _, cosine := range similarity {
		if isCosine(cosine) {
			x := float64(cosine)
			count++
			sum += x
			squares += x * x
		}
	}
	if count == 0 {
		return 0, 0, 0
	}
	mean = sum / count
	return count, mean, math.Sqrt(max(0, squares/count-mean*mean))
}

// namedBy returns the tools whose id or name the query spells out. Within
// a longer query a plain word, such as "search", is not taken for a name.
func (r *Router) namedBy(query string) []int {
	words := strings.FieldsFunc(strings.ToLower(query), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune("\"'`,;()?!", c)
	})
	var named []int
	for _, word := range slices.Compact(words[:min(len(words), maxTerms)]) {
		word = strings.TrimRight(word, ".:")
		mayBeName := len(words) == 1 || strings.ContainsAny(word, "._-")
		if mayBeName {
			named = append(named, r.named[word]...)
		}
	}
	return named
}

// boost puts some tools before all others.
func boost(scores []float32, docs []int) {
	if len(docs) == 0 {
		return
	}
	lead := slices.Max(scores) + 1
	for _, doc := range docs {
		scores[doc] += lead
	}
}

// best returns up to limit allowed tools with a score above zero, best first.
// Candidates pile up to twice the limit before the worse half is dropped.
func (r *Router) best(scores []float32, limit int, opts Options) []int {
	limit = min(limit, len(scores))
	order := r.bestFirst(scores)
	docs := make([]int, 0, 2*limit)
	bar, last := float32(math.SmallestNonzeroFloat32), -1 // the worst that was kept
	for doc, score := range scores {
		belowBar := score < bar || (last >= 0 && order(doc, last) > 0)
		if belowBar {
			continue
		}
		if opts.Allow != nil && !opts.Allow(r.tools[doc]) {
			continue
		}
		docs = append(docs, doc)
		if len(docs) == cap(docs) {
			slices.SortFunc(docs, order)
			docs, last = docs[:limit], docs[limit-1]
			bar = scores[last]
		}
	}
	slices.SortFunc(docs, order)
	return docs[:min(limit, len(docs))]
}

func (r *Router) bestFirst(scores []float32) func(a, b int) int {
	return func(a, b int) int {
		if order := cmp.Compare(scores[b], scores[a]); order != 0 {
			return order
		}
		return strings.Compare(r.tools[a].ID, r.tools[b].ID)
	}
}

// choose returns the best tools. The reserved ones take the places of the last,
// but never of the first. They are reserved only among the first five, so
// that a higher limit only adds matches.
func (r *Router) choose(scores []float32, reserved []int, opts Options) []int {
	ranked := r.best(scores, max(opts.Limit, defaultLimit), opts)
	if len(ranked) == 0 {
		return nil
	}
	var docs []int
	for _, doc := range slices.Concat(ranked[:1], reserved, ranked[1:]) {
		alreadyPlaced := slices.Contains(docs[:min(len(docs), 1+len(reserved))], doc)
		if scores[doc] > 0 && !alreadyPlaced {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs[:min(len(docs), defaultLimit)], r.bestFirst(scores))
	return docs[:min(len(docs), opts.Limit)]
}
