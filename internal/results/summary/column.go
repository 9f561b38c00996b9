package summary

import (
	"bytes"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	maxTallies  = 128 // a column with more values has no rare ones
	maxCategory = 80  // bytes; a longer value is not tallied
)

// A column holds the statistics of one field of a set.
type column struct {
	name  string
	set   *set
	named termSet

	isTitle, isMessage, isError, isStatus, isCPU bool // by its name

	filled, links, wordy int // how many values are not empty, URLs, or read like names
	tallies              lexicon[tally]
	isOpen               bool // it has too many values to tally
	values               spread

	last      []byte
	lastTally *tally
	changes   int

	numbers          numbers
	times            int
	earliest, latest []byte
}

// A meaning is what a value says, whichever row it stands in.
type meaning struct {
	match
	number   float64
	kind     valueKind
	severity severity
}

// A tally counts one value of a column.
type tally struct {
	meaning
	value []byte
	count int
}

// A cell is one field of an item.
type cell struct {
	meaning
	column  *column
	tally   *tally
	was     []byte // the value in the row before, if it was another
	isEmpty bool
}

func newColumn(t *set, name string, named termSet) *column {
	col := &column{name: name, set: t, named: named}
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

// observe counts a value that is not empty, and fills in its cell.
func (col *column) observe(c *cell, value []byte, words *vocabulary) {
	c.column, c.was, c.isEmpty = col, nil, false
	if !bytes.Equal(value, col.last) {
		if col.filled > 0 {
			col.changes++
			c.was = col.last
		}
		col.last, col.lastTally = value, col.tallyOf(value, words)
	}
	col.filled++
	if c.tally = col.lastTally; c.tally != nil {
		col.values.add(&c.tally.count)
		c.meaning = c.tally.meaning
	} else {
		col.interpret(&c.meaning, value, words)
	}
	switch c.kind {
	case numberValue:
		col.numbers.add(c.number, value)
	case timeValue:
		if col.times++; col.times == 1 || bytes.Compare(value, col.earliest) < 0 {
			col.earliest = value
		}
		if bytes.Compare(value, col.latest) > 0 {
			col.latest = value
		}
	case linkValue:
		col.links++
	case wordyValue:
		col.wordy++
	case otherValue:
	}
}

func (col *column) interpret(m *meaning, value []byte, words *vocabulary) {
	m.kind, m.number = kindOf(value, col.isCPU)
	m.match, m.severity = words.match(value), fine
	if col.isError && !meansNoError(value) {
		m.severity = failed
	}
}

// tallyOf returns nil for a value that is not, or no longer, worth counting.
func (col *column) tallyOf(value []byte, words *vocabulary) *tally {
	if col.isOpen || len(value) > maxCategory {
		return nil
	}
	if t := col.tallies.get(value); t != nil {
		return t
	}
	if col.isOpen = col.tallies.len() == maxTallies; col.isOpen {
		return nil
	}
	t := &tally{value: value}
	col.interpret(&t.meaning, value, words)
	if col.isStatus {
		t.severity = max(t.severity, statusSeverity(value))
	}
	// A state such as TIMED_OUT is a failure; a title or a file about one is not.
	if records.NameRank(col.name) == 0 && !bytes.ContainsAny(value, " ./") {
		var r reading
		words.read(value, &r)
		t.severity = max(t.severity, r.severity)
	}
	col.tallies.add(value, t)
	return t
}

func (col *column) isConstant() bool { return col.changes == 0 && col.filled > 1 }

// mostly reports whether count covers most of the column's values.
func (col *column) mostly(count int) bool { return count*10 > col.filled*8 }
