package records

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf8"
)

const passageBytes = 600 // a longer paragraph is cut at the end of a sentence

// splitMarkdown claims text with Markdown's headings or fences.
func splitMarkdown(src source) (Document, bool) {
	c := countProse(src.head())
	isMarked := c.headings > 0 && c.headings+c.markup > 1 || c.markup > 2 && c.prose*3 > c.bytes
	if !isMarked || c.output*4 > c.lines || c.markup == 0 && c.prose*5 < c.bytes || hasHTMLRoot(src.head()) {
		return Document{}, false
	}
	return proseDocument(src, "Markdown"), true
}

// splitProse claims text that is mostly sentences, in any script.
func splitProse(src source) (Document, bool) {
	c := countProse(src.head())
	isManual := c.underlined > 1 && c.prose*4 > c.bytes && c.output*6 <= c.lines // whose examples are not sentences
	if !isManual && (c.prose*2 <= c.bytes || c.output*12 > c.lines) || c.stops*1000 < c.prose || c.stops == 0 {
		return Document{}, false
	}
	return proseDocument(src, "prose"), true
}

// A proseCount is the evidence in the lines outside fences.
type proseCount struct {
	lines, bytes     int
	headings, markup int // lines
	underlined       int // titles
	output           int // lines that a program would print
	prose            int // bytes in sentences
	stops            int // ends of sentences
}

func countProse(head []byte) (c proseCount) {
	const enough = 16 << 10
	fenced, afterBlank := false, true
	var last []byte
	for _, line := range textLines(head[:min(len(head), enough)], 0) {
		text, indent := unindent(line)
		if isFence(text) {
			fenced = !fenced
			c.markup++
		} else if !fenced && len(text) > 0 {
			c.add(text, indent, afterBlank, last)
			last = text
		}
		afterBlank = len(text) == 0
	}
	return c
}

func (c *proseCount) add(text []byte, indent int, afterBlank bool, last []byte) {
	const alike = 10 // bytes; entries of a log start the same way, sentences do not
	c.lines++
	c.bytes += len(text)
	_, isLocated := afterLocation(text)
	switch {
	case indent == 0 && afterBlank && hashLevel(text) > 0:
		c.headings++
	case isRuler(text) && !afterBlank && len(text) == utf8.RuneCount(last):
		c.underlined++
	case hashLevel(text) > 0 && hashLevel(last) == hashLevel(text): // a comment
		c.output++
	case holdsAny(text, "](", "**") || startsAny(text, "|-", "| -", "|:-", "| :-") || bytes.Count(text, []byte{'`'}) > 1 && startsItem(text):
		c.markup++
		c.prose += len(text)
	case hasTime(text) || isLocated || isFrame(text) || holdsAny(text, "PASS", "FAIL", "✓", "✔") || startsAny(text, "ok ", "error", "warning") || startsWithLevel(text) || len(last) > alike && bytes.HasPrefix(text, last[:alike]) && isAlpha(text[0]):
		c.output++
	case isSentence(text):
		c.prose += len(text)
		for _, stop := range sentenceStops() {
			c.stops += bytes.Count(text, []byte(stop))
		}
		if endsAny(text, ".") {
			c.stops++
		}
	}
}

// isSentence reports whether text is several words and little else.
func isSentence(text []byte) bool {
	letters, wide, spaces, others := 0, 0, 0, 0
	for i, text := 0, text[:min(len(text), pieceBytes)]; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == ' ':
			if i > 0 && text[i-1] != ' ' {
				spaces++
			}
		case unicode.IsLetter(r) || unicode.IsMark(r):
			if letters++; size > 2 {
				wide++
			}
		case r == '=' || r == '_' || r == '{' || r == '\t':
			others += 4
		default:
			others++
		}
		i += size
	}
	return (spaces >= 5 || wide >= 10) && letters > 5*others
}

func sentenceStops() [9]string {
	return [...]string{". ", "。", "? ", "! ", "？", "！", "।", "؟", ".\n"}
}

// firstSentences returns the start of text, up to about passageBytes.
func firstSentences(text []byte) []byte {
	if len(text) <= passageBytes+passageBytes/4 {
		return text
	}
	end := 0
	for _, stop := range sentenceStops() {
		if i := lastIndex(text[:passageBytes], stop); i > passageBytes/4 {
			end = max(end, i+len(stop))
		}
	}
	if end == 0 {
		end = bytes.LastIndexByte(text[:passageBytes], '\n') + 1
	}
	if end <= passageBytes/4 {
		return FirstPiece(text, passageBytes)
	}
	return text[:end]
}

func isFence(text []byte) bool {
	return startsAny(text, "```") && !holdsAny(bytes.TrimLeft(text, "`"), "`") || startsAny(text, "~~~") && !startsAny(text, "~~~~")
}

// hashLevel returns the level of a heading such as "## Usage", or 0.
func hashLevel(text []byte) int {
	marks, rest := cutWhile(text, func(c byte) bool { return c == '#' })
	if len(marks) > 6 || !startsAny(rest, " ") {
		return 0
	}
	return len(marks)
}

func startsItem(text []byte) bool {
	digits, rest := cutWhile(text, isDigit)
	return startsAny(text, "- ", "* ", "+ ", "• ") || len(digits) > 0 && len(digits) < 4 && startsAny(rest, ". ", ") ")
}

// An outliner emits the headings and passages of a page, whatever its markup.
type outliner struct {
	*emitter
	heading, parent []byte // the latest heading, and the latest of the top levels
	context         []byte
	headings        int
	hasTitle        bool
	hasOpening      bool

	columns      []string // of the current table
	fields       []Field
	table        string
	tables, rows int
}

// section emits a heading. The first is the title, and minor ones are only
// context, so that the outline reaches the end of a long page.
func (o *outliner) section(level int, title []byte, start, end int) {
	const outlineLevels = 3
	if len(title) > passageBytes { // A heading that was never closed.
		o.passage(title, start, end)
		return
	}
	r := Record{Role: Heading, Start: start, End: end, Text: title}
	o.heading = asContext(title)
	o.context = o.heading
	switch {
	case !o.hasTitle && level == 1:
		r.Role, o.hasTitle = Lead, true
	case level > outlineLevels:
		r.Role = Passage
	}
	if level <= 2 {
		o.parent = o.heading
		if level == 1 {
			o.parent = nil
		}
	} else if o.parent != nil && len(o.parent)+len(o.heading) < 70 {
		o.context = o.join(o.parent, []byte(" > "), o.heading)
	}
	o.headings++
	o.emit(r)
}

// passage emits text in pieces, which have their own places if it is a slice of
// the payload. The first sentences of a page say what it is, and so are a lead.
func (o *outliner) passage(text []byte, start, end int) {
	isSlice := len(text) == end-start
	for len(text) > 0 && !o.stopped {
		piece := firstSentences(text)
		r := Record{Role: Passage, Context: o.context, Start: start, End: end, Text: piece}
		if isSlice {
			r.End = start + len(piece)
			start = r.End
		}
		if !o.hasOpening && o.headings <= 3 && len(piece) > 60 && isSentence(piece) {
			r.Role, r.Context, o.hasOpening = Lead, nil, true
		}
		o.emit(r)
		text = text[len(piece):]
	}
}

func (o *outliner) startTable(header [][]byte) {
	o.tables++
	o.table, o.columns, o.rows = "table "+strconv.Itoa(o.tables), o.columns[:0], 0
	for _, name := range header {
		o.columns = append(o.columns, string(asContext(name)))
	}
}

func (o *outliner) tableRow(cells [][]byte, start, end int) {
	o.fields = o.fields[:0]
	for i, cell := range cells {
		if i == len(o.columns) {
			o.columns = append(o.columns, "")
		}
		if o.columns[i] == "" {
			o.columns[i] = "[" + strconv.Itoa(i) + "]"
		}
		o.fields = append(o.fields, Field{Name: o.columns[i], Value: cell})
	}
	o.rows++
	o.emit(Record{Role: Passage, Set: o.table, Unit: "rows", Row: o.rows, Context: o.context, Start: start, End: end, Fields: o.fields})
}
