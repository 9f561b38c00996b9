package router

import (
	"unicode"

	"contextweaver/internal/search/lexical"
)

// A match is weak if its score by words is under a share of what the query demands: the
// sum of the weights of its words. A word that no tool has weighs as much as the rarest.
const (
	convincingShare = 0.75
	// maxDemand is in rarest words. The rest of a long query is mostly its arguments.
	maxDemand = 2
	// convincingMargin is how far a cosine must lie above the catalog's mean to lift the doubt.
	// Deviations will not do, since some tool stands out for any query. A model whose
	// cosines lie close together never gets there, and leaves the verdict to words.
	convincingMargin = 0.35
)

// rarest is the weight of a word that only one tool has.
func (r *Router) rarest() float32 { return lexical.Rarity(1, len(r.tools)) }

// demand returns what a term adds to the demand of a query, given its concept before any
// near spellings. Numbers, generic verbs and abbreviations that were spelt out add nothing.
func (r *Router) demand(c concept) float32 {
	switch {
	case isGenericVerb(c.term), unicode.IsDigit(rune(c.term[0])), vocabulary().longForms[c.term] != nil:
		return 0
	case len(c.forms) == 0:
		return r.rarest()
	}
	return c.rarity
}

// convincingScore is the score by words below which a match for a query is weak.
func (r *Router) convincingScore(q parsedQuery) float32 {
	return convincingShare * min(q.demand, maxDemand*r.rarest())
}
