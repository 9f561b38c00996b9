package summary

import (
	"math"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// wants is what the form of a question says about its answer.
type wants struct{ quantity, highest, lowest bool }

func wantsOf(chunks []string) (w wants) {
	for i, chunk := range chunks {
		switch strings.ToLower(chunk) {
		case "many", "much", "long", "big", "large", "often", "old":
			w.quantity = w.quantity || i > 0 && strings.EqualFold(chunks[i-1], "how")
		case "limit", "size", "port", "timeout":
			w.quantity = true
		case "maximum", "max":
			w.quantity, w.highest = true, true
		case "minimum", "min":
			w.quantity, w.lowest = true, true
		case "most", "highest", "largest", "biggest", "longest", "slowest", "greatest", "top", "peak", "latest", "newest":
			w.highest = true
		case "least", "lowest", "smallest", "shortest", "fastest", "fewest", "cheapest", "earliest", "oldest":
			w.lowest = true
		}
	}
	return w
}

func (w wants) extreme() bool { return w.highest || w.lowest }

// isExtreme reports whether a cell is at the end of its column that is wanted.
func (w wants) isExtreme(c *cell, value []byte) bool {
	col := c.column
	switch {
	case col.changes == 0:
		return false
	case c.kind == numberValue:
		return w.highest && c.number == col.numbers.high[0] || w.lowest && c.number == col.numbers.low[0]
	}
	return col.times > 0 && (w.highest && string(value) == string(col.latest) || w.lowest && string(value) == string(col.earliest))
}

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

func (q *query) reweigh() {
	rarity := func(n int) float64 { return math.Log2(float64(q.records+1) / (float64(n) + 0.5)) }
	for i := range slices.Backward(q.terms) {
		t := &q.terms[i]
		t.weight, t.nameWeight = t.boost*rarity(t.inValues), t.boost*rarity(t.inNames)
		if t.inNames*2 > q.records {
			t.weight *= 0.5 // It more likely asks for that field than for this word.
		}
		// A word also earns the weight of its likes, which come later in the list.
		for j := range t.loose.all() {
			t.weight, t.nameWeight = max(t.weight-q.terms[j].weight, 0), max(t.nameWeight-q.terms[j].nameWeight, 0)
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

// rank scores an item as an answer. Each term counts once, where it fits best.
// Surprise breaks ties, and counts for much in a column that the query names:
// who asks about revenue wants the row where revenue is odd.
func (q *query) rank(it *item, surprise float64) float64 {
	var fits [maxTerms]float32
	held := it.named
	note := func(terms termSet, fit float32) {
		held |= terms
		for i := range terms.all() {
			if fit > fits[i] {
				fits[i] = fit
			}
		}
	}
	note(it.inherited, 0.7)
	note(it.echoed, 0.35)
	if it.context.terms|it.text.terms != 0 {
		note(it.context.terms, 0.9*it.context.fit())
		note(it.text.terms, it.text.fit())
	}
	share, extreme := 0.05, 0.0
	for i := range it.cells {
		c := &it.cells[i]
		if c.terms != 0 {
			fit := c.fit()
			if c.column.isTitle {
				fit *= 1.15
			}
			note(c.terms, fit)
		}
		if c.column.named&q.intent&^q.loose != 0 && c.oddness() > 0 {
			share = 0.7
		}
		if q.wants.extreme() && q.wants.isExtreme(c, it.Fields[i].Value) {
			if extreme = max(extreme, 1); c.column.named&q.intent != 0 {
				extreme = 1 + math.Log2(float64(c.column.filled))
			}
		}
	}
	score := extreme + share*min(surprise, 12)
	for i := range held.all() {
		t := &q.terms[i]
		score += max(t.weight*float64(fits[i]), t.nameWeight*float64(it.named>>i&1))
	}
	if q.wants.quantity && it.Role == records.Passage && it.text.hasNumber {
		score *= 1.25
	}
	return score
}
