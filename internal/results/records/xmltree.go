package records

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/tdewolff/parse/v2/xml"
)

// These bound what is parsed, and so the size of the tree. The rest is split
// into lines.
const (
	maxXMLBytes = 16 << 20
	maxXMLNodes = 500_000 // elements and attributes
)

const (
	nodesPerAllocation = 256
	commentName        = "#comment"
)

// An xmlElement is an element or an attribute. Its children are linked by kind, as JSON will have them.
type xmlElement struct {
	kind       *xmlKind
	start, end int
	text       []byte
	first      *xmlElement // child
	nextKind   *xmlElement // the first sibling of the next kind
	nextAlike  *xmlElement // the next sibling of its own kind
}

// An xmlKind is what the elements at one path have in common, so that they all
// get the same shape in JSON.
type xmlKind struct {
	name        string
	children    map[string]*xmlKind
	isAttribute bool
	repeats     bool

	last, lastParent *xmlElement
	lastNewKind      *xmlElement // among the children of last
}

// An xmlTree is built from the tokens of a lexer that, unlike encoding/xml, allocates nothing for each.
type xmlTree struct {
	data  []byte
	start int // of the lexer's input in data
	lexer xmlLexer

	open  []*xmlElement // from the one that holds the roots
	spare []xmlElement
	nodes int
}

// parseXML returns an element that holds the roots, and sets rest to where the
// text ends or stops being XML.
func (t *translation) parseXML() *xmlElement {
	tree := xmlTree{data: t.data, start: t.start, open: []*xmlElement{{kind: &xmlKind{}, start: t.start}}}
	tree.lexer = newXMLLexer(t.data[t.start:min(len(t.data), maxXMLBytes)])
	t.rest = t.start
	for tree.nodes < maxXMLNodes && tree.read(t.rest) {
		t.rest = tree.offset()
	}
	for _, e := range tree.open {
		e.end = t.rest
	}
	t.isCut = len(tree.open) > 1
	t.origins = make([]origin, 0, tree.nodes+1)
	return tree.open[0]
}

// offset returns where the last token ended.
func (t *xmlTree) offset() int { return t.start + t.lexer.input.Offset() }

// read adds the tag, text or comment at start, and reports whether it is whole and fits there.
func (t *xmlTree) read(start int) bool {
	depth := len(t.open) - 1
	parent := t.open[depth]
	token, raw := t.lexer.nextNode()
	switch token {
	case xml.StartTagToken:
		return depth < maxTranslatedLevels && t.readTag(start)
	case xml.EndTagToken:
		fits := depth > 0 && string(localName(t.lexer.Text())) == parent.kind.name && bytes.HasSuffix(raw, []byte(">"))
		if fits {
			t.close(t.offset())
		}
		return fits
	case xml.TextToken:
		return parent.addText(unescapeXML(raw)) == 0 || depth > 0
	case xml.CDATAToken:
		if !bytes.HasSuffix(raw, []byte("]]>")) {
			return false
		}
		return parent.addText(withLineFeeds(t.lexer.Text())) == 0 || depth > 0
	case xml.CommentToken:
		isWhole := bytes.HasSuffix(raw[len("<!--"):], []byte("-->"))
		if isWhole && depth > 0 { // Reports put totals there.
			t.add(parent, []byte(commentName), start, true).text = t.lexer.Text()
		}
		return isWhole
	case xml.ErrorToken:
		return false
	default: // a declaration
		return true
	}
}

// readTag adds an element with its attributes, if its tag is whole.
func (t *xmlTree) readTag(start int) bool {
	type attribute struct{ name, value []byte }
	name, attributes := t.lexer.Text(), make([]attribute, 0, 8)
	token, _ := t.lexer.Next()
	for ; token == xml.AttributeToken && isXMLName(t.lexer.Text()) && len(attributes) < maxXMLNodes; token, _ = t.lexer.Next() {
		value := t.data[t.offset()-len(t.lexer.AttrVal()) : t.offset()] // The lexer's copy has lost its line breaks.
		attributes = append(attributes, attribute{t.lexer.Text(), value})
	}
	isWhole := token == xml.StartTagCloseToken || token == xml.StartTagCloseVoidToken
	if !isWhole || !isXMLName(name) {
		return false
	}
	e := t.add(t.open[len(t.open)-1], localName(name), start, false)
	for _, a := range attributes {
		local := localName(a.name)
		prefix, _, _ := bytes.Cut(a.name, []byte(":"))
		if string(prefix) != "xmlns" && string(local) != "schemaLocation" {
			t.add(e, local, start, true).text = unescapeXML(withoutQuotes(a.value))
		}
	}
	t.open = append(t.open, e)
	if token == xml.StartTagCloseVoidToken {
		t.close(t.offset())
	}
	return true
}

func (t *xmlTree) close(end int) {
	depth := len(t.open) - 1
	e, outer := t.open[depth], t.open[depth-1]
	e.end, t.open = end, t.open[:depth]
	// Inline markup: the sentence needs its words in place.
	if len(outer.text) > 0 && len(e.text) < pieceBytes {
		outer.addText(e.text)
	}
}

func (t *xmlTree) add(parent *xmlElement, name []byte, start int, isAttribute bool) *xmlElement {
	kind := parent.kind.child(name, isAttribute)
	if len(t.spare) == 0 {
		t.spare = make([]xmlElement, nodesPerAllocation)
	}
	e := &t.spare[0]
	t.spare = t.spare[1:]
	t.nodes++
	*e = xmlElement{kind: kind, start: start, end: start + 1}
	switch {
	case kind.lastParent == parent:
		kind.repeats = kind.repeats || kind.name != commentName
		kind.last.nextAlike = e
	case parent.first == nil:
		parent.first, parent.kind.lastNewKind = e, e
	default:
		parent.kind.lastNewKind.nextKind, parent.kind.lastNewKind = e, e
	}
	kind.last, kind.lastParent = e, parent
	return e
}

func (k *xmlKind) child(name []byte, isAttribute bool) *xmlKind {
	child := k.children[string(name)]
	if child == nil {
		if k.children == nil {
			k.children = map[string]*xmlKind{}
		}
		child = &xmlKind{name: string(name), isAttribute: isAttribute, repeats: string(name) == "testcase"}
		k.children[child.name] = child
	}
	return child
}

// addText returns how many bytes it added, which is none for leading blanks.
func (e *xmlElement) addText(text []byte) int {
	switch {
	case len(e.text) > 0:
		e.text = append(e.text, text...)
	case isBlank(text):
		return 0
	default:
		e.text = slices.Clip(text)
	}
	return len(text)
}

// localName takes off a namespace's prefix.
func localName(name []byte) []byte {
	if _, local, found := bytes.Cut(name, []byte(":")); found && len(local) > 0 {
		return local
	}
	return name
}

// isXMLName tells a name from the likes of <3 and <ada@example.com>, which the lexer takes for tags.
func isXMLName(name []byte) bool {
	for i, r := range string(name) {
		if unicode.IsLetter(r) || r == '_' || r == ':' || unicode.Is(unicode.Nl, r) {
			continue
		}
		mayFollow := unicode.IsDigit(r) || r == '-' || r == '.' || r == '·' || unicode.IsMark(r)
		if i == 0 || !mayFollow {
			return false
		}
	}
	return len(name) > 0
}

func withoutQuotes(value []byte) []byte {
	if len(value) >= 2 && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}
