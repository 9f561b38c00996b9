package records

import (
	"bytes"
	"strconv"
)

const maxPageColumns = 256 // of a table

// An outliner emits the headings, passages and tables of a page, whatever its
// markup. A heading opens a scope.
type outliner struct {
	*textWalker
	headings             int
	sections             []Record // the headings of those that are open, the outermost first
	hasTitle, hasOpening bool
	lastNumber           int // that a passage of the innermost section began with, or 0

	columns      []string // of the current table
	fields       []Field
	table        string
	tables, rows int
}

// section opens a section. The first heading of the top level is the page's title.
func (w *outliner) section(level int, title []byte, start, end int) {
	if len(title) > passageBytes { // A heading that was never closed.
		w.passage(title, 0, start, end)
		return
	}
	r := Record{Role: Heading, Level: level, Start: start, End: end, Text: title}
	w.endSections(level, start)
	if !w.hasTitle && level == 1 {
		r.Role, w.hasTitle = Lead, true
		w.emit(r)
	} else {
		w.sections = append(w.sections, r)
	}
	w.headings++
	w.lastNumber = 0
	parent := w.leave(level)
	opened := scope{depth: level, title: asContext(title), context: asContext(title)}
	if parent.depth > 1 && len(parent.title)+len(title) < ContextBytes*2/3 {
		opened.context = w.join(parent.title, []byte(" > "), title)
	}
	w.scopes = append(w.scopes, opened)
}

// endSections emits the headings at a level and below it, now that their sections end at an offset.
func (w *outliner) endSections(level, end int) {
	end = len(bytes.TrimRight(w.data[:end], " \t\r\n"))
	for n := len(w.sections); n > 0 && w.sections[n-1].Level >= level; n-- {
		r := w.sections[n-1]
		r.LastLine, w.sections = w.lastLine(end), w.sections[:n-1]
		w.emit(r)
	}
}

// passage emits text in pieces, which have their own places if it is a slice of
// the payload. Its last kept bytes stay with the sentence before them. The first
// sentences of a page say what it is, and so are a lead.
func (w *outliner) passage(text []byte, kept, start, end int) {
	const openingHeadings, openingBytes = 3, 60
	w.leaveIfNumberedOn(text, start)
	isSlice := len(text) == end-start
	for len(text) > 0 && !w.stopped {
		piece := firstSentences(text[:len(text)-kept])
		if len(piece) == len(text)-kept {
			piece = text
		}
		r := Record{Role: Passage, Context: w.scope().context, Start: start, End: end, Text: piece}
		if isSlice {
			r.End = start + len(piece)
			start = r.End
		}
		if !w.hasOpening && w.headings <= openingHeadings && len(piece) > openingBytes && isSentence(piece) {
			r.Role, r.Context, w.hasOpening = Lead, nil, true
		}
		w.emit(r)
		text = text[len(piece):]
	}
}

// leaveIfNumberedOn ends section 1 at a passage that begins with "2.", unless that goes on with a list.
// In contracts and the like, the headings of most sections run into their text.
func (w *outliner) leaveIfNumberedOn(text []byte, start int) {
	number := leadingNumber(text)
	if number == 0 || len(w.sections) == 0 {
		return
	}
	section := w.sections[len(w.sections)-1]
	isNextSection := number > 1 && number == leadingNumber(section.Text)+1 && number != w.lastNumber+1
	w.lastNumber = number
	if isNextSection {
		w.endSections(section.Level, start)
		w.leave(section.Level)
	}
}

// leadingNumber returns the 2 of "2. Grant", or 0.
func leadingNumber(text []byte) int {
	text = bytes.TrimLeft(text, " \t")
	digits, _, found := bytes.Cut(text[:min(len(text), len("100. "))], []byte(". "))
	if !found {
		return 0
	}
	number, _ := strconv.Atoi(string(digits))
	return number
}

func (w *outliner) startTable(header [][]byte) {
	w.tables++
	w.table, w.columns, w.rows = "table "+strconv.Itoa(w.tables), w.columns[:0], 0
	for _, name := range header {
		w.columns = append(w.columns, string(asContext(name)))
	}
}

// tableRow gives cells the names of the columns only if there are as many of each.
func (w *outliner) tableRow(cells [][]byte, start, end int) {
	w.rows++
	r := Record{Role: Passage, Set: w.table, Unit: "rows", Row: w.rows, Context: w.scope().context, Start: start, End: end}
	if len(cells) != len(w.columns) {
		r.Text = bytes.Join(cells, []byte(" | "))
		w.emit(r)
		return
	}
	w.fields = w.fields[:0]
	for i, cell := range cells {
		if w.columns[i] == "" {
			w.columns[i] = "[" + strconv.Itoa(i) + "]"
		}
		w.fields = append(w.fields, Field{Name: w.columns[i], Value: cell})
	}
	r.Fields = w.fields
	w.emit(r)
}
