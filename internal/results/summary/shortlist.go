package summary

import (
	"cmp"
	"slices"
)

const (
	shortlistSize = 256
	maxFindings   = 60
)

// A finding is an item with its score.
type finding struct {
	*item
	score float64
}

// A shortlist keeps the best items of a stream whose scores settle only at its
// end. When it is full it scores its items again, and drops the worse half.
type shortlist struct {
	score   func(*item) float64
	refresh func() // brings score up to date

	held   []finding
	pruned bool
	floor  float64
}

// offer considers the current item of a trail, which has this score for now.
func (l *shortlist) offer(t *trail, score float64) {
	if !l.pruned || score > l.floor {
		l.add(t.hold())
	}
}

func (l *shortlist) add(it *item) {
	l.held = append(l.held, finding{item: it})
	if len(l.held) == 2*shortlistSize {
		l.rescore()
		l.held = l.held[:shortlistSize]
		l.pruned, l.floor = true, l.held[shortlistSize-1].score
	}
}

func (l *shortlist) rescore() {
	l.refresh()
	for i, f := range l.held {
		l.held[i].score = l.score(f.item)
	}
	slices.SortFunc(l.held, bestFirst)
}

func bestFirst(a, b finding) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.ordinal, b.ordinal))
}

// best returns the findings that score above least, best first. Each one taken
// lowers the score of those that resemble it, so that the list has variety.
func (l *shortlist) best(least float64, limit int, gist func(*item) signature) []finding {
	l.rescore()
	rest := slices.Clone(l.held)
	gists := make(map[*item]signature, len(rest))
	for _, f := range rest {
		gists[f.item] = gist(f.item)
	}
	var best []finding
	for len(best) < limit && len(rest) > 0 {
		top := slices.MinFunc(rest, bestFirst)
		if top.score <= least {
			break
		}
		best = append(best, top)
		rest = slices.DeleteFunc(rest, func(f finding) bool { return f.item == top.item })
		for i, f := range rest {
			if like := gists[top.item].likeness(gists[f.item]); like > 0.5 {
				rest[i].score *= 1 - 0.4*like*like
			}
		}
	}
	return best
}
