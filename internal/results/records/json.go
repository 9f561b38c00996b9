package records

import (
	"bytes"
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
	var sniffed []part
	var documents, jsonBytes, textBytes int
	for p := range jsonParts(src.data, src.start) {
		sniffed = append(sniffed, p)
		if p.isJSON {
			documents++
			jsonBytes += p.end - p.start
		} else {
			textBytes += p.end - p.start
		}
		if textBytes > sniffBytes || p.end > sniffBytes && documents > maxRoots {
			break
		}
	}
	isManual := textBytes > maxLeadBytes && holdsAny(src.head(), "\n```")
	if jsonBytes <= textBytes || isManual {
		return Document{}, false
	}
	doc := jsonDocument{source: src, sniffed: sniffed, hasRoots: documents > 1, isLines: documents > maxRoots}
	format := "JSON"
	if doc.isLines {
		format = "JSON Lines"
	}
	return Document{Format: format, Records: doc.records, JSON: doc.value}, true
}

type jsonDocument struct {
	source
	sniffed           []part // kept so that a huge document is validated only once
	hasRoots, isLines bool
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
	w.hasRoots = d.hasRoots
	text, rows := &jsonText{data: d.data}, 0
	for p := range d.parts {
		var more bool
		switch value := (node{text, p.start}); {
		case !p.isJSON:
			role := Item
			if p.end-p.start <= maxLeadBytes && (rows == 0 || p.end == len(d.data)) {
				role = Lead
			}
			more = eachEntry(&w.lines, p.start, p.end, role, yield)
		case d.isLines:
			rows++
			_, more = w.record(value, place{set: ".[]", array: ".[]", row: rows}, nil)
		default:
			more = w.root(value)
		}
		if !more {
			return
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
				if text < i && !yield(part{text, i, false}) || !yield(part{i, end, true}) {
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
	if opens(data[i]) || i == 0 && data[i] == '"' {
		end, ok = rawjson.Skip(data, i)
	}
	if ok && endsDocument(data[end:]) {
		return end, true
	}
	// Resume at the line of the fault: it may be the sound row after a cut one.
	if n := bytes.LastIndexByte(data[i:end], '\n'); n >= 0 && !ok && end < len(data) && opens(data[i+n+1]) {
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
