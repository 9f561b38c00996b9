package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFile edits JSON with comments, and leaves the bytes around an edit as they are.
type jsonFile struct {
	layout
	root   hujson.Value
	object *hujson.Object // the one that is open for changes
	step   string         // one level of indentation; empty if the file is on one line
	indent string         // of an entry
}

// openJSON opens the object under key, which it adds if need be.
func openJSON(path string, data []byte, key []string) (document, error) {
	f, err := parseJSON(path, data)
	if err != nil {
		return nil, err
	}
	if !f.descend(key...) {
		return nil, fmt.Errorf("%s has no object %q; add an empty one", path, key[len(key)-1])
	}
	return f, nil
}

func parseJSON(path string, data []byte) (*jsonFile, error) {
	f := &jsonFile{}
	f.layout, data = layoutOf(data)
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + f.newline)
	}
	var err error
	// A comment on the last line parses only with a newline, which the file may lack.
	if f.root, err = hujson.Parse(append(slices.Clone(data), '\n')); err != nil {
		return nil, fmt.Errorf("%s is not JSON in UTF-8; save it as that", path)
	}
	f.root.AfterExtra = f.root.AfterExtra[:len(f.root.AfterExtra)-1]
	return f, nil
}

// descend opens the object under key, which it adds if need be. It fails if something else is in the way.
func (f *jsonFile) descend(key ...string) bool {
	f.object, f.step, f.indent = nil, "", ""
	f.enter(f.root)
	for _, name := range key {
		if f.object == nil {
			break
		}
		if !f.has(name) {
			f.insert(name, &hujson.Object{})
		}
		f.enter(*f.get(name))
	}
	return f.object != nil
}

// enter makes an object the one that is edited, and learns how its members are indented.
func (f *jsonFile) enter(v hujson.Value) {
	isRoot := f.object == nil
	f.object, _ = v.Value.(*hujson.Object)
	if f.object == nil {
		return
	}
	if isRoot && len(f.object.Members) == 0 {
		f.step = "  "
	}
	for _, m := range f.object.Members {
		before := m.Name.BeforeExtra
		if start := bytes.LastIndexByte(before, '\n'); start >= 0 {
			indent := indentOf(before[start+1:])
			f.step = cmp.Or(f.step, strings.TrimPrefix(indent, f.indent))
			f.indent = indent
			return
		}
	}
	f.indent += f.step
}

func (f *jsonFile) index(name string) int {
	return slices.IndexFunc(f.object.Members, func(m hujson.ObjectMember) bool {
		return m.Name.Value.(hujson.Literal).String() == name
	})
}

func (f *jsonFile) has(name string) bool { return f.index(name) >= 0 }
func (f *jsonFile) bytes() []byte        { return append([]byte(f.bom), f.root.Pack()...) }

// remove deletes an entry. The comments above it are kept, above whatever follows it.
func (f *jsonFile) remove(name string) {
	i := f.index(name)
	if i < 0 {
		return
	}
	members := f.object.Members
	next := &f.object.AfterExtra
	if i+1 < len(members) {
		next = &members[i+1].Name.BeforeExtra
	}
	f.keepComments(members[i].Name.BeforeExtra, next)
	if i > 0 && i == len(members)-1 {
		makeLast(&members[i-1].Value, members[i].Value, next)
	}
	f.object.Members = slices.Delete(members, i, i+1)
}

// keepComments moves the comments that stood above something removed to the space that followed it.
func (f *jsonFile) keepComments(above hujson.Extra, next *hujson.Extra) {
	if comments := bytes.TrimRight(above, " \t\r\n"); len(comments) > 0 {
		rest := bytes.TrimPrefix(*next, []byte(f.newline))
		*next = slices.Concat(comments, []byte(f.newline), rest)
	}
}

// makeLast lets a value end its object or list, in place of one that is removed. Anything after
// the last value would be written with a trailing comma, which JSON forbids, so it moves to end.
func makeLast(value *hujson.Value, removed hujson.Value, end *hujson.Extra) {
	if removed.AfterExtra == nil {
		*end, value.AfterExtra = slices.Concat(value.AfterExtra, *end), nil
	} else if value.AfterExtra == nil {
		value.AfterExtra = []byte{} // the user's trailing comma stays
	}
}

func (f *jsonFile) add(name string, e entry) error {
	value, err := hujson.Parse(f.withNewlines(marshalJSON(e, f.indent, f.step)))
	f.insert(name, value.Value)
	return err
}

// marshalJSON leaves & and < as they are, which json.Marshal would not.
func marshalJSON(v any, indent, step string) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, step)
	_ = encoder.Encode(v) // it holds only text and whole numbers
	return bytes.TrimSpace(text.Bytes())
}

func (f *jsonFile) restore(name string, earlier document) {
	if from := earlier.(*jsonFile); from.has(name) {
		f.insert(name, from.object.Members[from.index(name)].Value.Value)
	}
}

// insert puts an entry first, where it cannot come between a comment and what that describes.
func (f *jsonFile) insert(name string, value hujson.ValueTrimmed) {
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{Value: value}}
	if f.step != "" {
		member.Name.BeforeExtra = []byte(f.newline + f.indent)
		member.Value.BeforeExtra = []byte(" ")
		if len(f.object.Members) == 0 && len(f.object.AfterExtra) == 0 {
			f.object.AfterExtra = []byte(f.newline + strings.TrimSuffix(f.indent, f.step))
		}
	}
	f.object.Members = slices.Insert(f.object.Members, 0, member)
}
