package records

import (
	"cmp"
	"fmt"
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
