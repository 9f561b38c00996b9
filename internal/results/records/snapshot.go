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
	return textDocument(src, "accessibility snapshot", "elements", func(e *emitter) {
		w := pageWalker{emitter: e, nodes: parseAriaTree(src)}
		w.scopes = []pageScope{{end: len(w.nodes)}}
		for i := 0; i < len(w.nodes) && !e.stopped; {
			i = w.step(i)
		}
	}), sure > 2 && sure*5 > nodes && nodes*2 > lines
}

// A pageWalker yields a page as the units that one acts on: forms, dialogs, rows and cards.
type pageWalker struct {
	*emitter
	nodes  []ariaNode
	scopes []pageScope // those that the walk is in, the innermost last
	buffer []byte
	fields []Field

	tables   int
	tableEnd int // the node that follows the latest table, until that has been told
	listEnd  int // before this node, inputs belong to a list and make no form
}

// A pageScope is a landmark, a card or a table. A heading holds only within its own.
type pageScope struct {
	end     int
	context []byte
	role    Role // of its plain elements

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
		return w.unit(Alert, i, n.after)
	case n.is(ariaHeading):
		w.heading(i)
		if (n.kind|n.holds)&ariaControl == 0 {
			return n.after
		}
	case n.is(ariaRow) && w.row(i):
		return n.after
	}
	if end := w.formEnd(i); end > i {
		return w.unit(Lead, i, end)
	}
	end, role := w.cardEnd(i), w.scope().role
	if end == i {
		w.enter(i)
		return i + 1
	}
	if w.tableEnd > 0 && w.tableEnd <= i && i < w.tableEnd+maxCardNodes/2 { // Pagers and totals follow a table.
		role = Lead
	}
	return w.unit(role, i, end)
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
	own := Record{Role: w.scope().role, Context: w.scope().context, Start: n.start, End: n.end}
	if len(n.label) > 0 || n.is(ariaControl|ariaNotice) {
		own.Text = w.join(w.spelling(n))
	}
	inner := pageScope{end: n.after, context: own.Context, role: own.Role}
	switch {
	case n.is(ariaChrome):
		inner.role, inner.context = Passage, asContext(w.join(n.role, []byte(" "), n.label))
		own.Role, own.Context = Heading, nil
		own.Text = fmt.Appendf(nil, "%s (%d controls)", inner.context, w.count(i, ariaControl))
	case n.is(ariaNotice):
		own.Role, inner.context = Alert, asContext(w.join(n.role, []byte(" "), n.label))
	case n.is(ariaTable):
		w.tables++
		w.tableEnd, inner.set = n.after, fmt.Sprint("table ", w.tables)
	case string(n.role) == "RootWebArea":
		own.Role = Lead
	case n.is(ariaCard | ariaRow):
		inner.context = asContext(w.firstLabel(i))
	}
	w.emit(own)
	if n.is(ariaLayout | ariaCard) {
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

// cardEnd returns the end of the small record that starts at node i, or i if that is too large for one.
func (w *pageWalker) cardEnd(i int) int {
	n := &w.nodes[i]
	isLarge := n.after-i > maxCardNodes || n.holds&(ariaLayout|ariaNotice) != 0
	isPager := n.is(ariaChrome) && i == w.tableEnd
	switch {
	case w.isOneControl(n):
	case isLarge, n.is(ariaLayout) && !isPager:
		return i
	}
	// Chrome DevTools leaves rows and paragraphs out, so that only leaves follow each
	// other. They are taken together, up to and with the next buttons.
	end := n.after
	for startsAny(w.data[n.start:], "uid=") && end < min(i+maxCardNodes, w.scope().end) && w.scope().role != Passage {
		next := &w.nodes[end]
		isApart := next.indent != n.indent || next.after-end > 2 || next.is(ariaLayout|ariaNotice|ariaHeading)
		if isApart || (w.nodes[end-1].is(ariaButton) && !next.is(ariaButton)) {
			break
		}
		end = next.after
	}
	return end
}

// formEnd returns the end of the form that starts at node i, or i. Most forms
// have no role, so any inputs that follow each other closely make one.
func (w *pageWalker) formEnd(i int) int {
	const leadIn, maxGap, maxInputs, maxRepeats = 4, 12, 80, 2 // in nodes, inputs, and buttons of one name
	if i < w.listEnd || w.scope().role == Passage {
		return i
	}
	end, reach, inputs := i, i+leadIn, 0
	var buttons []string
	for j := i; j < min(reach, w.scope().end); j++ {
		n := &w.nodes[j]
		precedes := inputs == 0 && !n.is(ariaInput) && n.is(ariaHeading|ariaNotice|ariaButton)
		if precedes || n.role == nil || n.is(ariaLayout) {
			break
		}
		switch {
		case n.is(ariaInput):
			inputs++
			end, reach = max(end, n.after), max(reach, n.after+maxGap)
		case n.is(ariaButton):
			end, buttons = max(end, n.after), append(buttons, string(n.label))
		}
	}
	slices.Sort(buttons)
	if inputs > maxInputs || len(buttons)-len(slices.Compact(buttons)) > maxRepeats {
		w.listEnd = end
	}
	if inputs < 2 || i < w.listEnd {
		return i
	}
	return end
}

// unit yields the nodes from i to end as one text, and returns end. The
// headings, alerts and folded options among them follow as records of their own.
func (w *pageWalker) unit(role Role, i, end int) int {
	text := w.render(i, end)
	if role == Item && len(text) > pieceBytes {
		role = Passage
	}
	if w.nodes[i].is(ariaInvalid) && w.nodes[i].after == end {
		role = Alert
	}
	w.emit(Record{Role: role, Context: w.scope().context, Start: w.nodes[i].start, End: w.nodes[end-1].end, Text: text})
	outer := w.scope().context
	var owner []byte // the name of the latest input
	for j := i; j < end; j++ {
		n := &w.nodes[j]
		part := Record{Context: outer, Start: n.start, End: w.nodes[n.after-1].end}
		switch {
		case n.is(ariaNotice|ariaInvalid) && role != Alert:
			part.Role, part.Text = Alert, w.render(j, n.after)
		case n.is(ariaOption):
			part.Role, part.Context, part.Text = Passage, owner, w.join(w.spelling(n))
		case n.is(ariaHeading) && j > i && role != Alert:
			w.heading(j)
		}
		if n.is(ariaInput) {
			owner = asContext(w.join(n.role, []byte(" "), n.label))
		}
		w.emit(part)
	}
	if w.nodes[i].is(ariaCard) {
		w.scope().context = outer
	}
	return end
}
