package records

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

const (
	minTextBytes   = 2 << 10 // a longer string in an envelope is split as text
	minFileLines   = 50      // so is one in a row, if it has this many lines and is too long for an entry
	minBase64Bytes = 160     // shorter ones are keys, hashes and cursors
)

// flattenString reads a string as what it holds: JSON, base64, a long text, or just a value.
func (w *jsonWalker) flattenString(n node, s *shape, key []byte) int {
	text, end := stringAt(n.data, n.start)
	if len(text) > 2 && opens(rawjson.Kind(text)) && s.depth < maxJSONLevels && rawjson.Valid(text) {
		inner := node{&jsonText{text, n.span(end)}, rawjson.SkipSpace(text, 0)}
		w.flatten(inner, w.step(w.member(s, key), decodeStep), nil)
		return end
	}
	decoded := decodeBase64(text)
	switch {
	case decoded == nil && w.isFile(text):
		w.children = append(w.children, child{node: n, shape: w.member(s, key), text: text})
	case decoded == nil:
		w.addField(text, String)
	case utf8.Valid(decoded) && !isBinary(decoded) && w.mayUnwrap():
		w.children = append(w.children, child{node: n, shape: w.member(s, key), text: decoded, decode: " | @base64d"})
	default:
		w.addField(fmt.Appendf(nil, "(%d bytes in base64)", len(decoded)), Literal)
	}
	return end
}

func (w *jsonWalker) mayUnwrap() bool { return w.unwraps < maxUnwraps && w.cellType() == nil }

// isFile reports whether a text is better split as a payload of its own than shown as a value.
func (w *jsonWalker) isFile(text []byte) bool {
	if len(text) <= minTextBytes || !w.mayUnwrap() {
		return false
	}
	return w.current.Role == Lead || (len(text) > maxEntryBytes && bytes.Count(text, []byte("\n")) >= minFileLines)
}

// decodeBase64 returns nil for a text that is not base64, bare or in a data URL.
// Hexadecimal, a long word or a list of words would decode too, but they lack
// its mix of characters, or its lines of one length.
func decodeBase64(text []byte) []byte {
	if len(text) < minBase64Bytes {
		return nil
	}
	head := text[:minBase64Bytes]
	if _, data, isURL := bytes.Cut(head, []byte(";base64,")); isURL && startsAny(text, "data:") {
		return make([]byte, base64.StdEncoding.DecodedLen(len(text)-len(head)+len(data))) // Only its size is told.
	}
	const shortestLine = 60
	run, _ := cutWhile(head, func(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' })
	if len(run) < shortestLine || bytes.Equal(head, bytes.ToLower(head)) || bytes.Equal(head, bytes.ToUpper(head)) {
		return nil
	}
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil
	}
	return decoded
}

// isTextLines recognises an array of strings that are the lines of one text:
// each ends with a line break, which the last may lack. In a notebook one is enough.
func isTextLines(n node, inNotebook bool) bool {
	if n.firstKind() != '"' {
		return false
	}
	lines, isOpen := 0, false
	for line := range n.elements() {
		if line[0] != '"' || isOpen {
			return false
		}
		lines, isOpen = lines+1, !endsAny(line, `\n"`)
	}
	return lines > 1 || !isOpen || inNotebook
}

func (w *jsonWalker) flattenLines(n node, s *shape) int {
	s.wasInlined = true
	var text []byte
	for line := range n.elements() {
		text = rawjson.AppendUnquoted(text, line)
	}
	switch {
	case strings.HasPrefix(s.step, `["image/`):
		w.addField([]byte("(an image)"), Literal)
	case w.isFile(text):
		w.children = append(w.children, child{node: n, shape: s, text: text, decode: " | add"})
	default:
		w.addField(text, Untyped)
	}
	return n.end()
}

// text splits a long string, such as a file or a log, as a payload of its own.
func (w *jsonWalker) text(c child, context []byte) bool {
	span, src := c.span(c.end()), source{data: c.text, depth: w.unwraps + 1}
	name, toJSON := c.shape.set, ""
	if c.shape.hasPath() {
		name = cmp.Or(w.locate(c.shape), ".") + c.decode
		toJSON = embeddedJSON(src)
	}
	var r Record
	var innerSet, set, path string
	for inner := range split(src).Records {
		if set == "" || inner.Set != innerSet {
			innerSet = inner.Set
			set, path = nameWithin(name, toJSON, inner)
		}
		r = *inner
		r.Set, r.Path = set, path
		r.Start, r.End, r.Line = span.start, span.end, w.lines.at(span.start)
		if path == "" && inner.InnerLine == 0 {
			r.InnerLine = inner.Line
		}
		if len(r.Context) == 0 {
			r.Context = context
		}
		if r.Role == Lead && c.shape.loops > 0 { // It speaks for one row only.
			r.Role = Passage
		}
		if !w.yield(&r) {
			return false
		}
	}
	return true
}

// nameWithin returns the Set and the Path of a record from the string at a path.
func nameWithin(name, toJSON string, inner *Record) (set, path string) {
	switch {
	case toJSON != "" && inner.Path != "":
		return name + toJSON + inner.Set, name + toJSON + inner.Path
	case toJSON != "" && inner.InnerLine > 0:
		return name + toJSON + inner.Set, ""
	case inner.Set == "":
		return name, ""
	}
	return name + " (" + plainName(inner.Set) + ")", ""
}

// embeddedJSON returns the steps that take jq from a text to the one document in it, if there is one.
func embeddedJSON(src source) string {
	d, ok := sniffJSON(src)
	if !ok || d.documents > 1 || bytes.IndexByte(src.data, escape) >= 0 {
		return ""
	}
	if len(d.sniffed) == 1 {
		return decodeStep
	}
	p := d.sniffed[slices.IndexFunc(d.sniffed, func(p part) bool { return p.isJSON })]
	return fmt.Sprintf(" | .[%d:%d]%s", utf8.RuneCount(src.data[:p.start]), utf8.RuneCount(src.data[:p.end]), decodeStep)
}

// cellType returns the type of the current record if it is a cell of a notebook.
// A cell is kept whole, with its outputs.
func (w *jsonWalker) cellType() []byte {
	return valueOf(w.current.Fields[:min(len(w.current.Fields), 3)], "cell_type")
}

func valueOf(fields []Field, name string) []byte {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return fields[i].Value
	}
	return nil
}

// headings yields what the current record adds to the outline: a route of an
// API, or the headings of a notebook's cell.
func (w *jsonWalker) headings(at place) bool {
	r := &w.current
	heading := func(text []byte, level int) bool {
		return w.yield(&Record{Role: Heading, Start: r.Start, End: r.End, Line: r.Line, Row: r.Row, Level: level, Text: text})
	}
	if at.loops == 1 && startsAny(at.key, "/") {
		return heading(at.key, 1)
	}
	if string(w.cellType()) != "markdown" {
		return true
	}
	source := valueOf(r.Fields, "source")
	isFenced := false
	for _, line := range textLines(source, 0) {
		isFenced = isFenced != startsAny(line, "```")
		marks, title := cutWhile(line, func(c byte) bool { return c == '#' })
		if !isFenced && len(marks) > 0 && startsAny(title, " ") && !heading(line, len(marks)) {
			return false
		}
	}
	return true
}
