// Package records splits a payload into the pieces that a reader would point
// at: rows, JSON nodes, log entries. The format is chosen by content.
//
// Whatever consumes records knows nothing of formats. To add one, write a
// splitter in a file of its own and name it in the list in split.
package records

import (
	"bytes"
	"iter"
	"slices"
)

// A Document is a payload whose format has been recognised.
type Document struct {
	// Format names the format for a reader, as in "JSON Lines".
	Format string

	// Records yields the records, parents before their children. It may be
	// ranged over many times. The Record and its Fields slice are reused from
	// one step to the next, but the bytes that they refer to never change.
	Records iter.Seq[*Record]

	// JSON returns the data as one JSON value, a table being an array of
	// objects. It is nil for a format that has no such form.
	JSON func() []byte
}

// A Record is one piece of a payload. It has Fields or Text, not both.
type Record struct {
	Role Role

	// Set names the records that are alike, such as the JSON path of an array.
	// Records are counted and compared within their set. It may be empty.
	Set string
	// Unit is the plural noun for the records of the set, such as "rows".
	Unit string

	// Start and End are the record's byte range in the payload, and Line is
	// the line of Start, from 1. A record unwrapped from a string has the
	// place of that string.
	Start, End, Line int
	// Row is the position in the enclosing table or array, from 1, or 0.
	Row int
	// Array is the jq path of that array in the document's JSON, such as
	// ".data.orders", or empty if no plain path leads to it.
	Array string

	// Context is what the record stands under: a heading, a file, a function,
	// the name of a parent. It is searched and shown with the record.
	Context []byte

	Text   []byte
	Fields []Field
}

// nextField adds a field, which still holds what an earlier record left there.
func (r *Record) nextField() *Field {
	n := len(r.Fields)
	r.Fields = slices.Grow(r.Fields, 1)[:n+1]
	return &r.Fields[n]
}

// A Field is a named value, spelled as in the payload but without its quoting.
type Field struct {
	Name  string
	Value []byte
}

// A Role says what a record is to a reader who skims.
type Role uint8

const (
	// Item is one of many rows or entries, notable if it is unlike the others
	// or speaks of a failure.
	Item Role = iota
	// Lead speaks for the whole, and is always shown: a title, a header, an
	// envelope with totals and cursors.
	Lead
	// Failure is an item that the splitter knows to have failed, whatever its
	// wording.
	Failure
	// Heading belongs to the outline: a section's title, a changed file.
	Heading
	// Passage is prose or code, in which rare or alarming words mean nothing.
	// It is shown when it matches an intent, or as a sample.
	Passage
)

// A splitter returns the document if the source is in its format. It should
// decide from the first sniffBytes where it can.
type splitter func(source) (Document, bool)

const sniffBytes = 64 << 10

// Split recognises the format of data. What no splitter claims, and what
// follows a fault in the input, is split into lines.
func Split(data []byte) Document {
	return split(source{data: data, start: len(data) - len(bytes.TrimPrefix(data, []byte("\ufeff")))})
}

func split(src source) Document {
	// The strictest formats come first.
	for _, try := range []splitter{
		splitBinary,
		splitFileTree,
		splitJSON,
		splitCutJSON,
		splitGitLog,
		splitPatch,
		splitSnapshot,
		splitHTML,
		splitXML,
		splitGrep,
		splitListing,
		splitCode,
		splitTable,
		splitYAML,
		splitMarkdown,
		splitProse,
	} {
		if doc, ok := try(src); ok {
			return doc
		}
	}
	return splitLines(src)
}
