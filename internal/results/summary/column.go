package summary

import (
	"bytes"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	maxTallies      = 128 // a column with more values has no rare ones
	maxTalliedBytes = 80
)

// A column holds the statistics of one field of a set.
type column struct {
	name  string
	set   *set
	named termSet // the query's terms in its name

	isAsked bool // the intent names it

	// By its name:
	nameRank                     int
	isMessage, isError, isStatus bool
	isVersion                    bool // 1.22 comes after 1.9

	filled  int // values that are not empty
	kinds   [valueKinds]int
	strings int // values that jq sees as strings
	series  series

	tallies    lexicon[tally]
	isOverfull bool // it has too many values to tally
	spread     spread

	last      records.Field
	lastTally *tally
	changes   int
}

// A meaning is what a value says, whichever row it stands in.
type meaning struct {
	match
	quantity
	kind     valueKind
	severity severity
}

// A tally counts one value of a column.
type tally struct {
	meaning
	field records.Field
	count int
}

// A cell is one field of an item.
type cell struct {
	meaning
	column  *column
	tally   *tally
	above   []byte // the value in the row before, if it was another
	isEmpty bool
}

func newColumn(in *set, name string, named termSet) *column {
	col := &column{name: name, set: in, named: named, nameRank: records.NameRank(name)}
	name = strings.ToLower(name)
	leaf := name[strings.LastIndexByte(name, '.')+1:]
	col.isMessage = isAmong(leaf, "msg message log textpayload output text stderr")
	col.isError = isAmong(leaf, "error errors err exception failure failed error_message errormessage") || strings.HasPrefix(name, "error.")
	col.isStatus = strings.Contains(leaf, "status")
	col.isVersion = strings.Contains(leaf, "version")
	in.hasMessages = in.hasMessages || col.isMessage
	return col
}

// observe counts a value that is not empty, and fills in its cell.
func (col *column) observe(c *cell, f *records.Field, words *vocabulary) {
	c.column, c.above, c.isEmpty = col, nil, false
	if !bytes.Equal(f.Value, col.last.Value) {
		if col.filled > 0 {
			col.changes++
			c.above = col.last.Value
		}
		col.last, col.lastTally = *f, col.tallyOf(f, words)
	}
	c.tally = col.lastTally
	if c.tally != nil {
		col.spread.add(&c.tally.count)
		c.meaning = c.tally.meaning
	} else {
		col.interpret(&c.meaning, f.Value, words)
	}
	col.filled++
	col.kinds[c.kind]++
	if f.Kind == records.String {
		col.strings++
	}
}

func (col *column) interpret(m *meaning, value []byte, words *vocabulary) {
	m.kind, m.quantity = kindOf(value)
	m.match, m.severity = words.match(value), harmless
	if col.isError && !words.meansNone(value) && string(value) != "-" && m.kind != missingValue {
		m.severity = failure
	}
}

// tallyOf returns nil for a value that is not, or no longer, worth counting.
func (col *column) tallyOf(f *records.Field, words *vocabulary) *tally {
	if col.isOverfull || len(f.Value) > maxTalliedBytes {
		return nil
	}
	if t := col.tallies.get(f.Value); t != nil {
		return t
	}
	if col.tallies.len() == maxTallies {
		col.isOverfull = true
		return nil
	}
	t := &tally{field: *f}
	col.interpret(&t.meaning, f.Value, words)
	if col.isStatus {
		t.severity = max(t.severity, statusSeverity(f.Value))
	}
	// A state such as TIMED_OUT is a failure; a title or a file about one is not.
	if col.nameRank == 0 && f.Kind != records.Literal && !bytes.ContainsAny(f.Value, " ./") {
		for spelling := range scan(f.Value) {
			t.severity = max(t.severity, words.judge(bytes.ToLower(spelling)).severity)
		}
	}
	col.tallies.add(f.Value, t)
	return t
}

func (col *column) isConstant() bool { return col.changes == 0 && col.filled > 1 }

// isMostly reports whether four in five of the column's values are of a kind.
func (col *column) isMostly(kind valueKind) bool { return col.kinds[kind]*5 > col.filled*4 }

// isOrdered reports whether every value has a sure place between the column's two ends.
func (col *column) isOrdered() bool {
	given := col.filled - col.kinds[missingValue]
	isUniform := given > 0 && (col.kinds[numberValue] == given || col.kinds[timeValue] == given)
	return isUniform && col.changes > 0 && !col.isVersion && !col.series.hasZones && col.series.dimensions.isOrdered()
}

// order returns "ascending" or "descending" if the rows are sorted by the column, and otherwise "".
func (col *column) order() string {
	switch {
	case !col.isOrdered() || col.changes < minRows:
		return ""
	case col.series.falls == 0:
		return "ascending"
	case col.series.rises == 0:
		return "descending"
	}
	return ""
}

// depth says how many objects the field is nested in.
func (col *column) depth() int { return strings.Count(col.name, ".") }

// isName reports whether the column's values are names that tell a reader what
// a row is, as the titles of issues or the keys of a map do, and ids do not.
func (col *column) isName() bool {
	return col.series.count == 0 && (col.nameRank >= 3 || col.name == "key")
}

// isTime reports whether the column holds dates, or seconds or milliseconds since 1970.
func (col *column) isTime() bool {
	const year2001, year2096 = 1e9, 4e9
	low, high := col.series.low.number, col.series.high.number
	isEpoch := (low > year2001 && high < year2096) || (low > 1000*year2001 && high < 1000*year2096)
	return isEpoch || col.kinds[timeValue] > 0
}
