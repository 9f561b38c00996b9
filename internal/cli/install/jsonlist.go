package install

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// This file edits the lists in a [jsonFile].

// lookup returns the value of a name in an object, or nil. Of two with one name, clients heed the later.
func lookup(object *hujson.Value, name string) *hujson.Value {
	if object == nil {
		return nil
	}
	if o, ok := object.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(o.Members) {
			if m.Name.Value.(hujson.Literal).String() == name {
				return &o.Members[i].Value
			}
		}
	}
	return nil
}

// listIn returns the list that a value is, or nil.
func listIn(v *hujson.Value) *hujson.Array {
	if v == nil {
		return nil
	}
	list, _ := v.Value.(*hujson.Array)
	return list
}

// textIn returns the text that a value is, or "".
func textIn(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

// setText changes a value, unless it only spells the same text in another way.
func setText(v *hujson.Value, text string) {
	if textIn(v) != text {
		v.Value = hujson.Literal(marshalJSON(text, "", ""))
	}
}

// get returns the value of a name in the open object, or nil.
func (f *jsonFile) get(name string) *hujson.Value {
	return lookup(&hujson.Value{Value: f.object}, name)
}

// push adds an item to the end of a list that is a member of the open object.
func (f *jsonFile) push(list *hujson.Array, item any) error {
	indent, step := f.indent+f.step, f.step
	var last *hujson.Value
	if len(list.Elements) > 0 {
		last = &list.Elements[len(list.Elements)-1]
		if start := bytes.LastIndexByte(last.BeforeExtra, '\n'); start >= 0 {
			indent = indentOf(last.BeforeExtra[start+1:])
		} else {
			indent, step = "", ""
		}
	}
	value, err := hujson.Parse(f.withNewlines(marshalJSON(item, indent, step)))
	if err != nil {
		return err
	}
	// A comment after the last item stays with that item.
	comments := bytes.TrimRight(list.AfterExtra, " \t\r\n")
	list.AfterExtra = list.AfterExtra[len(comments):]
	if step != "" || len(comments) > 0 {
		value.BeforeExtra = slices.Concat(comments, []byte(f.newline+indent))
	}
	if last == nil && step != "" && len(list.AfterExtra) == 0 {
		list.AfterExtra = []byte(f.newline + f.indent)
	}
	if last != nil && last.AfterExtra != nil {
		value.AfterExtra = []byte{} // the list has a trailing comma, and keeps it
	}
	list.Elements = append(list.Elements, value)
	return nil
}

// removeItems deletes the items of a list that match. The comments above them are kept.
func (f *jsonFile) removeItems(list *hujson.Array, matches func(*hujson.Value) bool) {
	for i := range slices.Backward(list.Elements) {
		items := list.Elements
		if !matches(&items[i]) {
			continue
		}
		next := &list.AfterExtra
		if i+1 < len(items) {
			next = &items[i+1].BeforeExtra
		}
		f.keepComments(items[i].BeforeExtra, next)
		if i > 0 && i == len(items)-1 {
			makeLast(&items[i-1], items[i], next)
		}
		list.Elements = slices.Delete(items, i, i+1)
		if len(list.Elements) == 0 && len(bytes.TrimSpace(list.AfterExtra)) == 0 {
			list.AfterExtra = nil
		}
	}
}

// isEmpty reports whether a value is a list or object with nothing in it, not even a comment.
func isEmpty(v *hujson.Value) bool {
	return v != nil && slices.Contains([]string{"[]", "{}"}, withoutSpace(hujson.Value{Value: v.Value}.Pack()))
}

func withoutSpace(text []byte) string { return strings.Join(strings.Fields(string(text)), "") }
