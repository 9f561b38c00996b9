package part

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/syntax"
)

const (
	maxUnits = 200_000

	uncertainEnd = "Its end is uncertain: the result stops within it, or its syntax is unusual."
)

type kind uint8

const (
	declaration kind = iota
	extension        // of a type, as Rust's impl
	file
	commit
	section
	report
)

// A unit is a part with its names.
type unit struct {
	Part
	kind   kind
	name   string
	alias  string // as the outline has it, if that differs
	parent *unit

	similarity float64 // to a name that was not found
}

// A text is a result, or one of the files in it.
type text struct {
	data   []byte
	starts []int // of its lines, and then its size
}

func newText(data []byte) text {
	t := text{data: data, starts: make([]int, 1, bytes.Count(data, []byte("\n"))+2)}
	for line := range bytes.Lines(data) {
		t.starts = append(t.starts, t.starts[len(t.starts)-1]+len(line))
	}
	return t
}

func (t text) lineCount() int { return len(t.starts) - 1 }

// line returns a line, counted from 1, without its line break.
func (t text) line(n int) []byte {
	return bytes.TrimRight(t.data[t.starts[n-1]:t.starts[n]], "\r\n")
}

// lines returns the part that some whole lines make.
func (t text) lines(first, last int) Part {
	last = max(first, min(last, t.lineCount()))
	return Part{Start: t.starts[first-1], End: t.starts[last], First: first, Last: last}
}

// lastFilled returns the last line that is not blank, at or above a line.
func (t text) lastFilled(n int) int {
	for n > 1 && len(bytes.TrimSpace(t.line(n))) == 0 {
		n--
	}
	return n
}

// unitsOf lists the units of a result, and of each file if it has several.
func unitsOf(data []byte) (units []*unit) {
	files := records.Files(data)
	if files == nil {
		return newText(data).units()
	}
	linesAbove, counted := 0, 0
	for _, f := range files {
		if len(units) >= maxUnits {
			break
		}
		linesAbove += bytes.Count(data[counted:f.Start], []byte("\n"))
		counted = f.Start
		t := newText(data[f.Start:f.End])
		whole := &unit{kind: file, name: f.Name, Part: Part{End: len(t.data), First: 1, Last: max(t.lineCount(), 1)}}
		for _, u := range append([]*unit{whole}, t.units()...) {
			u.Start, u.End = u.Start+f.Start, u.End+f.Start
			u.First, u.Last = u.First+linesAbove, u.Last+linesAbove
			if u.parent == nil && u != whole {
				u.parent = whole
			}
			units = append(units, u)
		}
	}
	return units
}

func (t text) units() (units []*unit) {
	if len(t.data) == 0 {
		return nil
	}
	switch doc := records.Split(t.data); doc.Format {
	case "source code":
		return t.declarations()
	case "diff", "git log":
		return t.changedFiles(doc)
	case "Markdown", "HTML":
		return t.sections(doc)
	case "prose":
		units = t.sections(doc)
	}
	// Output that quotes much code, or a short file, may be taken for any format.
	if reports := t.reports(); len(reports) > 0 {
		return reports
	}
	if units != nil {
		return units
	}
	return slices.DeleteFunc(t.declarations(), func(u *unit) bool { return u.First == u.Last })
}

func (t text) declarations() (units []*unit) {
	var around []*unit
	for _, d := range records.Declarations(t.data) {
		u := &unit{Part: t.lines(d.First, d.Last), name: string(d.Name), alias: string(d.Title)}
		if len(d.Owner) > 0 {
			u.name = string(d.Owner) + "." + u.name
		}
		if d.Kind == syntax.Extension {
			u.kind = extension
		}
		if d.IsDoubtful {
			u.Doubt = uncertainEnd
		}
		if d.Depth > 0 {
			u.parent = around[d.Depth-1]
		}
		around = append(around[:d.Depth], u)
		units = append(units, u)
	}
	return units
}

// changedFiles lists the files of a diff, each within its commit if there are any.
func (t text) changedFiles(doc records.Document) (units []*unit) {
	const shortHash = 7
	var current *unit
	for r := range doc.Records {
		switch {
		case len(units) == maxUnits:
			return units
		case len(r.Fields) > 0 && r.Fields[0].Name == "commit":
			if current != nil {
				current.Part = t.lines(current.First, t.lastFilled(r.Line-1))
			}
			hash := string(r.Fields[0].Value)
			current = &unit{kind: commit, name: hash[:shortHash], alias: hash}
			current.Part = t.lines(r.Line, t.lastFilled(t.lineCount()))
			units = append(units, current)
		case r.LastLine > 0:
			u := &unit{kind: file, Part: t.lines(r.Line, r.LastLine), parent: current}
			u.name, u.alias = pathsOf(t.data[u.Start:u.End])
			if u.name != "" {
				units = append(units, u)
			}
		}
	}
	return units
}

// pathsOf reads the path of a changed file from the head of its diff, and its former path if it had another.
func pathsOf(diff []byte) (path, former string) {
	for raw := range bytes.Lines(diff) {
		line := string(bytes.TrimSpace(records.AppendDisplayed(nil, raw[:min(len(raw), 8*maxNameBytes)])))
		switch mark, rest, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(mark, "@@"):
			return cmp.Or(path, former), former
		case rest == "/dev/null", strings.HasPrefix(rest, "/dev/null\t"):
		case mark == "+++":
			path = cleanPath(rest)
		case mark == "---":
			former = cleanPath(rest)
		case strings.HasPrefix(line, "rename from "):
			former = cleanPath(strings.TrimPrefix(line, "rename from "))
		case strings.HasPrefix(line, "diff --git "):
			start := max(strings.LastIndex(rest, " b/"), strings.LastIndex(rest, ` "b/`))
			if start < 0 {
				start = strings.LastIndex(rest, " ")
			}
			path = cleanPath(rest[start+1:])
		}
	}
	return cmp.Or(path, former), former
}

// cleanPath removes what a diff adds to a path: a time, quotes, and "a/" or "b/".
func cleanPath(path string) string {
	path, _, _ = strings.Cut(path, "\t")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	if strings.HasPrefix(path, "a/") || strings.HasPrefix(path, "b/") {
		return path[len("a/"):]
	}
	return path
}

// sections lists the headings of a page, each with what stands under it.
func (t text) sections(doc records.Document) (units []*unit) {
	var headings []records.Record
	for r := range doc.Records {
		isPageTitle := doc.Format == "HTML" && !bytes.EqualFold(t.data[r.Start:min(r.Start+2, r.End)], []byte("<h"))
		if r.Level > 0 && !isPageTitle && len(headings) < maxUnits {
			headings = append(headings, *r)
		}
	}
	slices.SortFunc(headings, func(a, b records.Record) int { return a.Start - b.Start })
	var open []int // the sections around the current one
	for i, h := range headings {
		for len(open) > 0 && headings[open[len(open)-1]].Level >= h.Level {
			t.endBefore(units[open[len(open)-1]], &h)
			open = open[:len(open)-1]
		}
		u := &unit{kind: section, name: string(h.Text), Part: t.lines(h.Line, t.lastFilled(t.lineCount()))}
		u.alias = strings.TrimLeft(strings.ReplaceAll(u.name, "`", ""), "0123456789. ")
		if len(bytes.TrimSpace(t.data[u.Start:h.Start])) > 0 {
			u.Start = h.Start
		}
		if len(open) > 0 {
			u.parent = units[open[len(open)-1]]
		}
		units, open = append(units, u), append(open, i)
	}
	return units
}

// endBefore ends a section at a heading, which in HTML may be in the middle of a line.
func (t text) endBefore(u *unit, next *records.Record) {
	isWithinLine := len(bytes.TrimSpace(t.data[t.starts[next.Line-1]:next.Start])) > 0
	if isWithinLine || next.Line == u.First {
		u.Last, u.End = next.Line, next.Start
		return
	}
	u.Last = t.lastFilled(next.Line - 1)
	u.End = t.starts[u.Last]
}
