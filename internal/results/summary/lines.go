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
	isLast bool  // of its entry
	parent *line // the line that it stands under, which must be shown with it
	sequel *line // the line below, if this one is of no use without it
	verdict
	terms termSet
	shape uint64

	position int // counts lines that are not blank, from the start
	alike    *likeness
	worth    float64
}

// A likeness counts the lines that differ only in numbers and ids and, if they
// report something, in paths.
type likeness struct {
	count    int // at least
	first    *line
	lastLine int // at which an entry with one of them starts
}

// outputLines returns the lines of the kept entries in order, each with its worth.
func (s *survey) outputLines() []*line {
	entries := s.output.kept
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.ordinal, b.ordinal) })
	var lines []*line
	alike := map[uint64]*likeness{}
	heads := map[string]*line{}
	position := 0
	for i := range entries {
		e := &entries[i]
		if i > 0 {
			position += e.ordinal - entries[i-1].ordinal - 1
		}
		// The first of a template speaks for a failure that keeps coming, and for the routine of a log.
		isSpokenFor := e.repeat > 0 && e.areTooMany(e.template.count)
		if isSpokenFor || (len(lines) > maxJudgedLines && i < len(entries)-trailLength) {
			position++
			continue
		}
		for _, l := range s.linesOf(e, heads[string(e.Context)]) {
			position++
			l.position = position
			if alike[l.shape] == nil {
				alike[l.shape] = &likeness{first: l}
			}
			l.alike = alike[l.shape]
			l.alike.add(e)
			if l.index == 0 {
				heads[string(records.FirstPiece(bytes.TrimSpace(l.bare), records.ContextBytes))] = l
			}
			if n := len(lines); n > 0 && lines[n-1].needs(l) {
				lines[n-1].sequel = l
			}
			lines = append(lines, l)
		}
	}
	s.rejudgeMarked(lines)
	shareVerdicts(lines)
	s.appraise(lines)
	return lines
}

// add counts a line of an entry, and of all that the entry is the first of.
func (k *likeness) add(e *entry) {
	switch {
	case e.template == nil:
		k.count++
	case e.repeat == 0:
		k.count += e.template.count
		k.lastLine = max(k.lastLine, e.template.lastLine)
	}
}

// rarity falls from 1 as there are more.
func (k *likeness) rarity() float64 {
	return 1 / (1 + weights.common*math.Log2(float64(max(k.count, 1))))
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
		if l.severity >= warning {
			_, l.shape = s.words.signatureOf(l.bare)
			l.shape += uint64(l.severity)
		}
		if len(lines) > 0 {
			l.parent = lines[len(lines)-1]
			for l.parent != lines[0] && l.parent.indent >= l.indent {
				l.parent = l.parent.parent
			}
		}
		lines = append(lines, l)
	}
	if len(lines) > 0 {
		lines[len(lines)-1].isLast = true
	}
	return lines
}

func (l *line) number() int { return cmp.Or(l.entry.InnerLine, l.entry.Line) + l.index }

// needs reports whether the next line is what this one announces, or only says
// where this one is from, as "--> src/main.rs:4:5" does.
func (l *line) needs(next *line) bool {
	const locationFields = 2
	if next.position != l.position+1 {
		return false
	}
	announces := bytes.HasSuffix(l.text, []byte(":")) && (l.severity >= destructive || next.parent == l)
	return announces || (next.parent == l && len(bytes.Fields(next.bare)) <= locationFields && hasLocation(next.bare))
}

func hasLocation(text []byte) bool { return slices.ContainsFunc(bytes.Fields(text), isLocation) }

// rejudgeMarked reads past a mark that a tool puts on every line of one report.
// The first line keeps its severity, and the rest are judged by what they say.
func (s *survey) rejudgeMarked(lines []*line) {
	for i, l := range lines {
		for _, mark := range reportMarks {
			rest, isMarked := bytes.CutPrefix(l.bare, []byte(mark))
			if isMarked && i > 0 && bytes.HasPrefix(lines[i-1].bare, []byte(mark)) {
				l.verdict = s.words.judge(rest)
				l.severity = max(l.severity, mention)
			}
		}
	}
}

// shareVerdicts gives a test's verdict to the entries that end their first line
// with its name. Runners print what a test logs as it runs, and the verdict later.
func shareVerdicts(lines []*line) {
	verdicts := map[string]verdict{}
	passed := map[*entry]bool{}
	for _, l := range lines {
		passed[l.entry] = passed[l.entry] || l.isPass
		if l.isPass || l.severity >= failure {
			before, _, _ := bytes.Cut(l.bare, []byte(" ("))
			verdicts[lastField(before)] = l.verdict
		}
	}
	var shared verdict
	for _, l := range lines {
		if l.index == 0 {
			shared = verdict{isPass: passed[l.entry] && l.entry.severity < warning}
			if name := lastField(l.bare); l.severity == harmless && !shared.isPass && isCompound(name) && bytes.IndexByte(l.entry.Text, '\n') > 0 {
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
