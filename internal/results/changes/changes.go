// Package changes says how one result of a call differs from the one before.
//
// Begin with [Compare] and [Report.Text]. Rows pair by their key, and all else
// is compared by lines. Time and memory are linear in the payloads.
//
// As with a summary, the reader acts without seeing the rest. So a list says how
// many of how many it shows, and whatever is not listed is still named.
package changes

import (
	"bytes"

	"contextweaver/internal/results/records"
)

// MaxBytes is the size of the largest payload that is compared.
const MaxBytes = 4 << 20

// A kind is what happened to a row or a line.
type kind int

const (
	altered kind = iota
	added
	removed
	kinds
)

// A Report holds the differences between two payloads.
// The zero Report says only that there are some.
type Report struct {
	rows, lines [kinds]int      // how many changed
	lists       [kinds][]string // a line for each of them, the most telling first
	drifts      []drift
	reordered   bool
	// growth is set if the text only got new lines at its end.
	growth *growth
}

// A drift is a change that is all over a result, such as that of an age. It is
// named once, and does not make a row or line count as altered.
type drift struct {
	name    string // "AGE"
	extent  string // "219 of 220 rows"
	example string // "10m → 11m"
}

// A growth is what happened to a log that was appended to.
type growth struct {
	firstNew int // the number of a line, or 0 if lines have none
	dropped  int // lines at the start, as when only the tail of a log is read
}

// Compare returns how after differs from before. The two must not be equal.
// Binary data, and a payload over MaxBytes, give the zero Report.
func Compare(before, after []byte) *Report {
	r := &Report{}
	if !isComparable(before) || !isComparable(after) {
		return r
	}
	r.compareData(records.Split(before), records.Split(after))
	if r.isEmpty() { // They are not data, or differ only in how it is written.
		r.compareLines(linesOf(before), linesOf(after))
	}
	for _, k := range []kind{altered, added} {
		r.lists[k] = notableFirst(r.lists[k])
	}
	return r
}

func isComparable(payload []byte) bool {
	return len(payload) <= MaxBytes && bytes.IndexByte(payload, 0) < 0
}

// compareData compares two documents record by record, if both are data of one format.
func (r *Report) compareData(before, after records.Document) {
	areData := before.JSON != nil && after.JSON != nil
	if !areData || before.Format != after.Format {
		return
	}
	var all tables
	oldLines := all.read(before, oldSide)
	newLines := all.read(after, newSide)
	for _, t := range all.inOrder {
		r.compareRows(t)
	}
	r.compareLines(oldLines, newLines)
	if r.rows != [kinds]int{} || len(r.drifts) > 0 || r.reordered {
		r.growth = nil // More happened than that.
	}
}

func (r *Report) isEmpty() bool {
	return !r.hasLists() && len(r.drifts) == 0 && !r.reordered
}

func (r *Report) hasLists() bool {
	return r.rows != [kinds]int{} || r.lines != [kinds]int{}
}

func (r *Report) addRow(k kind, text string) {
	r.rows[k]++
	r.lists[k] = append(r.lists[k], text)
}

func (r *Report) addLine(k kind, text string) {
	r.lines[k]++
	r.lists[k] = append(r.lists[k], text)
}
