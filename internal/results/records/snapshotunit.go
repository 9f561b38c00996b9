package records

import "slices"

// followsTable reports whether node i stands where a table's pager and totals do.
func (w *pageWalker) followsTable(i int) bool {
	const reach = 7 // nodes
	return w.tableEnd > 0 && w.tableEnd <= i && i < w.tableEnd+reach
}

// cardEnd returns the end of the small record that starts at node i, or i if that is too large for one.
func (w *pageWalker) cardEnd(i int) int {
	n := &w.nodes[i]
	isLarge := n.after-i > maxCardNodes || n.holds&(ariaLayout|ariaNotice) != 0
	isPager := string(n.role) == "navigation" && w.followsTable(i)
	switch {
	case n.isOneControl() && n.after > i+1:
		return n.after
	case isLarge, n.is(ariaLayout) && !isPager:
		return i
	case !startsAny(w.data[n.start:], "uid=") || w.scope().role == Passage:
		return n.after
	}
	// Chrome DevTools leaves out rows and paragraphs, so that their leaves just
	// follow each other. Buttons are all that tells where one ends.
	end := n.after
	for end < i+maxCardNodes && w.continues(i, end) {
		wasButton, isButton := w.nodes[end-1].is(ariaButton), w.nodes[end].is(ariaButton)
		if wasButton != isButton && (wasButton || !w.rowsEndInButtons(end, end-i)) {
			break
		}
		end = w.nodes[end].after
	}
	return end
}

// continues reports whether node j is a small sibling of node i.
func (w *pageWalker) continues(i, j int) bool {
	if j >= w.scope().end {
		return false
	}
	n := &w.nodes[j]
	return n.indent == w.nodes[i].indent && n.after-j <= 2 && !n.is(ariaLayout|ariaNotice|ariaHeading)
}

// rowsEndInButtons reports whether a button surely belongs to the width nodes before
// it, and not to those after: it does if so many do not follow the last of its name.
func (w *pageWalker) rowsEndInButtons(button, width int) bool {
	if w.lastButtons == nil {
		w.lastButtons = map[string]int{}
		for j := range w.nodes {
			if w.nodes[j].is(ariaButton) {
				w.lastButtons[string(w.nodes[j].label)] = j
			}
		}
	}
	last := w.lastButtons[string(w.nodes[button].label)]
	for j := last + 1; j < last+2*maxCardNodes && width > 0 && w.continues(button, j); j++ {
		if !w.nodes[j].is(ariaButton) {
			width--
		}
	}
	return width > 0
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
	for j := i; j < min(reach, w.scope().layoutEnd); j++ {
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
