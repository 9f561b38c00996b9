package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// jsonFile edits JSON with comments, and leaves the bytes around an edit as they are.
type jsonFile struct {
	layout
	root    hujson.Value
	servers *hujson.Object
	indent  string // of an entry
}

func openJSON(path string, data []byte, key string) (document, error) {
	f := &jsonFile{indent: "    "}
	f.layout, data = layoutOf(data)
	var err error
	// A comment on the last line parses only with a newline, which the file may lack.
	if f.root, err = hujson.Parse(append(slices.Clone(data), '\n')); err != nil {
		return nil, fmt.Errorf("%s is not in UTF-8; save it as that", path)
	}
	f.root.AfterExtra = f.root.AfterExtra[:len(f.root.AfterExtra)-1]
	if list := f.root.Find("/" + key); list != nil {
		f.servers, _ = list.Value.(*hujson.Object)
	}
	if f.servers == nil {
		return nil, fmt.Errorf("%s has no object %q; add an empty one", path, key)
	}
	if len(f.servers.Members) > 0 {
		before := f.servers.Members[0].Name.BeforeExtra
		f.indent = string(before[len(bytes.TrimRight(before, " \t")):])
	}
	return f, nil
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

func (f *jsonFile) add(name string, entry map[string]any) error {
	text, err := json.MarshalIndent(entry, f.indent, f.indent[:len(f.indent)/2])
	if err != nil {
		return err
	}
	value, err := hujson.Parse(f.withNewlines(text))
	f.insert(name, value.Value)
	return err
}

func (f *jsonFile) restore(name string, earlier document) {
	if from := earlier.(*jsonFile); from.has(name) {
		f.insert(name, from.servers.Members[from.index(name)].Value.Value)
	}
}

// insert puts an entry first, where it cannot come between a comment and what that describes.
func (f *jsonFile) insert(name string, value hujson.ValueTrimmed) {
	f.servers.Members = slices.Insert(f.servers.Members, 0, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: []byte(f.newline + f.indent), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: value},
	})
}
