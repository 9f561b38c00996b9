package prompt

import (
	"cmp"
	"math"
	"slices"

	"contextweaver/internal/search/lexical"
)

// Relevance runs from 0 to 1, for the best match. An entry's score adds these to it.
const (
	weakMatch    = 0.2 // below this, shared words are taken for chance
	byTurn       = 0.5 // for a call that is known only by the turn that led to it
	currentBonus = 1
	pinnedBonus  = 10
	recencyGain  = 0.5 // how much more the newest entry counts than the oldest
)

// rank returns the relevant entries, best first.
func rank(entries []*entry, query string) []*entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.reason == Invalid })
	var question, current *entry
	for _, e := range entries {
		if e.Kind == User {
			question = e
		}
	}
	if query == "" && question != nil {
		query, current = question.Text, question
	}
	match(entries, query, question, current)
	followTurns(entries, current)

	var ranked []*entry
	for _, e := range entries {
		e.score = e.relevance(query, current)
		if e == question {
			e.score = math.Inf(1)
		}
		if e.score > 0 {
			e.score *= 1 + recencyGain*float64(e.root().index)/float64(entries[len(entries)-1].index+1)
			ranked = append(ranked, e)
		}
	}
	slices.SortFunc(ranked, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.index-a.index)
	})
	return ranked
}

// match scores each entry's words against the query.
func match(entries []*entry, query string, question, current *entry) {
	index := lexical.NewBuilder(1)
	for _, e := range entries {
		index.Add(e.Text)
	}
	hits := index.Build().Search(lexical.Terms(query), len(entries), func(i int) bool { return entries[i] != question })
	if len(hits) == 0 {
		return
	}
	// User turns and the calls made for the question echo its words. As the baseline they would
	// make every older result look weak.
	baseline := max(0, slices.IndexFunc(hits, func(hit lexical.Hit) bool {
		e := entries[hit.Doc]
		return e.Kind != User && !e.madeFor(current)
	}))
	for _, hit := range hits {
		share := hit.Score / hits[baseline].Score
		if share >= weakMatch {
			e := entries[hit.Doc]
			e.match = min(share, 1)
			e.root().best = max(e.root().best, e.match)
		}
	}
}

// followTurns finds the calls that bear on the question without sharing a word with it: those of
// a matching turn in which no call matches and, for a question like "and why?" that matches
// nothing earlier, those of the turn before.
func followTurns(entries []*entry, current *entry) {
	answered, matched := map[*entry]bool{}, false
	for _, e := range entries {
		if e.best > 0 && !e.madeFor(current) {
			matched = true
			answered[e.turn] = answered[e.turn] || e.Kind == ToolCall
		}
	}
	if !matched && current != nil && current.turn != nil {
		current.turn.best = byTurn
	}
	for _, e := range entries {
		if e.Kind == ToolCall && e.turn != nil && !answered[e.turn] {
			e.best = max(e.best, byTurn*e.turn.best)
		}
	}
}

// relevance is shared by a call, its result and its facts, but a fact that matches comes first
// and one that does not comes last.
func (e *entry) relevance(query string, current *entry) float64 {
	score := e.root().best
	if e.Kind == Fact && e.parent != nil {
		score = score/2 + e.match
	}
	if query == "" || e.madeFor(current) {
		score += currentBonus
	}
	if e.Pinned {
		score += pinnedBonus
	}
	return score
}

// madeFor reports whether e is, or came from, a call made in the given turn, or is a fact noted in it.
func (e *entry) madeFor(turn *entry) bool {
	root := e.root()
	return turn != nil && root.turn == turn && (root.Kind == ToolCall || root.Kind == Fact)
}
