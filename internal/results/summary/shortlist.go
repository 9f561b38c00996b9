package summary

import (
	"cmp"
	"slices"
)

const shortlistSize = 256

// A finding is an item with its score.
type finding struct {
	*item
	score float64
}

func bestFirst(a, b finding) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.ordinal, b.ordinal))
}

// A shortlist keeps the best items of a stream whose scores settle only at its
// end. When it is full it scores its items again, and drops the worse half.
type shortlist struct {
	size    int
	score   func(*item) float64
	refresh func() // brings score up to date

	held     []finding
	isPruned bool
	floor    float64
}

// admits reports whether an item that has this score for now is worth adding.
func (l *shortlist) admits(score float64) bool { return !l.isPruned || score > l.floor }

func (l *shortlist) add(it *item) {
	l.held = append(l.held, finding{item: it})
	if len(l.held) == 2*l.size {
		l.held = l.ranked()[:l.size]
		l.isPruned, l.floor = true, l.held[l.size-1].score
	}
}

// ranked returns the items as they score now, the best first.
func (l *shortlist) ranked() []finding {
	l.refresh()
	for i, f := range l.held {
		l.held[i].score = l.score(f.item)
	}
	slices.SortFunc(l.held, bestFirst)
	return l.held
}

// varied returns the first findings that score above least, best first. Each one
// taken moves back those that resemble it, so that one kind does not fill a page.
func varied(findings []finding, least float64, signatureOf func(*item) signature) []finding {
	const most = 60
	type candidate struct {
		finding
		signature signature
		own       float64 // its score before any was taken
	}
	var rest []candidate
	for _, f := range findings[:min(len(findings), 2*shortlistSize)] {
		if f.score > least {
			rest = append(rest, candidate{f, signatureOf(f.item), f.score})
		}
	}
	var taken []finding
	for len(taken) < most && len(rest) > 0 {
		top := slices.MinFunc(rest, func(a, b candidate) int { return bestFirst(a.finding, b.finding) })
		taken = append(taken, finding{top.item, top.own})
		for i := range rest {
			if similarity := top.signature.similarity(rest[i].signature); similarity > 0.5 {
				rest[i].score *= 1 - weights.resemblance*similarity*similarity
			}
		}
		rest = slices.DeleteFunc(rest, func(c candidate) bool { return c.item == top.item })
	}
	return taken
}
