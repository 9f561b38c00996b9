package part

import (
	"bytes"
	"path"
	"strings"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/syntax"
)

// Declared returns the names that source code or a diff declares: those of
// functions, types, constants in capitals, and changed files without their extension.
func Declared(code []byte) map[string]bool {
	names := map[string]bool{}
	add := func(d syntax.Declaration) {
		isConstant := len(d.Name) > 1 && bytes.Equal(d.Name, bytes.ToUpper(d.Name))
		if d.Kind != syntax.Value || isConstant {
			names[string(d.Name)] = true
		}
	}
	t := newText(code)
	var files []*unit
	if doc := records.Split(code); doc.Format == "diff" || doc.Format == "git log" {
		files = t.changedFiles(doc)
	}
	if len(files) == 0 {
		for _, d := range records.Declarations(code) {
			add(d)
		}
	}
	for _, f := range files {
		stem, _, _ := strings.Cut(path.Base(f.name), ".")
		names[stem] = true
		for n := f.First; n <= f.Last; n++ {
			if d, found := syntax.Declared(codeOf(t.line(n))); found {
				add(d)
			}
		}
	}
	return names
}

// codeOf returns the code in a line of a diff: what follows its sign, or the function that a hunk names.
func codeOf(line []byte) []byte {
	if _, function, isHunk := bytes.Cut(line, []byte(" @@ ")); isHunk {
		return function
	}
	if len(line) == 0 || !bytes.ContainsAny(line[:1], " +-") {
		return nil
	}
	return line[1:]
}
