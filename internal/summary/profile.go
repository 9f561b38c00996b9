package summary

import (
	"bytes"
	"strings"

	"contextweaver/internal/records"
)

const (
	maxColumns  = 2048 // in all sets; further ones have no statistics
	maxTallies  = 128  // a column with more values has no rare ones
	maxPatterns = 1 << 16
	maxCategory = 80 // bytes; a longer value is not tallied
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

// A column holds the statistics of one field of a set.
type column struct {
	name  string
	set   *set
	named termSet

	isTitle, isMessage, isError, isStatus, isCPU bool // by its name

	filled, links, wordy int // how many values are not empty, URLs, or read like names
	tallies              map[string]*tally
	isOpen               bool // it has too many values to tally
	values               spread

	last      []byte
	lastTally *tally
	changes   int

	numbers          numbers
	times            int
	earliest, latest []byte
}

// A tally counts one value of a column.
type tally struct {
	value    []byte
	count    int
	match    match
	severity severity
}

// A cell is one field of an item.
type cell struct {
	match
	column   *column
	tally    *tally
	number   float64
	was      []byte // the value in the row before, if it was another
	isNumber bool
	isEmpty  bool
	severity severity
}

// observeFields fills in the item's cells, and returns the terms in their values.
func (s *survey) observeFields(it *item) (matched termSet) {
	for i, f := range it.Fields {
		col := s.columnAt(it.set, i, f.Name)
		it.cells = append(it.cells, cell{column: col, isEmpty: isEmpty(f.Value)})
		c := &it.cells[i]
		if c.isEmpty {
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

func newColumn(t *set, name string, named termSet) *column {
	col := &column{name: name, set: t, named: named, tallies: map[string]*tally{}}
	col.isTitle = records.NameRank(name) > 3
	name = strings.ToLower(name)
	leaf := name[strings.LastIndexByte(name, '.')+1:]
	switch leaf {
	case "msg", "message", "log", "textpayload", "output", "text":
		col.isMessage, t.hasMessages = true, true
	case "error", "errors", "err", "exception", "failure", "failed", "error_message", "errormessage":
		col.isError = true
	}
	col.isError = col.isError || strings.HasPrefix(name, "error.")
	col.isStatus = strings.Contains(leaf, "status")
	col.isCPU = strings.Contains(leaf, "cpu")
	return col
}

func (col *column) observe(c *cell, value []byte, words *vocabulary) {
	isSame := bytes.Equal(value, col.last)
	if !isSame && col.filled > 0 {
		col.changes++
		c.was = col.last
	}
	col.filled++
	col.last = value
	if !isSame {
		col.lastTally = col.tallyOf(value, words)
	}
	if c.tally = col.lastTally; c.tally != nil {
		col.values.add(&c.tally.count)
		c.match, c.severity = c.tally.match, c.tally.severity
	} else {
		c.match = words.match(value)
	}
	if col.isError && !isDenial(value) {
		c.severity = max(c.severity, failed)
	}

	if c.number, c.isNumber = parseNumber(value); !c.isNumber {
		c.number, c.isNumber = parseQuantity(value, col.isCPU)
	}
	switch {
	case c.isNumber:
		col.numbers.add(c.number, value)
	case isTime(value):
		if col.times++; col.times == 1 || bytes.Compare(value, col.earliest) < 0 {
			col.earliest = value
		}
		if bytes.Compare(value, col.latest) > 0 {
			col.latest = value
		}
	case isLink(value):
		col.links++
	case len(value) <= maxCategory && !hasDigit(value):
		col.wordy++
	}
}

// tallyOf returns nil for a value that is not, or no longer, worth counting.
func (col *column) tallyOf(value []byte, words *vocabulary) *tally {
	if col.isOpen || len(value) > maxCategory {
		return nil
	}
	if t := col.tallies[string(value)]; t != nil {
		return t
	}
	if col.isOpen = len(col.tallies) == maxTallies; col.isOpen {
		return nil
	}
	t := &tally{value: value, match: words.match(value)}
	if col.isStatus {
		t.severity = statusSeverity(value)
	}
	// A state such as TIMED_OUT is a failure; a title or a file about one is not.
	if records.NameRank(col.name) == 0 && !bytes.ContainsAny(value, " ./") {
		var r reading
		words.read(value, &r)
		t.severity = max(t.severity, r.severity)
	}
	col.tallies[string(value)] = t
	return t
}

func (col *column) isConstant() bool { return col.changes == 0 && col.filled > 1 }

// mostly reports whether count covers most of the column's values.
func (col *column) mostly(count int) bool { return count*10 > col.filled*8 }
