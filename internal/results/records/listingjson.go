package records

import (
	"bytes"

	"contextweaver/internal/base/rawjson"
)

// splitFileTree claims the JSON trees of filesystem servers and of tree -J:
// nested objects with a name, a type and children.
func splitFileTree(src source) (Document, bool) {
	head := src.head()
	tree := bytes.TrimSpace(src.data[src.start:])
	names, kinds := bytes.Count(head, []byte(`"name"`)), 0
	for _, kind := range []string{`"file"`, `"directory"`, `"dir"`, `"folder"`} {
		kinds += bytes.Count(head, []byte(kind))
	}
	isNested := bytes.Contains(head, []byte(`"children"`)) || bytes.Contains(head, []byte(`"contents"`))
	if names < 4 || kinds*10 < names*8 || !isNested || !opens(tree[0]) || !rawjson.Valid(tree) {
		return Document{}, false
	}
	if !(&fileTreeWalker{source: src, yield: func(listed) bool { return true }}).walk(tree, nil, 0) {
		return Document{}, false
	}
	doc := listingDocument(src, "JSON directory tree", func(yield func(listed) bool) {
		(&fileTreeWalker{source: src, yield: yield}).walk(tree, nil, 0)
	})
	doc.JSON = func() []byte { return tree }
	return doc, true
}

type fileTreeWalker struct {
	source
	yield  func(listed) bool
	fields []Field
}

// walk yields an entry and all below it, or an array of them. It stops at
// anything else.
func (w *fileTreeWalker) walk(value, dir []byte, level int) (ok bool) {
	if level > maxListingLevels || !opens(value[0]) {
		return false
	}
	if value[0] == '[' {
		for entry := range rawjson.Elements(value) {
			if !w.walk(entry, dir, level+1) {
				return false
			}
		}
		return true
	}
	start := rawjson.Offset(w.data, value)
	e := listed{start: start, end: start + len(value), dir: dir}
	name, children, ok := w.readEntry(value)
	if e.isNote = name == nil; len(w.fields) > 2 || len(name) == 0 {
		e.fields = w.fields
	} else {
		e.text = name
	}
	if !ok || !w.yield(e) {
		return false
	}
	return children == nil || w.walk(children, joinPath(dir, name), level+1)
}

func (w *fileTreeWalker) readEntry(object []byte) (name, children []byte, ok bool) {
	w.fields = w.fields[:0]
	for key, value := range rawjson.Members(object) {
		switch {
		case value[0] == '[' && (string(key) == "children" || string(key) == "contents"):
			children = value
			continue
		case opens(value[0]):
			return nil, nil, false
		case value[0] == '"':
			value = rawjson.Unquote(value)
		}
		if string(key) == "name" {
			name = value
		}
		w.fields = append(w.fields, Field{Name: string(key), Value: value})
	}
	return name, children, len(w.fields) > 0
}
