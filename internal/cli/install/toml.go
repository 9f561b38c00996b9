package install

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFile edits TOML as runs of whole lines.
type tomlFile struct {
	layout
	key  string
	runs []run
}

// A run is the lines of one header, setting or comment, with the blank lines after it.
type run struct {
	text   []byte
	table  []string // that it opens or lies in
	server string   // that it belongs to, if any
}

func openTOML(data []byte, key string) (document, error) {
	f := &tomlFile{key: key, runs: []run{{}}}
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
		next := run{table: table}
		if len(path) > 1 && path[0] == key {
			next.server = path[1]
		}
		end := bytes.LastIndexByte(data[:offset], '\n') + 1
		f.runs[len(f.runs)-1].text, start = data[start:end], end
		f.runs = append(f.runs, next)
	}
	f.runs[len(f.runs)-1].text = data[start:]
	return f, parser.Error()
}

// locate returns an offset in an expression's first line, and its dotted key.
func locate(e *unstable.Node) (offset uint32, path []string) {
	if e.Kind == unstable.Comment {
		return e.Raw.Offset, nil
	}
	for part := e.Key(); part.Next(); {
		offset, path = part.Node().Raw.Offset, append(path, string(part.Node().Data))
	}
	return offset, path
}

func (f *tomlFile) has(name string) bool {
	return slices.ContainsFunc(f.runs, func(r run) bool { return r.server == name })
}

func (f *tomlFile) remove(name string) {
	f.runs = slices.DeleteFunc(f.runs, func(r run) bool { return r.server == name })
}

func (f *tomlFile) add(name string, entry map[string]any) error {
	text, err := toml.Marshal(entry)
	text = append([]byte("["+f.key+"."+name+"]\n"), text...)
	f.runs = append(f.runs, run{f.ended(text), []string{f.key, name}, name})
	return err
}

func (f *tomlFile) restore(name string, earlier document) {
	for _, r := range earlier.(*tomlFile).runs {
		if r.server != name {
			continue
		}
		at := len(f.runs)
		if len(r.table) < 2 { // a setting in a table that others share goes back under its header
			at = 1 + slices.IndexFunc(f.runs, func(other run) bool { return slices.Equal(other.table, r.table) })
		}
		f.runs = slices.Insert(f.runs, at, r)
	}
}

func (f *tomlFile) bytes() []byte {
	var text []byte
	for _, r := range f.runs {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, f.newline...)
		}
		text = append(text, r.text...)
	}
	return append([]byte(f.bom), text...)
}
