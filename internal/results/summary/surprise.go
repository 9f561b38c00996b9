package summary

import (
	"math"

	"contextweaver/internal/results/records"
)

// Surprise is measured in something like bits.
const (
	leastSurprise = 1.5 // worth showing
	greatSurprise = 5   // worth showing before the description
	minRows       = 12  // among fewer, nothing is rare
)

// surprise scores how much an item would catch the eye of someone skimming.
func (it *item) surprise() float64 {
	if it.Role != records.Item && it.Role != records.Failure {
		return 0
	}
	var most, sum float64
	for i := range it.cells {
		if odd := it.cells[i].oddness(); odd > 0 {
			most, sum = max(most, odd), sum+odd
		}
	}
	// Oddities that coincide tell more than one, but a wide row has many by chance.
	return most + min((sum-most)/2, most) + it.novelty() + it.alarm()
}

// alarm scores failures: each distinct one once, and rare before frequent.
func (it *item) alarm() float64 {
	const repeatedRows = 8 // unlike entries, rows that fail alike are different things
	if it.text.severity == fine || it.pattern == nil || it.repeat > 0 && it.Text != nil || it.repeat > repeatedRows {
		return 0
	}
	score := [...]float64{doubtful: 4, failed: 10, loud: 16, fatal: 20}[it.text.severity]
	return score / (1 + 0.05*math.Log2(float64(it.pattern.count))) / float64(1+it.repeat)
}

// novelty scores the first text of a rare pattern, and its rare words.
func (it *item) novelty() float64 {
	shapes := &it.set.shapes
	if it.pattern == nil || it.repeat > 0 || it.pattern.count*minRows > it.set.rows {
		return 0
	}
	score := shapes.rarity(it.pattern.count) / 2
	// Where most texts are unique, new words are no news.
	routine := 1 - float64(shapes.singles)/float64(it.set.rows)
	for _, w := range it.text.fresh {
		if w != nil && w.count <= 2*it.pattern.count+1 {
			score += routine
		}
	}
	if it.explains {
		score += 6 * routine
	}
	return score
}

// rarity compares a count with that of the typical value, allowing for how
// common it is to be unique.
func (s *spread) rarity(count int) float64 {
	if count*minRows > s.total {
		return 0
	}
	ratio := s.squares / float64(s.total) / float64(count) / float64(max(s.singles, 1))
	if ratio < 2 {
		return 0
	}
	return math.Log2(ratio)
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
	if c.tally != nil && !col.isOpen && col.times == 0 {
		odd = max(odd, col.values.rarity(c.tally.count))
	}
	if c.kind == numberValue {
		odd = max(odd, col.numbers.outlier(c.number))
	}
	if c.isTurn() {
		odd = max(odd, math.Log2(float64(col.filled)/float64(col.changes))*0.7)
	}
	return odd
}

// isTurn reports whether a column that hardly ever changes takes a new value
// here, rather than returning to its usual one.
func (c *cell) isTurn() bool {
	const maxTurns = 3
	col := c.column
	return c.was != nil && col.changes <= maxTurns && col.filled >= minRows*col.changes && col.times == 0 &&
		c.tally != nil && (col.changes == 1 || c.tally.count*2 < col.filled)
}

// outlier scores a number that is far from the mean, or that is an extreme with
// a wide gap to the next.
func (n *numbers) outlier(x float64) float64 {
	const deviations, wideGap = 4, 0.12
	square := (x - n.mean) * (x - n.mean) * float64(n.count)
	isFar := square > deviations*deviations*n.variance && n.variance > 0
	if n.count < minRows || !isFar && x != n.low[0] && x != n.high[0] {
		return 0
	}
	var score, gap float64
	if isFar {
		score = math.Log2(square/n.variance) / 2
	}
	switch x {
	case n.low[0]:
		gap = n.low[1] - x
	case n.high[0]:
		gap = x - n.high[1]
	}
	if rest := n.high[1] - n.low[1]; rest > 0 && gap > rest*wideGap && gap*float64(n.count) > 8*rest {
		score = max(score, 1) + math.Log2(2+gap/rest)
	}
	if math.IsNaN(score) { // Numbers near the limit of a float overflow.
		return 0
	}
	return min(score, 12)
}

// oddGist is what an item is surprising for, so that one reason does not fill
// the page.
func (it *item) oddGist() signature {
	gist := it.text.gist
	for i := range it.cells {
		if c := &it.cells[i]; c.oddness() > 0 {
			gist.add(hashOf([]byte(c.column.name)))
			if c.tally != nil && c.kind != numberValue {
				gist.add(hashOf(c.tally.value))
			}
		}
	}
	return gist
}

// textGist is what an entry says. Rows have none: each is a different thing.
func (it *item) textGist() signature {
	if it.Text == nil {
		return signature{}
	}
	return it.text.gist
}
