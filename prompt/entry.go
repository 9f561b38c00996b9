package prompt

import "strings"

// entry is an item on its way into a prompt.
type entry struct {
	Item
	index  int
	parent *entry // a result's call, or a fact's result
	turn   *entry // the user turn that it follows

	match float64 // of its own words to the question
	best  float64 // the best match among it and all that came from it
	score float64
	cites string // the handle to name after a listed item

	block         // empty while it is left out
	reason Reason // why it is left out, if it is
}

// link ties items to their parents and turns, and marks those that cannot be used.
func link(items []Item) []*entry {
	type name struct {
		kind Kind
		id   string
	}
	named := map[name]*entry{}
	entries := make([]*entry, len(items))
	var turn *entry
	for i, item := range items {
		e := &entry{Item: item, index: i, turn: turn, reason: Irrelevant}
		e.Text = strings.TrimSpace(e.Text)
		entries[i] = e
		switch e.Kind {
		case ToolResult:
			e.parent = named[name{ToolCall, e.Parent}]
		case Fact:
			e.parent = named[name{ToolResult, e.Parent}]
		}
		switch {
		case !e.usable():
			e.reason = Invalid
		case e.Kind == User:
			turn = e
		case e.ID != "":
			named[name{e.Kind, e.ID}] = e
		}
	}
	return entries
}

func (e *entry) usable() bool {
	if e.Kind == ToolResult {
		return e.parent != nil // that a call returned nothing is worth knowing
	}
	return e.Text != "" && User <= e.Kind && e.Kind <= Memory
}

// root returns the call that e came from, or else e.
func (e *entry) root() *entry {
	for e.parent != nil {
		e = e.parent
	}
	return e
}

func (e *entry) kept() bool { return e.text != "" }

// listed reports whether items of this kind share one header.
func (k Kind) listed() bool { return k >= Fact }

// identity is equal for entries that say the same. A result says something only about its call.
func (e *entry) identity() identity {
	id := identity{kind: e.Kind, text: e.Text}
	switch {
	case e.Kind == ToolResult:
		id.call = e.parent.Text
	case e.Kind != ToolCall: // in arguments, spacing can matter
		id.text = strings.Join(strings.Fields(e.Text), " ")
	}
	return id
}

type identity struct {
	kind       Kind
	text, call string
}
