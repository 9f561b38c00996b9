package summary

import (
	"slices"

	"contextweaver/internal/results/records"
)

const (
	maxColumns  = 2048 // in all sets; further ones have no statistics
	maxPatterns = 1 << 16
)

// A set holds the statistics of records that are alike.
type set struct {
	name, unit        string
	named             termSet
	isLead, isSampled bool
	isErrors          bool // by its name
	hasMessages       bool // its rows are the entries of a log or a conversation
	rows, bytes       int
	samples           []*item

	columns []*column
	byName  map[string]*column
	recent  []*column // of the row before, by position

	patterns map[uint64]*pattern
	shapes   spread
}

// A pattern counts the texts that differ only in numbers and ids.
type pattern struct {
	count, ordinal int
	example        []byte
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
	switch *count++; *count {
	case 1:
		s.singles++
	case 2:
		s.singles--
	}
}

// observeFields fills in the item's cells, and returns the terms in their values.
func (s *survey) observeFields(it *item) (matched termSet) {
	it.cells = slices.Grow(it.cells, len(it.Fields))[:len(it.Fields)]
	for i := range it.Fields {
		f, c := &it.Fields[i], &it.cells[i]
		col := s.columnAt(it.set, i, f.Name)
		if isEmpty(f.Value) {
			*c = cell{column: col, isEmpty: true}
			continue
		}
		it.named |= col.named
		col.observe(c, f.Value, s.words)
		if c.severity > fine || col.isMessage {
			s.words.read(f.Value, &it.text)
			it.text.severity = max(it.text.severity, c.severity)
		}
		matched |= c.terms
	}
	return matched
}

func (s *survey) observePattern(it *item) {
	switch it.Role {
	case records.Failure:
		it.text.severity = max(it.text.severity, loud)
	case records.Item:
		if it.set.isErrors {
			it.text.severity = max(it.text.severity, failed)
		}
	default:
		it.text.severity = fine
		return
	}
	if it.text.words == 0 && it.text.severity == fine {
		return
	}
	t, shape := it.set, it.text.shape+uint64(it.text.severity)
	if it.pattern = t.patterns[shape]; it.pattern == nil {
		// Failures have room of their own: they must not be lost among noise.
		if s.patterns >= maxPatterns && it.text.severity < failed || s.patterns >= 2*maxPatterns {
			return
		}
		if t.patterns == nil {
			t.patterns = map[uint64]*pattern{}
		}
		it.pattern = &pattern{ordinal: it.ordinal, example: it.Text}
		t.patterns[shape] = it.pattern
		s.patterns++
	}
	it.repeat = it.pattern.count
	t.shapes.add(&it.pattern.count)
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
		return &column{name: name, set: &set{}, isOpen: true}
	}
	if col == nil {
		col = newColumn(t, name, s.words.match([]byte(name)).terms)
		if t.byName == nil {
			t.byName = map[string]*column{}
		}
		t.byName[name], t.columns = col, append(t.columns, col)
		s.columns++
	}
	t.recent[position] = col
	return col
}
