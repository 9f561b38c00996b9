package summary

import (
	"cmp"
	"math"

	"contextweaver/internal/results/records"
)

const (
	maxColumns   = 2048    // in all sets; further ones have no statistics
	maxTemplates = 1 << 16 // likewise
	minRows      = 12      // among fewer, nothing is rare
)

// A set holds the statistics of records that are alike.
type set struct {
	name, unit, path string
	named            termSet // the query's terms in its name
	isApart          bool    // it is of one lead or heading, and is not counted
	isErrors         bool    // by its name
	hasMessages      bool    // its rows are the entries of a log or a conversation
	rows, bytes      int
	samples          []*item

	columns []*column
	byName  map[string]*column
	recent  []*column // of the row before, by position

	templates map[uint64]*template
	shapes    spread
}

// A template counts the texts that differ only in numbers and ids.
type template struct {
	count    int
	ordinal  int // of the first, which is the example
	example  []byte
	lastLine int
}

// A spread says how evenly occurrences fall on distinct values.
type spread struct {
	total, singles int
	squares        float64 // the sum of each value's count squared
}

// add notes one more occurrence of the value that count belongs to.
func (s *spread) add(count *int) {
	s.total++
	s.squares += float64(2**count + 1)
	*count++
	switch *count {
	case 1:
		s.singles++
	case 2:
		s.singles--
	}
}

// rarity compares a count, in bits, with that of the typical value, allowing
// for how common it is to be unique.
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

// routine returns the share of occurrences that are not unique.
func (s *spread) routine() float64 { return 1 - float64(s.singles)/float64(max(s.total, 1)) }

// label returns the column that best tells the set's records apart, or nil.
func (t *set) label() *column {
	const manyValues, asName, asTime = 30, 5, 2
	var best *column
	bestRank := 0
	for _, col := range t.columns {
		if col.isConstant() || col.filled*2 < t.rows {
			continue
		}
		rank := 3 * col.nameRank
		isVaried := col.isOverfull || col.tallies.len() > min(t.rows/2, manyValues)
		switch {
		case !isVaried:
			rank /= 4
		case col.isMostly(nameValue) && col.depth() == 0:
			rank = max(rank, asName)
		case col.isMostly(timeValue):
			rank = max(rank, asTime)
		case col == t.columns[0]:
			rank = max(rank, 1)
		}
		if rank > bestRank {
			best, bestRank = col, rank
		}
	}
	return best
}

func (s *survey) columnAt(t *set, position int, name string) *column {
	if position == len(t.recent) {
		t.recent = append(t.recent, nil)
	}
	if col := t.recent[position]; col != nil && col.name == name {
		return col
	}
	col := t.byName[name]
	if col == nil && s.columns >= maxColumns {
		return &column{name: name, set: &set{}, isOverfull: true}
	}
	if col == nil {
		col = newColumn(t, name, s.words.match([]byte(name)).terms)
		col.isAsked = col.named&s.query.telling&s.query.intent != 0
		if t.byName == nil {
			t.byName = map[string]*column{}
		}
		t.byName[name] = col
		t.columns = append(t.columns, col)
		s.columns++
	}
	t.recent[position] = col
	return col
}

// countTemplate links an item to the others of its shape.
func (s *survey) countTemplate(it *item) {
	hasText := it.text.words > 0 || it.severity > harmless
	if !hasText || (it.Role != records.Item && it.Role != records.Entry && it.Role != records.Alert) {
		return
	}
	t, shape := it.set, it.text.shape+uint64(it.severity)
	it.template = t.templates[shape]
	if it.template == nil {
		// Failures have room of their own: they must not be lost among noise.
		if s.templates >= 2*maxTemplates || (s.templates >= maxTemplates && it.severity < failure) {
			return
		}
		if t.templates == nil {
			t.templates = map[uint64]*template{}
		}
		it.template = &template{ordinal: it.ordinal, example: it.Text}
		t.templates[shape] = it.template
		s.templates++
	}
	it.repeat, it.template.lastLine = it.template.count, cmp.Or(it.InnerLine, it.Line)
	t.shapes.add(&it.template.count)
}
