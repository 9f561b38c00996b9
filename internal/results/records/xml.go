package records

import (
	"bytes"
	"strings"

	"github.com/tdewolff/parse/v2/xml"

	"contextweaver/internal/base/rawjson"
)

// splitXML claims XML other than HTML. An element is an object of its
// attributes and children, and those that repeat are an array.
func splitXML(src source) (Document, bool) {
	if !looksLikeXML(src.head()) {
		return Document{}, false
	}
	t := &translation{source: src}
	top := t.parseXML()
	if top.first == nil || t.rest-t.start < len(src.head())/2 {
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
	for lexer := newXMLLexer(head); ; {
		switch token, text := lexer.nextNode(); token {
		case xml.ErrorToken:
			return false
		case xml.TextToken:
			if !isBlank(text) {
				return false
			}
		case xml.StartTagToken:
			const htmlTags = " html head body div p span a img h1 h2 h3 h4 ul ol li table tr main nav header section article form " +
				"script style link meta title template picture details br center pre b i "
			name := strings.ToLower(string(localName(lexer.Text())))
			return name != "html" && (bytes.HasPrefix(head, []byte("<?xml")) || !strings.Contains(htmlTags, " "+name+" "))
		default:
		}
	}
}

func (t *translation) writeXML(e *xmlElement) {
	if !e.kind.isAttribute {
		t.mark(e.start, e.end)
	}
	text := bytes.TrimSpace(e.text)
	isLoneText := len(text) > 0 && !e.kind.repeats
	if e.first == nil && (e.kind.children == nil || isLoneText) {
		t.json = appendXMLText(t.json, text)
		return
	}
	t.json = append(t.json, '{')
	for child := e.first; child != nil; child = child.nextKind {
		t.json = appendKey(t.json, child.kind.name)
		if !child.kind.repeats && child.nextAlike == nil {
			t.writeXML(child)
			continue
		}
		t.json = append(t.json, '[')
		for alike := child; alike != nil; alike = alike.nextAlike {
			t.json = appendComma(t.json)
			t.writeXML(alike)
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
