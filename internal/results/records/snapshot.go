package records

import (
	"bytes"
	"strings"
)

const (
	maxCardLines = 14 // a larger subtree is split into its children
	maxRowLines  = 200
	maxTextRun   = 6 // lines of loose text in one record
)

// An ariaNode is a line of an accessibility snapshot, in Playwright's form,
// `- link "Home" [ref=e3]:`, or Chrome DevTools', `uid=1_3 link "Home"`.
type ariaNode struct {
	start, end, next int
	indent           int
	role             []byte // nil if the line is no node
	name, text, ref  []byte
}

func ariaNodeAt(data []byte, i int) ariaNode {
	line, next := lineAt(data, i)
	rest := bytes.TrimLeft(line, " ")
	n := ariaNode{start: i + len(line) - len(rest), end: i + len(line), next: next, indent: len(line) - len(rest)}
	if after, ok := bytes.CutPrefix(rest, []byte("uid=")); ok {
		n.ref, rest, _ = bytes.Cut(after, []byte(" "))
	} else if rest, ok = bytes.CutPrefix(rest, []byte("- ")); ok {
		rest = bytes.TrimPrefix(rest, []byte("'"))
	} else {
		return n
	}
	size := bytes.IndexAny(rest, " :")
	if size < 0 {
		size = len(rest)
	}
	if size == 0 || n.ref == nil && n.indent == 0 && rest[0] < 'a' { // "- Page URL: …"
		return n
	}
	n.role, rest = rest[:size], rest[size:]
	if bytes.HasPrefix(rest, []byte(` "`)) {
		end := 2
		for end < len(rest) && (rest[end] != '"' || rest[end-1] == '\\') {
			end++
		}
		n.name, rest = rest[2:end], rest[end:]
	}
	rest, n.text, _ = bytes.Cut(rest, []byte(": "))
	n.text = bytes.Trim(n.text, `"`)
	if _, after, ok := bytes.Cut(rest, []byte("[ref=")); ok {
		n.ref, _, _ = bytes.Cut(after, []byte("]"))
	}
	return n
}

// is reports whether the node has one of the roles, which stand between spaces.
func (n *ariaNode) is(roles string) bool {
	for role := range strings.SplitSeq(roles, " ") {
		if role == string(n.role) {
			return true
		}
	}
	return false
}

func (n *ariaNode) label() []byte {
	if len(n.name) > 0 {
		return n.name
	}
	return n.text
}

const (
	ariaControls  = "link button textbox searchbox checkbox radio combobox switch slider spinbutton menuitem tab option"
	ariaCells     = "cell gridcell columnheader rowheader"
	ariaTexts     = "text StaticText"
	ariaNotices   = "alert alertdialog dialog status RootWebArea"
	ariaLandmarks = "main navigation banner contentinfo complementary region form table grid rowgroup row list"
)

// splitSnapshot claims an accessibility tree, with any text around it.
func splitSnapshot(src source) (Document, bool) {
	data := src.data[:src.start+len(src.head())]
	lines, nodes, sure := 0, 0, 0
	for i := src.start; i < len(data); lines++ {
		n := ariaNodeAt(data, i)
		if n.role != nil {
			nodes++
			if n.ref != nil || n.name != nil && n.is(ariaControls+" heading img "+ariaCells) {
				sure++
			}
		}
		i = n.next
	}
	return Document{Format: "accessibility snapshot", Records: func(yield func(*Record) bool) {
		w := snapshotWalker{lines: lineCounter{data: src.data}, data: src.data, yield: yield}
		for i, more := src.start, true; more && i < len(src.data); {
			i, more = w.step(ariaNodeAt(src.data, i))
		}
	}}, sure > 2 && sure*5 > nodes && nodes*2 > lines
}

// A snapshotWalker yields table rows as fields, and small subtrees, such as a
// card or a list item, as one text.
type snapshotWalker struct {
	data   []byte
	lines  lineCounter
	yield  func(*Record) bool
	record Record

	heading []byte
	ariaTable
}

// step yields the record that starts at a node, and returns where the next starts.
func (w *snapshotWalker) step(n ariaNode) (next int, more bool) {
	if n.role == nil {
		return n.next, w.wrapper(n)
	}
	followsTable := n.indent <= w.tableIndent
	if followsTable {
		w.tableIndent = -1
	}
	switch {
	case n.is("table grid treegrid"):
		w.openTable(n)
	case n.is("row"):
		if next, ok := w.readRow(n); ok {
			return next, len(w.fields) == 0 || w.emit(Record{Set: w.set, Unit: "rows", Row: w.rows, Start: n.start, End: w.rowEnd, Fields: w.fields})
		}
	case n.is("heading") && len(n.label()) > 0:
		w.heading = nil
		more = w.emit(Record{Role: Heading, Unit: "elements", Start: n.start, End: n.end, Text: n.label()})
		w.heading = FirstPiece(n.label(), maxContext)
		return n.next, more
	}
	last, isTelling := w.card(n)
	if !isTelling {
		if followsTable && last.end == n.end {
			w.tableIndent = n.indent + 2 // The pager may be inside this node.
		}
		return last.next, true
	}
	text := w.data[n.start:last.end]
	role := leadIf(n.is(ariaNotices) || followsTable && w.rows > 0) // Pagers and totals follow a table.
	if bytes.Contains(text, []byte("[invalid]")) || bytes.Contains(text, []byte(`invalid="true"`)) {
		role = Alert
	} else if role == Item && len(text) > pieceBytes {
		role = Passage
	}
	return last.next, w.emit(Record{Role: role, Unit: "elements", Start: n.start, End: last.end, Text: text})
}

func (w *snapshotWalker) emit(r Record) bool {
	w.record = r
	w.record.Line = w.lines.at(r.Start)
	if r.Role != Lead && r.Fields == nil {
		w.record.Context = w.heading
	}
	return w.yield(&w.record)
}

// wrapper yields a line around the tree, such as the page's URL or a console message.
func (w *snapshotWalker) wrapper(n ariaNode) bool {
	text := w.data[n.start:n.end]
	if len(text) == 0 || text[0] == '#' || text[0] == '`' {
		return true
	}
	isLead := n.start < pieceBytes || bytes.HasPrefix(text, []byte("- Page "))
	return w.emit(Record{Role: leadIf(isLead), Unit: "elements", Start: n.start, End: n.end, Text: text})
}

// card returns the last line of the record that starts at n, and whether the
// record says anything.
func (w *snapshotWalker) card(n ariaNode) (last ariaNode, isTelling bool) {
	isTelling = len(n.label()) > 0 || n.is(ariaControls)
	last, hasLabels := n, isTelling
	for count := 1; last.next < len(w.data); count++ {
		below := ariaNodeAt(w.data, last.next)
		isRun := below.indent == n.indent && count < maxTextRun && below.is(ariaTexts) && n.ref != nil && n.is(ariaTexts+" link")
		if below.role == nil || below.indent <= n.indent && !isRun {
			break
		}
		if count == maxCardLines || n.is(ariaLandmarks+" RootWebArea") || below.is(ariaLandmarks+" "+ariaNotices) ||
			below.is("heading") && !n.is("listitem article link dialog alertdialog alert") && !hasHeadingLevel(w.data[below.start:below.end], "3456") {
			return n, isTelling
		}
		last, hasLabels = below, hasLabels || len(below.label()) > 0 || below.is(ariaControls)
	}
	return last, hasLabels
}

func hasHeadingLevel(line []byte, levels string) bool {
	_, level, _ := bytes.Cut(line, []byte("level="))
	level = bytes.TrimPrefix(level, []byte(`"`))
	return len(level) > 0 && strings.IndexByte(levels, level[0]) >= 0
}
