package records

import (
	"bytes"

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

// json returns the rows as an array of objects.
func (t *table) json() []byte {
	columns := t.notations()
	keys := make([][]byte, len(columns))
	for i := range keys {
		keys[i] = append(rawjson.Quote(columnName(t.names, i)), ':')
	}
	out := append(make([]byte, 0, 2*len(t.data)), '[')
	for line := range t.lines {
		if line.cells == nil {
			continue
		}
		out = append(appendComma(out), '{')
		for i, cell := range line.cells {
			out = columns[i].appendCell(append(appendComma(out), keys[i]...), cell)
		}
		out = append(out, '}')
	}
	return append(out, ']')
}

// appendComma prepares JSON for the next element or member.
func appendComma(out []byte) []byte {
	if opens(out[len(out)-1]) {
		return out
	}
	return append(out, ',')
}

// notations returns for each column the notations that fit it.
func (t *table) notations() []notations {
	var columns []notations
	for line := range t.lines {
		for i, cell := range line.cells {
			if i == len(columns) {
				columns = append(columns, anyNotation|onlyMissing)
			}
			if cell = bytes.TrimSpace(cell); columns[i] != 0 && !isMissingCell(cell) {
				columns[i] &= notationsOf(cell)
			}
		}
	}
	return columns
}

// onlyMissing marks a column that has shown no value, and so is not of numbers.
const onlyMissing = anyNotation + 1

func (n notations) appendCell(out, cell []byte) []byte {
	number := bytes.TrimSpace(cell)
	switch {
	case n == 0 || n == pointNotation|commaNotation || n&onlyMissing != 0:
		return rawjson.AppendString(out, cell)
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

func notationsOf(cell []byte) notations {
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
	if hasPoint && !onlyDigits(fraction) || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	for len(whole) > 4 && whole[len(whole)-4] == group && onlyDigits(whole[len(whole)-3:]) {
		if whole = whole[:len(whole)-4]; len(whole) <= 3 {
			return onlyDigits(whole)
		}
	}
	return onlyDigits(whole) && bytes.IndexByte(text, group) < 0
}

func onlyDigits(text []byte) bool { return len(text) > 0 && leadingDigits(text) == len(text) }

func leadingDigits(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}
