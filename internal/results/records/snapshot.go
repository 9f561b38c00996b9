package records

import (
	"fmt"
	"slices"
)

const (
	maxCardNodes   = 14 // a larger subtree is split into its children
	maxNoticeNodes = 400
)

// splitSnapshot claims an accessibility tree, with any text around it.
func splitSnapshot(src source) (Document, bool) {
	lines, nodes, sure := 0, 0, 0
	for at, line := range textLines(src.head(), 0) {
		lines++
		if n := parseAriaNode(line, at); n.role != nil {
			nodes++
			if holdsAny(line, "[ref=", "uid=") || (n.kind != 0 && holdsAny(line, ` "`)) {
				sure++
			}
		}
	}
	doc := textDocument(src, "accessibility snapshot", "elements", func(e *emitter) {
		w := pageWalker{emitter: e, nodes: parseAriaTree(src)}
		w.scopes = []pageScope{{end: len(w.nodes), layoutEnd: len(w.nodes)}}
		for i := 0; i < len(w.nodes) && !e.stopped; {
			i = w.step(i)
		}
	})
	doc.Transient = true
	return doc, sure > 2 && sure*5 > nodes && nodes*2 > lines
}

// A pageWalker yields a page as the units that one acts on: forms, dialogs, rows and cards.
type pageWalker struct {
	*emitter
	nodes  []ariaNode
	scopes []pageScope // those that the walk is in, the innermost last
	buffer []byte
	fields []Field

	tables   int
	tableEnd int // the node that follows the latest table
	listEnd  int // before this node, inputs belong to a list and make no form

	lastButtons map[string]int // by name; see rowsEndInButtons
}

// A pageScope is a landmark, a card, a table, or any element with a heading in it.
// A heading holds only within its own.
type pageScope struct {
	end       int
	layoutEnd int // of the innermost landmark or table
	context   []byte
	role      Role // of its plain elements

	set     string // of a table's rows
	columns []string
	rows    int
}

func (w *pageWalker) scope() *pageScope { return &w.scopes[len(w.scopes)-1] }

// step yields the record that starts at node i, if any does, and returns the node to go on with.
func (w *pageWalker) step(i int) int {
	for i >= w.scope().end {
		w.scopes = w.scopes[:len(w.scopes)-1]
	}
	n := &w.nodes[i]
	switch {
	case n.role == nil:
		return w.wrapper(i)
	case n.is(ariaNotice) && n.holds&ariaLayout == 0 && n.after-i <= maxNoticeNodes:
		return w.unit(Alert, nil, i, n.after)
	case n.is(ariaHeading):
		w.heading(i)
		if (n.kind|n.holds)&ariaControl == 0 {
			return n.after
		}
	case n.is(ariaRow) && w.row(i):
		return n.after
	}
	if end := w.formEnd(i); end > i {
		return w.unit(Lead, trimSpace(w.join(w.scope().context, []byte(" (form)"))), i, end)
	}
	end, role := w.cardEnd(i), w.scope().role
	if end == i {
		w.enter(i)
		return i + 1
	}
	if w.followsTable(i) {
		role = Lead
	}
	return w.unit(role, nil, i, end)
}

// wrapper yields the lines around the tree, such as the page's URL or a console message.
func (w *pageWalker) wrapper(i int) int {
	n := &w.nodes[i]
	if text := w.data[n.start:n.end]; !startsAny(text, "#", "```") {
		role := Entry
		if n.start < pieceBytes || startsAny(text, "- Page ") {
			role = Lead
		}
		w.span(role, nil, n.start, n.end)
	}
	return i + 1
}

func (w *pageWalker) heading(i int) {
	title := w.firstLabel(i)
	w.emit(Record{Role: Heading, Level: len(w.scopes), Start: w.nodes[i].start, End: w.nodes[i].end, Text: title})
	w.scope().context = asContext(title)
}

func (w *pageWalker) firstLabel(i int) []byte {
	for _, n := range w.nodes[i:min(w.nodes[i].after, i+maxCardNodes)] {
		if len(n.label) > 0 {
			return n.label
		}
	}
	return nil
}

// enter yields what a node says itself, before the walk goes on to those below it.
func (w *pageWalker) enter(i int) {
	n := &w.nodes[i]
	if n.holds&ariaHeading != 0 {
		w.scope().context = nil
	}
	own := Record{Role: w.scope().role, Context: w.scope().context, Start: n.start, End: n.end}
	if len(n.label) > 0 || n.is(ariaControl|ariaNotice) {
		own.Text = w.spelling(n)
	}
	inner := pageScope{end: n.after, layoutEnd: w.scope().layoutEnd, context: own.Context, role: own.Role}
	if n.is(ariaLayout) {
		inner.layoutEnd = n.after
	}
	switch {
	case n.is(ariaChrome):
		inner.role, inner.context = Passage, w.title(n)
		own.Role, own.Context = Heading, nil
		own.Text = fmt.Appendf(nil, "%s (controls: %d)", inner.context, w.count(i, ariaControl))
	case n.is(ariaNotice):
		own.Role, inner.context = Alert, w.title(n)
	case n.is(ariaTable):
		w.tables++
		w.tableEnd, inner.set = n.after, fmt.Sprint("table ", w.tables)
	case string(n.role) == "RootWebArea":
		own.Role = Lead
	case n.is(ariaCard | ariaRow):
		inner.context = asContext(w.firstLabel(i))
	}
	w.emit(own)
	if n.is(ariaLayout|ariaCard) || (n.holds&ariaHeading != 0 && w.scope().set == "") {
		w.scopes = append(w.scopes, inner)
	}
}

func (w *pageWalker) count(i int, kinds ariaKind) (count int) {
	for j := i + 1; j < w.nodes[i].after; j++ {
		if w.nodes[j].is(kinds) {
			count++
		}
	}
	return count
}

// unit yields the nodes from i to end as one text, under title or else the latest heading, and
// returns end. The headings, alerts and folded options among them follow as records of their own.
func (w *pageWalker) unit(role Role, title []byte, i, end int) int {
	text := w.render(i, end)
	if role == Item && len(text) > pieceBytes {
		role = Passage
	}
	if w.nodes[i].is(ariaInvalid) && w.nodes[i].after == end {
		role = Alert
	}
	nodes, context := w.nodes[i:end], w.scope().context
	if !nodes[0].is(ariaHeading) && slices.ContainsFunc(nodes, func(n ariaNode) bool { return n.is(ariaHeading) }) {
		w.scope().context, context = nil, nil // It has a heading of its own, which ends the one before.
	}
	if title == nil {
		title = context
	}
	w.emit(Record{Role: role, Context: title, Start: nodes[0].start, End: w.nodes[end-1].end, Text: text})
	var input *ariaNode // the latest
	for j := i; j < end; j++ {
		n := &w.nodes[j]
		part := Record{Start: n.start, End: w.nodes[n.after-1].end}
		switch {
		case n.is(ariaNotice|ariaInvalid) && role != Alert:
			part.Role, part.Context, part.Text = Alert, context, w.render(j, n.after)
		case n.is(ariaOption) && input != nil && j < input.after:
			part.Role, part.Context, part.Text = Passage, w.title(input), w.spelling(n)
			if !holdsAny(part.Text, "[ref=", "uid=") {
				part.Context = w.spelling(input) // It is chosen through its input's ref.
			}
		case n.is(ariaHeading) && j > i && role != Alert:
			part.Role, part.Level, part.Text = Heading, len(w.scopes)+1, w.firstLabel(j)
		}
		if n.is(ariaInput) {
			input = n
		}
		w.emit(part)
	}
	return end
}

// title names a node without its ref, so that it can stand beside another control.
func (w *pageWalker) title(n *ariaNode) []byte {
	return asContext(w.join(n.role, []byte(" "), n.label))
}
