package install

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFile edits TOML as chunks of whole lines.
type tomlFile struct {
	layout
	key    string
	chunks []chunk

	headerIndent, settingIndent string // as in the file's servers
}

// A chunk is the lines of one header, setting or comment, with the blank lines after it.
type chunk struct {
	text   []byte
	table  []string // that it opens or lies in
	server string   // that it belongs to, if any
}

func openTOML(data []byte, key string) (document, error) {
	f := &tomlFile{key: key, chunks: []chunk{{}}}
	f.layout, data = layoutOf(data)
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(data)
	var table []string
	start := 0
	for parser.NextExpression() {
		e := parser.Expression()
		offset, path := locate(e)
		if e.Kind == unstable.KeyValue {
			path = slices.Concat(table, path)
		} else if e.Kind != unstable.Comment {
			table = path
		}
		next := chunk{table: table}
		if len(path) > 1 && path[0] == key {
			next.server = path[1]
		}
		end := bytes.LastIndexByte(data[:offset], '\n') + 1
		switch {
		case len(table) != 2 || next.server == "":
		case e.Kind == unstable.KeyValue:
			f.settingIndent = indentOf(data[end:])
		default:
			f.headerIndent = indentOf(data[end:])
		}
		f.chunks[len(f.chunks)-1].text = data[start:end]
		start = end
		f.chunks = append(f.chunks, next)
	}
	f.chunks[len(f.chunks)-1].text = data[start:]
	return f, parser.Error()
}

// locate returns an offset in an expression's first line, and its dotted key.
func locate(e *unstable.Node) (offset uint32, path []string) {
	if e.Kind == unstable.Comment {
		return e.Raw.Offset, nil
	}
	for part := e.Key(); part.Next(); {
		offset = part.Node().Raw.Offset
		path = append(path, string(part.Node().Data))
	}
	return offset, path
}

func (f *tomlFile) has(name string) bool {
	return slices.ContainsFunc(f.chunks, func(c chunk) bool { return c.server == name })
}

func (f *tomlFile) remove(name string) {
	f.chunks = slices.DeleteFunc(f.chunks, func(c chunk) bool { return c.server == name })
}

func (f *tomlFile) add(name string, e entry) error {
	settings, err := toml.Marshal(e)
	text := fmt.Appendf(nil, "%s[%s.%s]\n", f.headerIndent, f.key, name)
	for line := range bytes.Lines(settings) {
		text = append(append(text, f.settingIndent...), line...)
	}
	above := bytes.TrimPrefix(f.bytes(), []byte(f.bom))
	if len(above) > 0 && !bytes.HasSuffix(above, []byte(f.newline+f.newline)) {
		text = append([]byte("\n"), text...)
	}
	f.chunks = append(f.chunks, chunk{f.withNewlines(text), []string{f.key, name}, name})
	return err
}

func (f *tomlFile) restore(name string, earlier document) {
	for _, c := range earlier.(*tomlFile).chunks {
		if c.server != name {
			continue
		}
		at := len(f.chunks)
		if len(c.table) < 2 { // a setting in a table that others share goes back under its header
			at = 1 + slices.IndexFunc(f.chunks, func(other chunk) bool { return slices.Equal(other.table, c.table) })
		}
		f.chunks = slices.Insert(f.chunks, at, c)
	}
}

func (f *tomlFile) bytes() []byte {
	var text []byte
	for _, c := range f.chunks {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, f.newline...)
		}
		text = append(text, c.text...)
	}
	return append([]byte(f.bom), text...)
}
