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

	// Transient says that it shows a moment, as a screen does, which the next action replaces.
	Transient bool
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

	// Set names the records that are alike, such as the rows of one table.
	// Records are counted and compared within their set. It may be empty.
	Set string
	// Unit is the plural noun for the records of the set, such as "rows".
	Unit string
	// Path is a jq filter over the document's JSON that yields each record of
	// the set, such as ".data.orders[]". It is empty if there is none.
	Path string

	// Start and End are the record's byte range in the payload, and Line is
	// the line of Start, from 1. A record unwrapped from a string has the
	// place of that string.
	Start, End, Line int
	// LastLine is the last line of the unit that a Heading opens, or 0 if unknown.
	LastLine int
	// InnerLine is the line, from 1, within the string that the record was
	// unwrapped from, which Set then names. It is 0 for any other record.
	InnerLine int
	// Row is the position in the enclosing table or array, from 1, or 0.
	Row int
	// Level is the depth of a Heading. A long outline loses its deepest first.
	Level int
	// Timed is set on an Entry that starts with the time at which it was logged.
	Timed bool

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
	Kind  Kind
}

// A Kind says how a value must be shown for its reader to take it rightly.
type Kind uint8

const (
	// Untyped is a value whose look is its type, such as a cell or a JSON number.
	Untyped Kind = iota
	// String is a value that jq sees as a string, even if it looks like a number.
	String
	// Literal is a value that shows where it ends and is never quoted, such as
	// a JSON array or a control of a page.
	Literal
)

// A Role says what a record is to a reader who skims.
type Role uint8

const (
	// Item is one of many, such as a row or a change. It is notable if it is
	// unlike the others, or if one of its fields reports a failure.
	Item Role = iota
	// Entry is a line of a program's output, with the lines that continue it.
	// Its words say whether it reports a failure.
	Entry
	// Passage is prose or code, in which rare or alarming words mean nothing.
	// It is shown when it matches an intent, or as a sample.
	Passage
	// Heading belongs to the outline: a section's title, a changed file.
	Heading
	// Lead speaks for the whole, and is always shown: a title, an envelope with
	// totals and cursors.
	Lead
	// Alert must not be missed, whatever its wording and whatever was asked: a
	// failed case of a report, a page's dialog, a file that could not be read.
	Alert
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
	if _, isBinary := splitBinary(src); !isBinary && bytes.IndexByte(src.data, escape) >= 0 {
		return splitDisplayed(src, split)
	}
	// The strictest formats come first.
	for _, try := range []splitter{
		splitBinary,
		splitFiles,
		splitJSON,
		splitCutJSON,
		splitPython,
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
		splitProse,
	} {
		if doc, ok := try(src); ok {
			return doc
		}
	}
	return splitOutput(src)
}
