package records

import (
	"bytes"

	"gopkg.in/yaml.v3"
)

// maxYAMLBytes bounds what is parsed, since the parser's tree is some fifty
// times the size of the text. The rest is split into lines.
const maxYAMLBytes = 2 << 20

// splitYAML claims block-style YAML, of one document or many.
func splitYAML(src source) (Document, bool) {
	if !looksLikeYAML(src.head()) {
		return Document{}, false
	}
	w := yamlWriter{translation: translation{source: src}}
	roots := w.parse()
	if len(roots) == 0 {
		return Document{}, false
	}
	w.aliasBudget = 4*w.rest + 1<<16
	if len(roots) == 1 {
		w.write(roots[0], w.rest, 0)
	} else {
		w.write(&yaml.Node{Kind: yaml.SequenceNode, Content: roots, Line: 1}, w.rest, 0)
	}
	t := w.translation
	return Document{Format: "YAML", JSON: t.wholeValue(), Records: func(yield func(*Record) bool) {
		for r := range t.records {
			if !yield(r) {
				return
			}
		}
		yamlComments(t.data[:t.rest], t.start, yield)
	}}, true
}

// looksLikeYAML wants nothing at the margin but keys, items and comments, and
// no key there twice, as a log of "INFO: …" lines has.
func looksLikeYAML(head []byte) bool {
	lines, keys, nested := 0, 0, 0
	seen := map[string]bool{}
	for line := range bytes.Lines(head) {
		text := bytes.TrimSpace(line)
		isCut := len(head) == sniffBytes && line[len(line)-1] != '\n'
		if len(text) == 0 || text[0] == '#' || isCut {
			continue
		}
		key := yamlKey(bytes.TrimLeft(text, "- "))
		switch {
		case bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("%YAML")) || string(text) == "...":
			clear(seen)
			continue
		case line[0] == ' ' && lines > 0, line[0] == '-' && (len(text) == 1 || text[1] == ' '):
			isItemUnderKey := line[0] == '-' && len(seen) > 0
			if key != nil || isItemUnderKey {
				nested++
			}
		case key == nil || seen[string(key)] || line[0] == ' ' || line[0] == '\t':
			return false
		default:
			seen[string(key)] = true
		}
		lines++
		if key != nil && (key[0] < 'A' || key[0] > 'Z' || nested > 0) {
			keys++
		}
	}
	return keys > 1 && (nested > 0 || keys > 3) && (len(seen) > 0 || keys*3 > lines)
}

// yamlKey returns the key that a line starts with, if it is one word or quoted.
func yamlKey(text []byte) []byte {
	key, _, ok := bytes.Cut(text, []byte(": "))
	if !ok {
		key, ok = bytes.CutSuffix(text, []byte(":"))
	}
	isPhrase := !startsAny(key, `"`, "'") && bytes.ContainsAny(key, " \t(*`[")
	isPlace := endsAny(bytes.TrimRight(key, "0123456789"), ":") // as in "main.go:12:3: unused"
	if !ok || len(key) == 0 || isPhrase || isPlace {
		return nil
	}
	return key
}

// yamlComments yields each block of comments with the line that it explains.
func yamlComments(data []byte, start int, yield func(*Record) bool) {
	lines := lineCounter{data: data}
	var record Record
	for start < len(data) {
		line, next := lineAt(data, start)
		end, comments := start, 0
		for ; bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && comments < maxEntryLines; comments++ {
			from := next
			line, next = lineAt(data, from)
			end = from + len(line)
		}
		if comments > 0 {
			record = Record{Role: Passage, Unit: "comments", Start: start, End: end, Line: lines.at(start), Text: data[start:end]}
			if !yield(&record) {
				return
			}
		}
		start = next
	}
}
