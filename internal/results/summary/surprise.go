package summary

import "math"

// mostSurprise bounds, in bits, what one value can add.
const mostSurprise = 12

// surprise scores how much a row would catch the eye of someone skimming.
func (it *item) surprise() float64 {
	var most, sum float64
	for i := range it.cells {
		if odd := it.cells[i].oddness(); odd > 0 {
			if it.cells[i].column.isAsked {
				odd *= weights.askedColumn
			}
			most = max(most, odd)
			sum += odd
		}
	}
	// Oddities that coincide tell more than one, but a wide row has many by chance.
	score := most + min((sum-most)/2, most)
	if it.template == nil {
		return score
	}
	if it.repeat == 0 {
		score += it.set.shapes.rarity(it.template.count)
	}
	// Rows that fail alike are still different things, so each counts, if for less.
	return score + weights.alarm[it.severity]/float64(1+it.repeat)
}

// oddness scores a value against the rest of its column.
func (c *cell) oddness() float64 {
	col := c.column
	if c.isEmpty || col.set.rows < minRows {
		return 0
	}
	var odd float64
	if col.filled*minRows <= col.set.rows {
		odd = math.Log2(float64(col.set.rows)/float64(col.filled)) / 2
	}
	if c.tally != nil && !col.isOverfull && c.kind != timeValue {
		odd = max(odd, col.spread.rarity(c.tally.count))
	}
	if c.kind == numberValue && col.series.dimensions.isOrdered() {
		odd = max(odd, col.series.outlier(c.value))
	}
	if c.isTurn() {
		odd = max(odd, math.Log2(float64(col.filled)/float64(col.changes)/2))
	}
	return odd
}

// isTurn reports whether a column that hardly ever changes takes a new value
// here, rather than returning to its usual one.
func (c *cell) isTurn() bool {
	const maxTurns = 3
	col := c.column
	if c.above == nil || c.tally == nil || c.kind == timeValue {
		return false
	}
	isSteady := col.changes <= maxTurns && col.filled >= minRows*col.changes
	return isSteady && (col.changes == 1 || c.tally.count*2 < col.filled)
}

// outlier scores a number that is far from the mean, or that is an extreme with
// a wide gap to the next.
func (s *series) outlier(x float64) float64 {
	const (
		deviations = 4
		wideGap    = 0.12 // of the range of the others
		usualGaps  = 8    // and that many times the mean gap
	)
	square := (x - s.mean) * (x - s.mean) * float64(s.count)
	isFar := square > deviations*deviations*s.variance && s.variance > 0
	isEnd := x == s.low.number || x == s.high.number
	if s.count < minRows || (!isFar && !isEnd) {
		return 0
	}
	var score float64
	if isFar {
		score = math.Log2(square/s.variance) / 2
	}
	gap, others := max(s.low.runnerUp-x, x-s.high.runnerUp), s.high.runnerUp-s.low.runnerUp
	if others > 0 && gap > others*wideGap && gap*float64(s.count) > usualGaps*others {
		score = max(score, 1) + math.Log2(2+gap/others)
	}
	if math.IsNaN(score) { // Numbers near the limit of a float overflow.
		return 0
	}
	return min(score, mostSurprise)
}

// reasonsOf returns what an item is surprising for.
func (s *survey) reasonsOf(it *item) signature {
	reasons, _ := s.words.signatureOf(it.Text)
	if it.template != nil {
		reasons.add(it.text.shape)
	}
	for i := range it.cells {
		c := &it.cells[i]
		if c.oddness() == 0 {
			continue
		}
		reasons.add(hashOf([]byte(c.column.name)))
		if c.tally != nil && c.kind != numberValue {
			reasons.add(hashOf(c.tally.field.Value))
		}
	}
	return reasons
}
