package records

import (
	"bytes"
	"fmt"
	"slices"
)

// A textWalker emits the records of a text. Each format says which lines open a
// scope, such as a heading, a function or a directory, and the walker gives
// what stands in the scope its context.
type textWalker struct {
	*emitter
	start   int
	scopes  []scope // the outermost first
	tallies []tally
	tallyAt map[string]int
}

// A scope lasts until a line that is no deeper than the one that opened it.
type scope struct {
	depth          int
	title, context []byte
	isFunction     bool
}

// walkedText returns the document whose records walk emits.
func walkedText(src source, format, unit string, walk func(*textWalker)) Document {
	return textDocument(src, format, unit, func(e *emitter) {
		w := textWalker{emitter: e, start: src.start, tallyAt: map[string]int{}}
		walk(&w)
		w.outlineTallies()
	})
}

// lines yields the lines that are not blank, for as long as records are wanted.
func (w *textWalker) lines(yield func(int, []byte) bool) {
	for at, line := range textLines(w.data, w.start) {
		if isBlank(line) {
			continue
		}
		if w.stopped || !yield(at, line) {
			return
		}
	}
}

// leave closes the scopes at a depth and below it, and returns the one that is then innermost.
func (w *textWalker) leave(depth int) scope {
	for len(w.scopes) > 0 && w.scope().depth >= depth {
		w.scopes = w.scopes[:len(w.scopes)-1]
	}
	return w.scope()
}

func (w *textWalker) scope() scope {
	if len(w.scopes) == 0 {
		return scope{}
	}
	return w.scopes[len(w.scopes)-1]
}

// lastLine returns the line of the byte before an offset.
func (w *textWalker) lastLine(end int) int { return w.emitter.lines.at(max(end-1, 0)) }

// stray emits a line that is outside the format's structure. The first and the
// last line of a text tend to speak for the whole, as totals do.
func (w *textWalker) stray(at int, line []byte) {
	r := Record{Role: Entry, Set: "other output", Unit: "lines", Start: at, End: at + len(line), Text: line}
	switch {
	case isComplaint(line):
		r.Role = Alert
	case at == w.start || len(bytes.TrimLeft(w.data[r.End:], " \r\n")) == 0:
		r.Role = Lead
	}
	w.emit(r)
}

// isComplaint recognises a command's error, as in "find: ‘a’: Permission denied".
func isComplaint(line []byte) bool {
	command, rest := cutWhile(line, func(c byte) bool { return ('a' <= c && c <= 'z') || c == '/' })
	if len(command) <= 1 || !startsAny(rest, ": ") || startsAny(rest, ":  ") {
		return false
	}
	i := bytes.LastIndex(rest, []byte(": "))
	return i > 0 && i+2 < len(rest) && 'A' <= rest[i+2] && rest[i+2] <= 'Z'
}

// A tally counts what stands under a file or a directory.
type tally struct {
	name             []byte
	count            int
	start, end, line int // of its first mention
}

// tally adds to the count of a name, which a range of the payload mentions.
func (w *textWalker) tally(name []byte, count, start, end int) {
	i, found := w.tallyAt[string(name)]
	if !found {
		i = len(w.tallies)
		w.tallyAt[string(name)] = i
		w.tallies = append(w.tallies, tally{name: name, start: start, end: end, line: w.emitter.lines.at(start)})
	}
	w.tallies[i].count += count
}

// outlineTallies puts the fullest first, since the end of a long outline is cut off.
func (w *textWalker) outlineTallies() {
	slices.SortStableFunc(w.tallies, func(a, b tally) int { return b.count - a.count })
	for i := 0; i < len(w.tallies) && !w.stopped; i++ {
		t := w.tallies[i]
		w.record = Record{Role: Heading, Set: "the outline", Start: t.start, End: t.end, Line: t.line, Text: t.name}
		if t.count > 0 {
			w.record.Text = fmt.Appendf(nil, "%s (%d)", t.name, t.count)
		}
		w.stopped = !w.yield(&w.record)
	}
}

// shortPath keeps the end of a path that is too long to repeat beside each record.
func (w *textWalker) shortPath(path []byte) []byte {
	if len(path) <= ContextBytes {
		return path
	}
	end := path[len(path)-ContextBytes:]
	return w.join([]byte("…"), end[max(bytes.IndexAny(end, `/\ `), 0):])
}

// ends returns whole lines from both ends of the content. A format is judged by
// both, since a command's output may well start with a file that it printed.
func (s source) ends() []byte {
	const endBytes = 16 << 10
	data := s.data[s.start:]
	if len(data) <= 3*endBytes {
		return data
	}
	head, tail := data[:2*endBytes], data[len(data)-endBytes:]
	if i := bytes.LastIndexByte(head, '\n'); i > endBytes {
		head = head[:i]
	}
	return slices.Concat(head, tail[max(bytes.IndexByte(tail, '\n'), 0):])
}
