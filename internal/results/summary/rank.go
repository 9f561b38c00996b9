package summary

import (
	"math"
	"slices"

	"contextweaver/internal/results/records"
)

// count notes the terms of one more record.
func (q *query) count(values, names termSet) {
	q.records++
	for i := range values.all() {
		q.terms[i].inValues++
	}
	for i := range names.all() {
		q.terms[i].inNames++
	}
}

// reweigh gives each term its inverse document frequency, from the records so far.
func (q *query) reweigh() {
	rarity := func(n int) float64 { return math.Log2(float64(q.records+1) / (float64(n) + 0.5)) }
	q.ids = 0
	for i := range slices.Backward(q.terms) {
		t := &q.terms[i]
		isRare := t.inValues > 0 && t.inValues*minRows <= q.records
		if isRare && (q.phrases&q.intent)>>i&1 != 0 && hasDigit(t.asked) {
			q.ids |= 1 << i
		}
		t.weight, t.nameWeight = t.boost*rarity(t.inValues), t.boost*rarity(t.inNames)
		if t.inNames*2 > q.records {
			t.weight /= 2 // It more likely asks for that field than for this word.
		}
		// A word also earns the weight of its similar term, which comes later in the list.
		for j := range t.similar.all() {
			t.weight = max(t.weight-q.terms[j].weight, 0)
			t.nameWeight = max(t.nameWeight-q.terms[j].nameWeight, 0)
		}
	}
}

func (q *query) weight(held termSet) float64 {
	total := 0.0
	for i := range held.all() {
		total += q.terms[i].weight
	}
	return total
}

// rank scores an item as an answer. Each term counts once, where it fits best,
// and for little if it is among those that another item has answered.
func (q *query) rank(it *item, answered termSet) float64 {
	var fits [maxTerms]float32
	note := func(terms termSet, fit float64) {
		for i := range terms.all() {
			fits[i] = max(fits[i], float32(fit))
		}
	}
	note(it.inherited, weights.inParent)
	note(it.echoed, weights.inPrevious)
	if it.context.terms|it.text.terms != 0 {
		note(it.context.terms, weights.inContext*it.context.fit())
		note(it.text.terms, it.text.fit())
	}
	score := 0.0
	isOfAnother := q.ids != 0 && (it.own|it.inherited)&q.ids == 0
	for i := range it.cells {
		c := &it.cells[i]
		switch {
		case c.terms != 0 && c.column.nameRank > 3:
			note(c.terms, c.fit()*weights.inTitle)
		case c.terms != 0:
			note(c.terms, c.fit())
		}
		// Who asks about revenue wants the row where revenue is odd, unless they say whose.
		if c.column.isAsked && answered == 0 && !isOfAnother {
			score = max(score, weights.askedColumn*c.oddness())
		}
	}
	for i := range (it.own | it.named | it.inherited | it.echoed).all() {
		t := &q.terms[i]
		worth := max(t.weight*float64(fits[i]), t.nameWeight*float64(it.named>>i&1))
		if answered>>i&1 != 0 {
			worth *= weights.answered
		}
		score += worth
	}
	if q.wants.quantity && it.Role == records.Passage && it.text.hasQuantity {
		score *= weights.hasQuantity
	}
	return score
}
