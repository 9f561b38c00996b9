package records

import (
	"bytes"
	"iter"
)

const (
	maxListingLevels = 64
	outlinePaths     = 40 // an outline goes deeper while it has no more than these
)

// A listed is a file or a directory in a listing, or else a note about it.
type listed struct {
	start, end int
	dir        []byte // the path of its parent
	text       []byte
	fields     []Field // instead of text
	isPath     bool    // text includes dir
	isNote     bool
}

// splitListing claims the output of tree, find and ls.
func splitListing(src source) (Document, bool) {
	var lines, drawn, long, paths, dirs, words int
	for line := range bytes.Lines(src.head()) {
		line = bytes.TrimRight(line, "\r\n")
		switch _, name := treeBranch(line); {
		case len(line) == 0 || bytes.HasPrefix(line, []byte("total ")):
			continue
		case name != nil:
			drawn++
		case hasFileMode(line):
			long++
		case isListedDir(line):
			dirs++
		case isFilePath(line) && !isBase64Line(line) && bytes.ContainsAny(line, `/\`) && !bytes.ContainsAny(line[min(2, len(line)):], ":,"):
			paths++
		case bytes.Count(line, []byte(" ")) < 2 && line[0] > ' ' && !bytes.ContainsAny(line, ":,;\t"):
			words++
		}
		lines++
	}
	mostly := func(n int) bool { return n > 3 && (n+2)*10 >= lines*9 }
	first, _ := lineAt(src.head(), 0)
	switch {
	case mostly(drawn):
		return listingDocument(src, "directory tree", src.drawnTree), true
	case mostly(long + dirs), isListedDir(first) && dirs > 1 && mostly(dirs+words):
		return listingDocument(src, "directory listing", src.lsEntries), true
	case paths > words && mostly(paths+words):
		return listingDocument(src, "list of paths", src.pathList), true
	}
	return Document{}, false
}

// isBase64Line recognises a line of a certificate or an attachment by its width.
func isBase64Line(line []byte) bool {
	return (len(line) == 64 || len(line) == 70 || len(line) == 76) && !bytes.ContainsAny(line, `.-_\ `)
}

// listingDocument yields each entry under its directory, then the top levels as an outline.
func listingDocument(src source, format string, entries iter.Seq[listed]) Document {
	return Document{Format: format, Records: func(yield func(*Record) bool) {
		lines := lineCounter{data: src.data}
		var levels dirLevels
		var record Record
		for e := range entries {
			record = Record{Role: Passage, Unit: "entries", Start: e.start, End: e.end, Line: lines.at(e.start), Text: e.text, Fields: e.fields}
			if e.isNote {
				record.Role = Lead
			} else if !e.isPath {
				record.Context = e.dir
			}
			levels.add(e)
			if !yield(&record) {
				return
			}
		}
		levels.top().outline(src.data, "directories", yield)
	}}
}

// dirLevels counts, for each depth, the entries below each directory.
type dirLevels [16]pathTally

func (l *dirLevels) add(e listed) {
	for depth, i := 0, 1; i <= len(e.dir) && depth < len(l); i++ {
		if i == len(e.dir) || e.dir[i] == '/' || e.dir[i] == '\\' {
			l[depth].add(e.dir[:i], e.start, e.end)
			depth++
		}
	}
}

// top returns the first level that branches, without the root that its
// directories share, and the next level too if both are short.
func (l *dirLevels) top() *pathTally {
	depth := 0
	for depth < len(l)-2 && len(l[depth].paths) == 1 && len(l[depth+1].paths) > 0 {
		depth++
	}
	top := &pathTally{paths: l[depth].paths}
	if below := l[depth+1].paths; len(top.paths)+len(below) <= outlinePaths {
		top.paths = append(top.paths, below...)
	}
	if depth > 0 {
		for _, p := range top.paths {
			p.name = p.name[min(len(l[depth-1].paths[0].name)+1, len(p.name)):]
		}
	}
	return top
}

// filledLines yields the lines that are not blank, with their offsets.
func (s source) filledLines(yield func(int, []byte) bool) {
	for start := s.start; start < len(s.data); {
		line, next := lineAt(s.data, start)
		if !isBlank(line) && !yield(start, line) {
			return
		}
		start = next
	}
}

func (s source) pathList(yield func(listed) bool) {
	for start, line := range s.filledLines {
		dir := bytes.TrimPrefix(line[:max(bytes.LastIndexAny(line, `/\`), 0)], []byte("./"))
		if string(dir) == "." {
			dir = nil
		}
		isNote := bytes.Contains(line, []byte(": ")) // "find: ‘x’: Permission denied"
		if isNote {
			dir = nil
		}
		if !yield(listed{start: start, end: start + len(line), dir: dir, text: line, isPath: true, isNote: isNote}) {
			return
		}
	}
}

// treeBranch returns how far in a line such as "│   ├── name" is drawn, and
// the name, or nil if the line is no branch.
func treeBranch(line []byte) (indent int, name []byte) {
	const strokes = "│├└─┬|`+\\- \u00a0"
	rest := bytes.TrimLeft(line, strokes)
	drawing := line[:len(line)-len(rest)]
	for _, fork := range []string{"├─", "└─", "|-- ", "`-- ", "+-- ", "+---", `\---`} {
		if i := bytes.Index(drawing, []byte(fork)); i >= 0 && len(rest) > 0 {
			if space := bytes.IndexByte(drawing[i:], ' '); space >= 0 && !bytes.Contains(drawing, []byte("┬")) {
				rest = line[i+space+1:]
			}
			return len(bytes.Runes(drawing[:i])), rest
		}
	}
	return 0, nil
}

func (s source) drawnTree(yield func(listed) bool) {
	type parent struct {
		indent int
		path   []byte
	}
	parents := []parent{{indent: -1}}
	var previous []byte
	previousIndent := 0
	for start, line := range s.filledLines {
		e := listed{start: start, end: start + len(line), text: line, isNote: true}
		if indent, name := treeBranch(line); name != nil {
			if previous != nil && indent > previousIndent && len(parents) < maxListingLevels {
				parents = append(parents, parent{previousIndent, joinPath(parents[len(parents)-1].path, previous)})
			}
			for parents[len(parents)-1].indent >= indent {
				parents = parents[:len(parents)-1]
			}
			e.dir, e.text, e.isNote = parents[len(parents)-1].path, name, false
			previous, previousIndent = name, indent
		}
		if !yield(e) {
			return
		}
	}
}

func joinPath(dir, name []byte) []byte {
	if _, after, ok := bytes.Cut(name, []byte("]  ")); ok { // tree -s prints "[4096]  name".
		name = after
	}
	name = FirstPiece(bytes.TrimSuffix(name, []byte("/")), maxContext)
	if len(dir) == 0 {
		return name
	}
	return bytes.Join([][]byte{dir, name}, []byte("/"))
}

func hasFileMode(line []byte) bool {
	return len(line) > 30 && bytes.IndexByte([]byte("-dlcbps"), line[0]) >= 0 && len(bytes.Trim(line[1:10], "rwxsStT-")) == 0 && line[1] != '-'
}

// isListedDir recognises the line with which ls -R starts a directory.
func isListedDir(line []byte) bool {
	path, ok := bytes.CutSuffix(line, []byte(":"))
	return ok && len(path) > 0 && (string(path) == "." || isFilePath(path) || path[0] == '.' || path[0] == '/')
}

func (s source) lsEntries(yield func(listed) bool) {
	var dir []byte
	var cells [][]byte
	var fields []Field
	for start, line := range s.filledLines {
		e := listed{start: start, end: start + len(line), dir: dir, text: line}
		switch {
		case bytes.HasPrefix(line, []byte("total ")):
			continue
		case hasFileMode(line):
			if cells, _, _ = wordColumns(6).read(line, 0, cells[:0]); len(cells) == 6 && startsWithDigit(cells[4]) {
				modified, name := cutListedTime(cells[5])
				fields = append(fields[:0], Field{Name: "name", Value: name}, Field{Name: "size", Value: cells[4]}, Field{Name: "modified", Value: modified},
					Field{Name: "mode", Value: cells[0]}, Field{Name: "owner", Value: cells[2]}, Field{Name: "group", Value: cells[3]})
				e.text, e.fields = nil, fields
			}
		case isListedDir(line):
			if dir = bytes.TrimPrefix(line[:len(line)-1], []byte("./")); string(dir) == "." {
				dir = nil
			}
			continue
		}
		if !yield(e) {
			return
		}
	}
}

// cutListedTime parts "Jan  2 15:04 name", or the same with an ISO time.
func cutListedTime(text []byte) (modified, name []byte) {
	words := 3
	if leadingDigits(text) == 4 && !hasTime(text) {
		words = 2
	}
	name = text
	for range words {
		_, name, _ = bytes.Cut(name, []byte(" "))
		name = bytes.TrimLeft(name, " ")
	}
	return bytes.TrimSpace(text[:len(text)-len(name)]), name
}
