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
	root    hujson.Value
	servers *hujson.Object
	step    string // one level of indentation; empty if the file is on one line
	indent  string // of an entry
}

// openJSON opens the object under key, which it adds if need be.
func openJSON(path string, data []byte, key []string) (document, error) {
	f := &jsonFile{}
	f.layout, data = layoutOf(data)
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + f.newline)
	}
	var err error
	// A comment on the last line parses only with a newline, which the file may lack.
	if f.root, err = hujson.Parse(append(slices.Clone(data), '\n')); err != nil {
		return nil, fmt.Errorf("%s is not in UTF-8; save it as that", path)
	}
	f.root.AfterExtra = f.root.AfterExtra[:len(f.root.AfterExtra)-1]
	f.enter(f.root)
	for _, name := range key {
		if f.servers == nil {
			break
		}
		if !f.has(name) {
			f.insert(name, &hujson.Object{})
		}
		f.enter(f.servers.Members[f.index(name)].Value)
	}
	if f.servers == nil {
		return nil, fmt.Errorf("%s has no object %q; add an empty one", path, key[len(key)-1])
	}
	return f, nil
}

// enter makes an object the one that is edited, and learns how its members are indented.
func (f *jsonFile) enter(v hujson.Value) {
	isRoot := f.servers == nil
	f.servers, _ = v.Value.(*hujson.Object)
	if f.servers == nil {
		return
	}
	if isRoot && len(f.servers.Members) == 0 {
		f.step = "  "
	}
	for _, m := range f.servers.Members {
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
	return slices.IndexFunc(f.servers.Members, func(m hujson.ObjectMember) bool {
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
	members := f.servers.Members
	next := &f.servers.AfterExtra
	if i+1 < len(members) {
		next = &members[i+1].Name.BeforeExtra
	}
	if comments := bytes.TrimRight(members[i].Name.BeforeExtra, " \t\r\n"); len(comments) > 0 {
		rest := bytes.TrimPrefix(*next, []byte(f.newline))
		*next = slices.Concat(comments, []byte(f.newline), rest)
	}
	if i > 0 && i == len(members)-1 && members[i].Value.AfterExtra == nil {
		// Anything after the last value would be written with a trailing comma, which JSON forbids.
		last := &members[i-1].Value
		*next, last.AfterExtra = slices.Concat(last.AfterExtra, *next), nil
	}
	f.servers.Members = slices.Delete(members, i, i+1)
}

func (f *jsonFile) add(name string, e entry) error {
	value, err := hujson.Parse(f.withNewlines(marshalJSON(e, f.indent, f.step)))
	f.insert(name, value.Value)
	return err
}

// marshalJSON leaves & and < as they are, which json.Marshal would not.
func marshalJSON(e entry, indent, step string) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, step)
	_ = encoder.Encode(e) // it holds only text and whole numbers
	return bytes.TrimSpace(text.Bytes())
}

func (f *jsonFile) restore(name string, earlier document) {
	if from := earlier.(*jsonFile); from.has(name) {
		f.insert(name, from.servers.Members[from.index(name)].Value.Value)
	}
}

// insert puts an entry first, where it cannot come between a comment and what that describes.
func (f *jsonFile) insert(name string, value hujson.ValueTrimmed) {
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{Value: value}}
	if f.step != "" {
		member.Name.BeforeExtra = []byte(f.newline + f.indent)
		member.Value.BeforeExtra = []byte(" ")
		if len(f.servers.Members) == 0 && len(f.servers.AfterExtra) == 0 {
			f.servers.AfterExtra = []byte(f.newline + strings.TrimSuffix(f.indent, f.step))
		}
	}
	f.servers.Members = slices.Insert(f.servers.Members, 0, member)
}
