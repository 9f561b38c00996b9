package summary

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"contextweaver/internal/results/records"
)

// maxJudgedLines bounds the work on output of which nearly all is kept.
const maxJudgedLines = 40_000

// A line is one line of a kept entry.
type line struct {
	entry  *entry
	index  int    // within the entry
	text   []byte // as it is in the payload
	source []byte // the program that a collector's prefix names
	bare   []byte // without that prefix
	indent int
	parent *line // the line that it stands under, which must be shown with it
	sequel *line // the line below, if this one is of no use without it
	verdict
	terms termSet
	shape uint64

	position int     // counts lines that are not blank, from the start
	alike    int     // lines of this shape in the payload, at least
	rarity   float64 // from 1 down, as there are more
	worth    float64
}

// outputLines returns the lines of the kept entries in order, each with its worth.
func (s *survey) outputLines() []*line {
	entries := s.output.kept
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.ordinal, b.ordinal) })
	var lines []*line
	alike := map[uint64]int{}
	heads := map[string]*line{}
	position := 0
	for i := range entries {
		e := &entries[i]
		if i > 0 {
			position += e.ordinal - entries[i-1].ordinal - 1
		}
		// The first of a template speaks for a failure that keeps coming, and for the routine of a log.
		isSpokenFor := e.repeat > 0 && (e.Timed || e.template.count > maxRepeats)
		if isSpokenFor || (len(lines) > maxJudgedLines && i < len(entries)-trailLength) {
			position++
			continue
		}
		for _, l := range s.linesOf(e, heads[string(e.Context)]) {
			position++
			l.position = position
			switch {
			case e.template == nil:
				alike[l.shape]++
			case e.repeat == 0:
				alike[l.shape] += e.template.count
			}
			if l.index == 0 {
				heads[string(records.FirstPiece(bytes.TrimSpace(l.bare), records.ContextBytes))] = l
			}
			if n := len(lines); n > 0 && lines[n-1].needs(l) {
				lines[n-1].sequel = l
			}
			lines = append(lines, l)
		}
	}
	for _, l := range lines {
		l.alike = max(alike[l.shape], 1)
		l.rarity = 1 / (1 + weights.common*math.Log2(float64(l.alike)))
	}
	shareVerdicts(lines)
	s.appraise(lines)
	return lines
}

// linesOf splits an entry into its lines that are not blank. scope is the line
// that the entry stands under, or nil.
func (s *survey) linesOf(e *entry, scope *line) []*line {
	var lines []*line
	index := 0
	for text := range bytes.Lines(e.Text) {
		l := &line{entry: e, index: index, text: bytes.TrimRight(text, " \t\r\n"), parent: scope}
		index++
		l.source, l.bare = records.CutCollector(l.text)
		l.indent = records.Indent(l.bare)
		if len(bytes.TrimSpace(l.bare)) == 0 {
			continue
		}
		var r reading
		s.words.read(l.bare, &r)
		l.terms, l.shape = r.terms, r.shape
		l.verdict = s.words.judge(l.bare)
		if len(lines) > 0 {
			l.parent = lines[len(lines)-1]
			for l.parent != lines[0] && l.parent.indent >= l.indent {
				l.parent = l.parent.parent
			}
		}
		lines = append(lines, l)
	}
	return lines
}

// needs reports whether the next line is what this one announces, or only says
// where this one is from, as "--> src/main.rs:4:5" does.
func (l *line) needs(next *line) bool {
	const locationFields = 2
	if next.position != l.position+1 {
		return false
	}
	announces := l.severity >= destructive && bytes.HasSuffix(l.text, []byte(":"))
	return announces || (next.parent == l && len(bytes.Fields(next.bare)) <= locationFields && hasLocation(next.bare))
}

// hasLocation reports whether a text names a file and a line in it, as in a.c:12 or a.ts(12,3).
func hasLocation(text []byte) bool {
	for field := range bytes.FieldsSeq(text) {
		i := bytes.IndexAny(field, ":(")
		if i > 0 && i+1 < len(field) && isDigit(field[i+1]) && !isDigit(field[i-1]) && bytes.IndexByte(field[:i], '.') >= 0 {
			return true
		}
	}
	return false
}

// shareVerdicts gives a test's verdict to the entries that end their first line
// with its name. Runners print what a test logs as it runs, and the verdict later.
func shareVerdicts(lines []*line) {
	verdicts := map[string]verdict{}
	for _, l := range lines {
		if l.isPass || l.severity >= failure {
			before, _, _ := bytes.Cut(l.bare, []byte(" ("))
			verdicts[lastField(before)] = l.verdict
		}
	}
	var shared verdict
	for _, l := range lines {
		if l.index == 0 {
			shared = verdict{}
			if name := lastField(l.bare); l.severity == harmless && isCompound(name) && bytes.IndexByte(l.entry.Text, '\n') > 0 {
				shared = verdicts[name]
			}
		}
		switch {
		case shared.isPass:
			l.verdict = shared
		case l.index == 0:
			l.severity = max(l.severity, shared.severity)
		}
	}
}

func lastField(text []byte) string { return string(text[bytes.LastIndexAny(text, " \t")+1:]) }
