package records

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"

	"contextweaver/internal/base/rawjson"
)

// These bound what is parsed, and so the size of the tree. The rest is split
// into lines.
const (
	maxXMLBytes = 16 << 20
	maxXMLNodes = 500_000 // elements and attributes
)

// An xmlElement is an element or an attribute.
type xmlElement struct {
	kind       *xmlKind
	start, end int
	text       []byte
	children   []*xmlElement
}

// An xmlKind is what the elements at one path have in common, so that they all
// get the same shape in JSON.
type xmlKind struct {
	name        string
	children    map[string]*xmlKind
	isAttribute bool
	repeats     bool
	lastParent  *xmlElement
}

// splitXML claims XML other than HTML. An element is an object of its
// attributes and children, and those that repeat are an array.
func splitXML(src source) (Document, bool) {
	if !looksLikeXML(src.head()) {
		return Document{}, false
	}
	t := &translation{source: src}
	top := t.parseXML()
	if len(top.children) == 0 || t.rest-t.start < len(src.head())/2 {
		return Document{}, false
	}
	t.json = make([]byte, 0, t.rest-t.start)
	t.writeXML(top)
	return Document{Format: "XML", JSON: t.wholeValue(), Records: func(yield func(*Record) bool) {
		for r := range t.records {
			if r.Role == Item && reportsFailure(r.Fields) {
				r.Role = Alert
			}
			if !yield(r) {
				return
			}
		}
	}}, true
}

func looksLikeXML(head []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		return false
	}
	for decoder := newXMLDecoder(head); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		switch token := token.(type) {
		case xml.CharData:
			if !isBlank(token) {
				return false
			}
		case xml.StartElement:
			const htmlTags = " html head body div p span a img h1 h2 h3 h4 ul ol li table tr main nav header section article form " +
				"script style link meta title template picture details br center pre b i "
			name := strings.ToLower(token.Name.Local)
			return name != "html" && (bytes.HasPrefix(head, []byte("<?xml")) || !strings.Contains(htmlTags, " "+name+" "))
		}
	}
}

func newXMLDecoder(text []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	// A tool's result is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
}

// parseXML returns an element that holds the roots, and sets rest to where the
// text ends or stops being XML.
func (t *translation) parseXML() *xmlElement {
	open := []*xmlElement{{kind: &xmlKind{}, start: t.start}}
	decoder := newXMLDecoder(t.data[t.start:min(len(t.data), maxXMLBytes)])
	t.rest = t.start
	nodes := 0
	for nodes < maxXMLNodes {
		token, err := decoder.RawToken()
		if element, ok := token.(xml.StartElement); ok {
			nodes += 1 + len(element.Attr)
		}
		end := t.start + int(decoder.InputOffset())
		if err != nil || !t.takeXML(&open, token, end) {
			break
		}
		t.rest = end
	}
	for _, e := range open {
		e.end = t.rest
	}
	t.origins = make([]origin, 0, nodes+1)
	return open[0]
}

// takeXML adds a token to the open elements, and reports whether it fits there.
func (t *translation) takeXML(open *[]*xmlElement, token xml.Token, end int) bool {
	depth := len(*open) - 1
	parent := (*open)[depth]
	switch token := token.(type) {
	case xml.StartElement:
		if depth == maxTranslatedLevels {
			return false
		}
		e := parent.add(token.Name.Local, t.rest, false)
		for _, a := range token.Attr {
			if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" && a.Name.Local != "schemaLocation" {
				e.add(a.Name.Local, t.rest, true).text = []byte(a.Value)
			}
		}
		*open = append(*open, e)
	case xml.EndElement:
		if depth == 0 || token.Name.Local != parent.kind.name {
			return false
		}
		parent.end, *open = end, (*open)[:depth]
		// Inline markup: the sentence needs its words in place.
		if outer := (*open)[depth-1]; len(outer.text) > 0 && len(parent.text) < pieceBytes {
			outer.text = append(outer.text, parent.text...)
		}
	case xml.CharData:
		if isBlank(token) && len(parent.text) == 0 {
			break
		}
		parent.text = append(parent.text, token...)
		return depth > 0
	case xml.Comment:
		if depth > 0 { // Reports put totals there.
			parent.add("#comment", t.rest, true).text = bytes.Clone(token)
		}
	}
	return true
}

func (e *xmlElement) add(name string, start int, isAttribute bool) *xmlElement {
	kind := e.kind.children[name]
	if kind == nil {
		if e.kind.children == nil {
			e.kind.children = map[string]*xmlKind{}
		}
		kind = &xmlKind{name: name, isAttribute: isAttribute}
		e.kind.children[name] = kind
	}
	isRepeat := kind.lastParent == e && name != "#comment"
	kind.repeats = kind.repeats || isRepeat || name == "testcase"
	kind.lastParent = e
	child := &xmlElement{kind: kind, start: start, end: start + 1}
	e.children = append(e.children, child)
	return child
}

func (t *translation) writeXML(e *xmlElement) {
	if !e.kind.isAttribute {
		t.mark(e.start, e.end)
	}
	text := bytes.TrimSpace(e.text)
	isLoneText := len(text) > 0 && !e.kind.repeats
	if len(e.children) == 0 && (e.kind.children == nil || isLoneText) {
		t.json = appendXMLText(t.json, text)
		return
	}
	t.json = append(t.json, '{')
	for _, group := range groupByKind(e.children) {
		kind := group[0].kind
		t.json = appendKey(t.json, kind.name)
		if !kind.repeats && len(group) == 1 {
			t.writeXML(group[0])
			continue
		}
		t.json = append(t.json, '[')
		for _, child := range group {
			t.json = appendComma(t.json)
			t.writeXML(child)
		}
		t.json = append(t.json, ']')
	}
	if len(text) > 0 {
		t.json = appendXMLText(appendKey(t.json, "#text"), text)
	}
	t.json = append(t.json, '}')
}

func appendXMLText(out, text []byte) []byte {
	if isJSONNumber(text) && !bytes.ContainsAny(text, "eE") { // 12e3 is likelier a hash.
		return append(out, text...)
	}
	return rawjson.AppendString(out, text)
}

func groupByKind(elements []*xmlElement) [][]*xmlElement {
	var groups [][]*xmlElement
	index := map[*xmlKind]int{}
	for i, e := range elements {
		if at, ok := index[e.kind]; ok {
			groups[at] = append(groups[at], e)
		} else {
			index[e.kind] = len(groups)
			groups = append(groups, elements[i:i+1:i+1])
		}
	}
	return groups
}

// reportsFailure knows how test reports mark a case that failed: with a child
// as JUnit does, or with an attribute as NUnit, xUnit, TestNG and TRX do.
func reportsFailure(fields []Field) bool {
	for _, f := range fields {
		switch name, _, isNested := strings.Cut(f.Name, "."); name {
		case "failure", "error", "Fault":
			if isNested || len(f.Value) > len("false") {
				return true
			}
		case "result", "outcome", "status":
			if len(f.Value) >= 4 && bytes.EqualFold(f.Value[:4], []byte("fail")) {
				return true
			}
		}
	}
	return false
}
