package sql

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/results/literal"
)

const (
	// numbersPerStray is what "nearly all" means: a numeric column has this many
	// numbers for each cell that is neither one nor a mark of a missing value.
	numbersPerStray = 19
	maxExactDigits  = 15 // of an integer that a float holds
	maxExampleBytes = 40
	maxUnits        = 4
)

// A columnType is how a column is stored, in the word that describes it to a reader.
type columnType string

const (
	textColumn    columnType = "text"
	integerColumn columnType = "integer"
	realColumn    columnType = "real"
	booleanColumn columnType = "boolean"
	jsonColumn    columnType = "json"
)

// A column is what the cells of one name have in common.
type column struct {
	key       string  // its name in the payload
	name      string  // its name in SQL
	duplicate *column // takes a row's second cell of this key
	lastRow   int     // the table's cursor at its latest cell
	isInScope bool    // so its cells are observed
	isRead    bool    // by the query
	parameter int     // its place, from 1, in a row of an insert

	cells, filled    int
	booleans, nested int
	blanks           int    // empty cells that are not NULL
	member           string // a key of one of its objects
	truths           tally  // true or false, as text
	zeroEnded        tally  // decimals such as 3.10
	hasTenths        bool   // a decimal such as 3.9
	missing          tally  // marks such as NA
	words            tally  // what is a number in no notation
	codes            tally  // digits that a number would not keep, as in 007
	noted            tally  // cells such as "57 (3m ago)"
	ambiguous        tally  // numbers that the notations read differently
	readings         [literal.Notations]reading
	units            []rune
	dates            dates

	// These are set by settle.
	kind     columnType
	notation literal.Notation

	scratch [literal.Notations][]byte
}

// A reading is what the cells of a column are in one notation.
type reading struct {
	numbers                     int
	misfits                     tally // numbers in the other notation only
	hasFraction, hasLongInteger bool
}

// A tally counts cells, and keeps the first as an example.
type tally struct {
	count   int
	example string
}

func (t *tally) add(value []byte) {
	if t.count == 0 {
		t.example = safetext.Clip(string(value), maxExampleBytes)
	}
	t.count++
}

func (c *column) observe(cell *cell) {
	c.cells++
	if len(cell.value) == 0 && cell.kind == textCell {
		c.blanks++
	}
	if !c.isInScope || len(cell.value) == 0 {
		return
	}
	c.filled++
	switch cell.kind {
	case numberCell, looseCell:
		c.observeNumber(*cell)
		return
	case booleanCell:
		c.booleans++
	case jsonCell:
		c.nested++
		if c.member == "" {
			c.member = firstKey(cell.value)
		}
	case textCell:
	}
	c.words.add(cell.value)
}

func firstKey(object []byte) string {
	for key := range rawjson.Members(object) {
		return string(key)
	}
	return ""
}

func (c *column) observeNumber(cell cell) {
	if len(withoutNote(cell.value)) < len(cell.value) {
		c.noted.add(cell.value)
	}
	point, isPoint := c.number(cell, literal.Point)
	comma, isComma := point, isPoint
	hasMark := bytes.IndexByte(cell.value, '.') >= 0 || bytes.IndexByte(cell.value, ',') >= 0
	if cell.kind == looseCell && hasMark {
		comma, isComma = c.number(cell, literal.Comma)
	}
	switch {
	case isPoint && point.IsCode():
		c.codes.add(cell.value)
	case !isPoint && !isComma && literal.IsMissing(cell.value):
		c.missing.add(cell.value)
	case !isPoint && !isComma:
		c.words.add(cell.value)
		c.dates.observe(cell.value)
		if bytes.EqualFold(cell.value, []byte("true")) || bytes.EqualFold(cell.value, []byte("false")) {
			c.truths.add(cell.value)
		}
	default:
		c.observeDecimals(cell)
		c.readings[literal.Point].add(point, isPoint, cell.value)
		c.readings[literal.Comma].add(comma, isComma, cell.value)
		c.addUnit(max(point.Unit, comma.Unit))
		if isPoint && isComma && !bytes.Equal(point.Plain, comma.Plain) {
			c.ambiguous.add(cell.value)
		}
	}
}

// observeDecimals notes the signs of versions. Whatever prints numbers either
// pads them all or pads none, so it does not write 3.9 beside 3.10.
func (c *column) observeDecimals(cell cell) {
	whole := literal.LeadingDigits(cell.value)
	decimals, hasPoint := bytes.CutPrefix(cell.value[whole:], []byte("."))
	switch {
	case whole == 0 || !hasPoint || literal.LeadingDigits(decimals) != len(decimals):
	case len(decimals) == 1:
		c.hasTenths = true
	case bytes.HasSuffix(decimals, []byte("0")):
		c.zeroEnded.add(cell.value)
	}
}

// holdsVersions reports whether reading the column as numbers would take version 3.10 for 3.1.
func (c *column) holdsVersions() bool {
	return c.zeroEnded.count > 0 && strings.Contains(strings.ToLower(c.key), "version")
}

func (r *reading) add(n literal.Number, isNumber bool, spelling []byte) {
	if !isNumber {
		r.misfits.add(spelling)
		return
	}
	r.numbers++
	r.hasFraction = r.hasFraction || !n.IsInteger
	r.hasLongInteger = r.hasLongInteger || (n.IsInteger && len(n.Plain) > maxExactDigits)
}

func (c *column) addUnit(unit rune) {
	if unit != 0 && len(c.units) < maxUnits && !slices.Contains(c.units, unit) {
		c.units = append(c.units, unit)
	}
}

// number reads a cell. The result lasts until the next call with that notation.
func (c *column) number(cell cell, in literal.Notation) (n literal.Number, ok bool) {
	switch cell.kind {
	case numberCell:
		isInteger := literal.LeadingDigits(cell.value[1:]) == len(cell.value)-1 // The first byte is a digit or a sign.
		return literal.Number{Plain: cell.value, IsInteger: isInteger}, true
	case looseCell:
		if c.scratch[in] == nil {
			c.scratch[in] = make([]byte, 0, literal.MaxNumberBytes)
		}
		return literal.ParseNumber(c.scratch[in], withoutNote(cell.value), in)
	default:
		return literal.Number{}, false
	}
}

// withoutNote drops a remark in brackets after a figure, as kubectl gives for restarts.
func withoutNote(value []byte) []byte {
	if !bytes.HasSuffix(value, []byte(")")) {
		return value
	}
	if figure, _, found := bytes.Cut(value, []byte(" (")); found && literal.LeadingDigits(figure) > 0 {
		return figure
	}
	return value
}

// lostText returns a cell whose words a numeric column does not keep, or "". A
// mark such as NA is no loss, since NULL says the same.
func (c *column) lostText() string {
	if !c.isNumeric() {
		return ""
	}
	return cmp.Or(c.words.example, c.readings[c.notation].misfits.example, c.noted.example)
}

// settle chooses the type, once every cell has been observed.
func (c *column) settle() {
	if c.readings[literal.Comma].numbers > c.readings[literal.Point].numbers {
		c.notation = literal.Comma
	}
	r := c.readings[c.notation]
	isNearlyAllNumbers := r.numbers > 0 && r.numbers >= numbersPerStray*(c.words.count+r.misfits.count)
	switch {
	case c.filled == 0:
		c.kind = textColumn
	case c.booleans == c.filled:
		c.kind = booleanColumn
	case c.nested == c.filled:
		c.kind = jsonColumn
	case !isNearlyAllNumbers || c.codes.count > 0 || c.holdsVersions():
		c.kind = textColumn
	case r.hasFraction:
		c.kind = realColumn
	default:
		c.kind = integerColumn
	}
}

func (c *column) isNumeric() bool { return c.kind == integerColumn || c.kind == realColumn }

func (c *column) dateOrder() dateOrder { return c.dates.order(c.filled - c.missing.count) }

// affinity returns the type to declare, by which SQLite converts what it stores and compares.
func (c *column) affinity() string {
	switch {
	case c.kind == realColumn && c.readings[c.notation].hasLongInteger:
		return "numeric" // A real column would round the integers.
	case c.kind == booleanColumn:
		return "integer"
	case c.kind == jsonColumn:
		return "text"
	case c.kind == textColumn && c.dateOrder() != "":
		return "text collate " + string(c.dateOrder())
	}
	return string(c.kind)
}

// bind sets a parameter, which is NULL, to the value that a cell has in this column.
func (c *column) bind(insert *sqlite3.Stmt, parameter int, cell cell) error {
	switch {
	case len(cell.value) == 0 && cell.kind != textCell:
		return nil
	case c.kind == booleanColumn:
		return insert.BindBool(parameter, cell.value[0] == 't')
	case !c.isNumeric() && cell.kind == jsonCell:
		return insert.BindRawText(parameter, rawjson.Compact(cell.value))
	case !c.isNumeric():
		return insert.BindText(parameter, string(cell.value))
	}
	n, ok := c.number(cell, c.notation)
	switch {
	case !ok:
		return nil
	case n.IsInteger:
		value, _ := strconv.ParseInt(string(n.Plain), 10, 64) // One that is too long made the column text.
		return insert.BindInt64(parameter, value)
	}
	value, _ := strconv.ParseFloat(string(n.Plain), 64) // One that is too large is infinite.
	return insert.BindFloat(parameter, value)
}
