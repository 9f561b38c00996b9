package records

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
)

const maxTalliedPaths = 4096

// A pathTally counts what stands under each file or directory, for an outline.
type pathTally struct {
	paths  []*talliedPath
	byName map[string]*talliedPath
}

type talliedPath struct {
	name       string
	count      int
	start, end int // of its first mention
}

func (t *pathTally) add(name []byte, start, end int) {
	p := t.byName[string(name)]
	if p == nil {
		if len(t.paths) == maxTalliedPaths {
			return
		}
		if t.byName == nil {
			t.byName = map[string]*talliedPath{}
		}
		p = &talliedPath{name: string(name), start: start, end: end}
		t.paths, t.byName[p.name] = append(t.paths, p), p
	}
	p.count++
}

// outline yields the paths as headings, the fullest first, since the end of a
// long outline is cut off.
func (t *pathTally) outline(data []byte, unit string, yield func(*Record) bool) {
	// They are in the order of the text now, in which lines are cheap to count.
	lines := lineCounter{data: data}
	headings, counts := make([]*Record, len(t.paths)), map[*Record]int{}
	for i, p := range t.paths {
		headings[i] = &Record{
			Role: Heading, Set: "the outline", Unit: unit,
			Start: p.start, End: p.end, Line: lines.at(p.start), Text: fmt.Appendf(nil, "%s (%d)", p.name, p.count),
		}
		counts[headings[i]] = p.count
	}
	slices.SortStableFunc(headings, func(a, b *Record) int { return cmp.Compare(counts[b], counts[a]) })
	for _, h := range headings {
		if !yield(h) {
			return
		}
	}
}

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
