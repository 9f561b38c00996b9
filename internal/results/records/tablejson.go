package records

import (
	"bytes"
	"slices"

	"contextweaver/internal/base/rawjson"
)

// Notations are ways to write numbers. A column is read in the one that fits
// all its cells, and stays text if that leaves a doubt, as "1,234" does.
type notations uint8

const (
	plainNotation notations = 1 << iota // as in JSON
	pointNotation                       // 1,234.5
	commaNotation                       // 1.234,5
	anyNotation   = plainNotation | pointNotation | commaNotation
)

// A tableColumn is what the cells of a column have in common.
type tableColumn struct {
	looks     looks
	notations notations // that fit every cell
	hasValues bool
}

func (t *table) observe(r tableRow) {
	if t.rows == 0 {
		t.columns = slices.Repeat([]tableColumn{{notations: anyNotation}}, len(t.names))
	}
	t.rows++
	if t.namesFor(r) == nil {
		return
	}
	for i, cell := range r.cells {
		c := &t.columns[i]
		c.looks |= lookOf(cell)
		if c.notations != 0 && !isMissingCell(trimSpace(cell)) {
			c.notations &= notationsOf(trimSpace(cell))
			c.hasValues = true
		}
	}
}

func (c tableColumn) isText() bool {
	return !c.hasValues || c.notations == 0 || c.notations == pointNotation|commaNotation
}

// json returns a table as an array of objects, and several as an array of such arrays.
func (s *tableScan) json() []byte {
	out := append(make([]byte, 0, 2*len(s.data)), "[["...)
	current := s.tables[0]
	var fields []Field
	for _, b := range s.blocks {
		if b.table == nil {
			continue
		}
		if b.table != current {
			current = b.table
			out = append(out, "],["...)
		}
		for r := range s.rowsOf(b) {
			out = append(appendComma(out), '{')
			fields = current.fieldsOf(r, fields)
			for i, f := range fields {
				out = appendKey(out, f.Name)
				if f.Kind == String {
					out = rawjson.AppendString(out, f.Value)
				} else {
					out = current.columns[i].notations.appendNumber(out, trimSpace(f.Value))
				}
			}
			out = append(out, '}')
		}
	}
	if len(s.tables) == 1 {
		return append(out[1:], ']')
	}
	return append(out, "]]"...)
}

// appendComma prepares JSON for the next element or member.
func appendComma(out []byte) []byte {
	if opens(out[len(out)-1]) {
		return out
	}
	return append(out, ',')
}

func appendKey(out []byte, key string) []byte {
	return append(rawjson.AppendString(appendComma(out), key), ':')
}

func (n notations) appendNumber(out, number []byte) []byte {
	switch {
	case isMissingCell(number):
		return append(out, "null"...)
	case n&plainNotation != 0:
		return append(out, number...)
	}
	for _, c := range number {
		switch {
		case c != '.' && c != ',':
			out = append(out, c)
		case (c == ',') == (n == commaNotation):
			out = append(out, '.')
		}
	}
	return out
}

func isMissingCell(cell []byte) bool {
	switch string(cell) {
	case "", "NULL", "null", "NA", "N/A", "n/a", "NaN", `\N`:
		return true
	}
	return false
}

func isNumber(cell []byte) bool { return onlyDigits(cell) || notationsOf(cell) != 0 }

func notationsOf(cell []byte) notations {
	whole, rest := cutWhile(cell, isDigit)
	if len(whole) > 0 && whole[0] != '0' { // Most cells are settled here, and quickly.
		switch {
		case len(rest) == 0:
			return anyNotation
		case rest[0] == '.' && len(rest) != len(".000") && onlyDigits(rest[1:]):
			return plainNotation | pointNotation
		}
	}
	var n notations
	if isJSONNumber(cell) {
		n |= plainNotation
	}
	if isGroupedNumber(cell, ',', '.') {
		n |= pointNotation
	}
	if isGroupedNumber(cell, '.', ',') {
		n |= commaNotation
	}
	return n
}

func isJSONNumber(text []byte) bool {
	return len(text) > 0 && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1]) && rawjson.Valid(text)
}

func isGroupedNumber(text []byte, group, point byte) bool {
	whole, fraction, hasPoint := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte{point})
	isZeroPadded := len(whole) > 1 && whole[0] == '0'
	if isZeroPadded || (hasPoint && !onlyDigits(fraction)) {
		return false
	}
	for len(whole) > 4 && whole[len(whole)-4] == group && onlyDigits(whole[len(whole)-3:]) {
		whole = whole[:len(whole)-4]
		if len(whole) <= 3 {
			return onlyDigits(whole)
		}
	}
	return onlyDigits(whole) && bytes.IndexByte(text, group) < 0
}

func onlyDigits(text []byte) bool { return len(text) > 0 && leadingDigits(text) == len(text) }

func leadingDigits(text []byte) int {
	digits, _ := cutWhile(text, isDigit)
	return len(digits)
}
