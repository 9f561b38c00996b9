package records

import (
	"bytes"
	"strings"
)

// An ariaKind is a set of the things that a node of a page can be.
type ariaKind uint16

const (
	ariaControl ariaKind = 1 << iota
	ariaInput
	ariaButton
	ariaOption
	ariaInvalid
	ariaNotice
	ariaHeading
	ariaLandmark
	ariaChrome // navigation and footer
	ariaCard
	ariaTable
	ariaRow
	ariaCell

	ariaLayout = ariaLandmark | ariaTable | ariaRow // no record reaches into these
)

var ariaKinds = func() map[string]ariaKind {
	kinds := map[string]ariaKind{}
	for kind, roles := range map[ariaKind]string{
		ariaControl:               "link menuitem menuitemcheckbox menuitemradio tab treeitem",
		ariaControl | ariaButton:  "button",
		ariaControl | ariaInput:   "textbox searchbox checkbox radio combobox listbox switch slider spinbutton",
		ariaOption:                "option",
		ariaNotice:                "alert status",
		ariaNotice | ariaLandmark: "dialog alertdialog",
		ariaHeading:               "heading",
		ariaLandmark:              "main banner complementary form RootWebArea",
		ariaLandmark | ariaChrome: "navigation contentinfo",
		ariaCard:                  "listitem article region",
		ariaTable:                 "table grid treegrid",
		ariaRow:                   "row",
		ariaCell:                  "cell gridcell columnheader rowheader",
	} {
		for role := range strings.FieldsSeq(roles) {
			kinds[role] = kind
		}
	}
	return kinds
}()

// An ariaNode is a line of an accessibility snapshot, in Playwright's form,
// `- link "Home" [ref=e3]:`, or Chrome DevTools', `uid=1_3 link "Home"`.
type ariaNode struct {
	start, end, indent int
	after              int // the index of the first node that is not below it
	kind, holds        ariaKind
	role               []byte // nil if the line is no node
	label              []byte // its name, or else its text
}

func (n *ariaNode) is(kinds ariaKind) bool { return n.kind&kinds != 0 }

// isOneControl reports whether all that is below a node is its own caption, value or options.
func (n *ariaNode) isOneControl() bool {
	return n.is(ariaInput|ariaButton) && n.holds&(ariaControl|ariaLayout|ariaNotice) == 0
}

// names reports whether the node is a text that only repeats the name of an input.
func (n *ariaNode) names(input *ariaNode) bool {
	return n.kind == 0 && input.is(ariaInput) && bytes.Equal(n.label, bytes.TrimSpace(input.label))
}

func parseAriaNode(line []byte, at int) ariaNode {
	rest := bytes.TrimLeft(line, " ")
	n := ariaNode{start: at + len(line) - len(rest), end: at + len(line), indent: len(line) - len(rest)}
	switch {
	case startsAny(rest, "uid="):
		_, rest, _ = bytes.Cut(rest, []byte(" "))
	case startsAny(rest, "- ") && len(rest) > 2 && (rest[2] >= 'a' || oneOf(rest[2], "'/")): // not "- Page URL: …"
		rest = bytes.TrimPrefix(rest[2:], []byte("'"))
	default:
		return n
	}
	n.role, rest = cutWhile(rest, func(c byte) bool { return !oneOf(c, ` :"`) }) // Plain text may have none.
	n.kind = ariaKinds[string(n.role)]
	rest = bytes.TrimPrefix(rest, []byte(" "))
	if startsAny(rest, `"`) {
		end := 1
		for end < len(rest) && rest[end] != '"' {
			if rest[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end, len(rest))
		n.label, rest = rest[1:end], rest[end:]
	}
	state, text, _ := bytes.Cut(rest, []byte(": "))
	if len(n.label) == 0 && !startsAny(n.role, "/") { // A property, such as /url, is not on the screen.
		n.label = bytes.Trim(text, `"`)
	}
	if holdsAny(state, "[invalid", ` invalid="true"`) {
		n.kind |= ariaInvalid
	}
	if holdsAny(state, "[cursor=pointer]") && !n.is(ariaOption) {
		n.kind |= ariaControl
	}
	return n
}

// parseAriaTree returns a node for each line that is not blank.
func parseAriaTree(src source) []ariaNode {
	nodes := make([]ariaNode, 0, bytes.Count(src.data, []byte("\n"))/2)
	var open []int // the ancestors of the line to come
	closeTo := func(indent int) {
		for len(open) > 0 && nodes[open[len(open)-1]].indent >= indent {
			n := &nodes[open[len(open)-1]]
			n.after, open = len(nodes), open[:len(open)-1]
			if len(open) > 0 {
				nodes[open[len(open)-1]].holds |= n.kind | n.holds
			}
		}
	}
	for at, line := range textLines(src.data, src.start) {
		if !isBlank(line) {
			n := parseAriaNode(line, at)
			closeTo(n.indent)
			open, nodes = append(open, len(nodes)), append(nodes, n)
		}
	}
	closeTo(0)
	return nodes
}
