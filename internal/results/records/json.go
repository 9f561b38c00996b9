package records

import (
	"bytes"
	"fmt"
	"iter"

	"contextweaver/internal/base/rawjson"
)

const (
	maxRoots     = 3       // more documents than this are the rows of JSON Lines
	maxLeadBytes = 2 << 10 // longer text beside JSON is more than a header
)

// A part is one JSON document, or the text between two.
type part struct {
	start, end int
	isJSON     bool
}

// splitJSON claims JSON and JSON Lines, with any text above, between or below
// the documents.
func splitJSON(src source) (Document, bool) {
	d, ok := sniffJSON(src)
	format := "JSON"
	if d.documents > maxRoots {
		format = "JSON Lines"
	}
	return Document{Format: format, Records: d.records, JSON: d.value}, ok
}

type jsonDocument struct {
	source
	sniffed   []part // kept so that a huge document is validated only once
	documents int    // in sniffed, which has them all unless they are over maxRoots
}

func sniffJSON(src source) (d jsonDocument, ok bool) {
	d.source = src
	var jsonBytes, textBytes int
	for p := range jsonParts(src.data, src.start) {
		d.sniffed = append(d.sniffed, p)
		switch {
		case p.isJSON:
			d.documents++
			jsonBytes += p.end - p.start
		case textBytes <= sniffBytes:
			textBytes += p.end - p.start
		}
		isText := textBytes > sniffBytes && jsonBytes <= textBytes
		isLines := p.end > sniffBytes && d.documents > maxRoots
		if isText || isLines {
			break
		}
	}
	isManual := textBytes > maxLeadBytes && holdsAny(src.head(), "\n```")
	return d, jsonBytes > textBytes && !isManual
}

func (d jsonDocument) parts(yield func(part) bool) {
	for _, p := range d.sniffed {
		if !yield(p) {
			return
		}
	}
	jsonParts(d.data, d.sniffed[len(d.sniffed)-1].end)(yield)
}

func (d jsonDocument) records(yield func(*Record) bool) {
	w := newJSONWalker(d.source, yield)
	text, count := &jsonText{data: d.data}, 0
	rows := w.rowsOf(&shape{})
	for p := range d.parts {
		var more bool
		switch value := (node{text, p.start}); {
		case !p.isJSON:
			isOuter := count == 0 || d.documents <= maxRoots || p.end == len(d.data)
			more = eachEntry(&w.lines, p.start, p.end, leadIf(isOuter && p.end-p.start <= maxLeadBytes), yield)
		case d.documents > maxRoots:
			_, more = w.record(value, place{shape: rows, row: count + 1})
		case d.documents > 1:
			more = w.root(value, fmt.Sprintf("[%d]", count))
		default:
			more = w.root(value, "")
		}
		if !more {
			return
		}
		if p.isJSON {
			count++
		}
	}
}

func (d jsonDocument) value() []byte {
	var values [][]byte
	for p := range d.parts {
		if p.isJSON {
			values = append(values, d.data[p.start:p.end])
		}
	}
	if len(values) == 1 {
		return values[0]
	}
	return rawjson.Array(values...)
}

// jsonParts yields the documents from an offset on, and the text between them.
// Text comes in parts of bounded size, so that sniffing can stop early.
func jsonParts(data []byte, start int) iter.Seq[part] {
	return func(yield func(part) bool) {
		text := rawjson.SkipSpace(data, start)
		for i := text; i < len(data); {
			end, ok := documentEnd(data, i)
			next := rawjson.SkipSpace(data, end)
			switch {
			case ok:
				if text < i && !yield(part{text, i, false}) {
					return
				}
				if !yield(part{i, end, true}) {
					return
				}
				text = next
			case next == len(data) || next-text > sniffBytes:
				if !yield(part{text, next, false}) {
					return
				}
				text = next
			}
			i = next
		}
	}
}

// documentEnd returns the end of the document at data[i]. If there is none, it
// returns the end of the lines that are known to be text.
func documentEnd(data []byte, i int) (end int, ok bool) {
	end = i
	if opens(data[i]) || (i == 0 && data[i] == '"') {
		end, ok = rawjson.Skip(data, i)
	}
	if ok && endsDocument(data[end:]) {
		return end, true
	}
	// Resume at the line of the fault: it may be the sound row after a cut one.
	n := bytes.LastIndexByte(data[i:end], '\n')
	if n >= 0 && !ok && end < len(data) && opens(data[i+n+1]) {
		return i + n + 1, false
	}
	_, end = lineAt(data, end)
	return end, false
}

// endsDocument tells "[1]" from the start of a line such as "[1] started".
func endsDocument(rest []byte) bool {
	for _, c := range rest {
		if c != ' ' && c != '\t' {
			return c == '\n' || c == '\r' || c == '{'
		}
	}
	return true
}

func opens(c byte) bool { return c == '{' || c == '[' }
