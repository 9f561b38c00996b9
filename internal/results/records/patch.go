package records

import (
	"bytes"
	"fmt"
	"math"

	"contextweaver/internal/results/syntax"
)

// splitPatch splits a unified diff into files, changes, and the unchanged lines around them.
func splitPatch(src source) (Document, bool) {
	return walkedText(src, "diff", "parts", func(w *textWalker) {
		patch := patchWalker{textWalker: w, outlines: true}
		message := 0 // bytes
		if startsAny(src.head(), "From ", "From: ") {
			message = bytes.Index(src.head(), []byte("\ndiff -")) + 1
		}
		w.span(Lead, nil, w.start, w.start+message)
		patch.walk(w.start+message, len(w.data))
	}), isPatch(src.head())
}

// isPatch reports whether text is mostly a diff, rather than quoting one.
func isPatch(head []byte) bool {
	const preamble = 8 // lines
	inside, outside, isMarked := 0, 0, false
	hasMessage := startsAny(head, "From ", "From: ", "commit ") // which may be longer than the change
	for _, line := range textLines(head, 0) {
		isMarked = isMarked || startsAny(line, "@@ -", "@@@ -", "diff --git ")
		switch {
		case len(line) == 0, hasMessage && !isMarked:
		case oneOf(line[0], " +-\\@") || isFileHeader(line):
			inside++
		case !isMarked && outside == preamble:
			return false
		default:
			outside++
		}
	}
	return isMarked && inside > 2*outside
}

func isFileHeader(line []byte) bool {
	return startsAny(line, "diff -", "index ", "Index: ", "====", "new file ", "deleted file ", "old mode ", "new mode ",
		"similarity index ", "rename from ", "rename to ", "copy from ", "copy to ", "Binary files ", "Only in ", "+++ ")
}

type patchWalker struct {
	*textWalker
	outlines bool   // whether files are headings
	set      string // of the records
	commit   []byte // goes before a file's name

	header         Record // of the current file, whose name is its Text
	fate           []byte // of that file, such as "deleted"
	added, removed int
	end            int // of its last line so far
}

func (w *patchWalker) walk(at, end int) {
	for at < end && !w.stopped {
		line, next := lineAt(w.data, at)
		switch {
		case startsAny(line, "@@ -", "@@@ -"):
			next = w.hunk(line, next, end)
			w.end = next
		case startsAny(line, "--- ") && startsAny(w.data[next:], "+++ "), isFileHeader(line):
			w.readHeader(at, line)
		case startsAny(line, "GIT binary patch"):
			next = w.binary(next, end)
		case !isBlank(line):
			w.stray(at, line)
		}
		at = next
	}
	w.endFile()
}

// binary passes over the encoded content of a file, and returns the offset after it.
func (w *patchWalker) binary(at, end int) int {
	for at < end && !startsAny(w.data[at:], "diff --git ", "-- \n") {
		_, at = lineAt(w.data, at)
	}
	w.end = at
	return at
}

// readHeader takes what a line says of a file's name and fate.
func (w *patchWalker) readHeader(at int, line []byte) {
	isAlone := startsAny(line, "Only in ") || (startsAny(line, "Binary files ") && !startsAny(w.data[w.header.Start:], "diff --git"))
	if isAlone || startsAny(line, "diff -") || w.added+w.removed > 0 {
		w.endFile()
	}
	if w.header.End == 0 {
		w.header = Record{Start: at, End: at + len(line)}
	}
	w.end = at + len(line)
	switch {
	case isAlone:
		w.header.Text = line
		w.endFile()
	case startsAny(line, "--- /dev/null", "new file "):
		w.fate = []byte(" new")
	case startsAny(line, "+++ /dev/null", "deleted file "):
		w.fate = []byte(" deleted")
	case startsAny(line, "rename from ", "copy from ", "new mode "):
		w.fate = fmt.Appendf(w.fate, " (%s)", line)
	case startsAny(line, "Binary files "):
		w.fate = append(w.fate, " binary"...)
	case startsAny(line, "--- ", "+++ "):
		path, _, _ := bytes.Cut(line[len("+++ "):], []byte("\t"))
		w.name(path)
	case startsAny(line, "diff --git "):
		w.name(line[max(bytes.LastIndex(line, []byte(" b/")), len("diff --git"))+1:])
	}
}

func (w *patchWalker) name(path []byte) {
	if startsAny(path, "a/", "b/") {
		path = path[len("a/"):]
	}
	w.header.Text = w.join(w.commit, w.shortPath(path))
}

// endFile names the file with what became of it: "main.go +3 -1".
func (w *patchWalker) endFile() {
	r := w.header
	r.Role, r.Set, r.Text = Passage, w.set, w.join(r.Text, w.fate)
	if w.added+w.removed > 0 {
		r.Text = fmt.Appendf(r.Text, " +%d -%d", w.added, w.removed)
	}
	r.LastLine = w.lastLine(w.end)
	if w.outlines {
		r.Role = Heading
	}
	w.emit(r)
	mayBeGone := startsAny(w.fate, " deleted") || startsAny(r.Text, "Only in ")
	if w.outlines && mayBeGone {
		r.Role, r.LastLine = Alert, 0
		w.emit(r)
	}
	w.header, w.fate, w.added, w.removed = Record{}, nil, 0, 0
}

// hunk emits runs of changed and of unchanged lines, as many lines as the
// header announces, and returns the offset after them.
func (w *patchWalker) hunk(header []byte, at, end int) int {
	marks, _ := cutWhile(header, func(c byte) bool { return c == '@' })
	ranges, function, _ := bytes.Cut(header[len(marks):], marks)
	oldLines, newLines := hunkLength(ranges, " -"), hunkLength(ranges, " +")
	columns := len(marks) - 1 // of signs: one for each parent of a merge
	if columns > 1 {
		oldLines = math.MaxInt
	}
	context := w.contextIn(bytes.TrimSpace(function))
	var run Record
	for at < end && !w.stopped {
		line, next := lineAt(w.data, at)
		signs, code := line[:min(columns, len(line))], line[min(columns, len(line)):]
		isOver := oldLines <= 0 && newLines <= 0 && !startsAny(line, `\`)
		if isOver || (len(line) > 0 && !oneOf(line[0], ` +-\`)) {
			break
		}
		role := Item
		switch {
		case holdsAny(signs, "+"):
			w.added, newLines = w.added+1, newLines-1
		case holdsAny(signs, "-"):
			w.removed, oldLines = w.removed+1, oldLines-1
		case startsAny(line, `\`): // "No newline at end of file"
			role = run.Role
		default:
			role, oldLines, newLines = Passage, oldLines-1, newLines-1
		}
		// The header names the function above the hunk, which a line at the margin ends.
		if len(code) > 0 && isVisible(code[0]) && !oneOf(code[0], "{)") {
			context = w.contextIn(code)
			if role == run.Role {
				run.Context = w.header.Text
			}
		}
		if run.End == 0 || role != run.Role || next-run.Start > maxEntryBytes {
			w.emitRun(run)
			run = Record{Role: role, Set: w.set, Context: context, Start: at}
		}
		run.End, at = at+len(line), next
	}
	w.emitRun(run)
	return at
}

// hunkLength reads the count of a range such as " -12,7".
func hunkLength(ranges []byte, sign string) int {
	_, rest, _ := bytes.Cut(ranges, []byte(sign))
	_, rest = cutWhile(rest, isDigit)
	if !startsAny(rest, ",") {
		return 1
	}
	return leadingCount(rest[1:])
}

func (w *patchWalker) contextIn(function []byte) []byte {
	d, found := syntax.Declared(function)
	if !found || d.Kind == syntax.Value {
		return w.header.Text
	}
	return w.join(w.header.Text, []byte(", "), asContext(d.Title))
}

func (w *patchWalker) emitRun(run Record) {
	run.Text = w.data[run.Start:run.End]
	if !isBlank(run.Text) {
		w.emit(run)
	}
}
