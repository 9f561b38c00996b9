package records

import (
	"bytes"
	"fmt"
)

// splitPatch splits a unified diff into files, runs of changed lines, and the
// unchanged lines around them.
func splitPatch(src source) (Document, bool) {
	if !isPatch(src.head()) {
		return Document{}, false
	}
	return textDocument(src, "diff", "parts", func(e *emitter) {
		w := patchWalker{emitter: e, outlines: true}
		w.survey(src.start)
		w.walk(src.start, len(e.data))
	}), true
}

// isPatch reports whether text is mostly a diff, rather than quoting one.
func isPatch(head []byte) bool {
	const preamble = 8 // lines
	inside, outside, marked, begun := 0, 0, false, false
	isMail := startsAny(head, "From ", "From: ")
	for _, line := range textLines(head, 0) {
		isMark := startsAny(line, "@@ -", "@@@ -", "diff --git ")
		if isMail && !marked && !isMark { // A patch's message may be longer than its change.
			continue
		}
		marked, begun = marked || isMark, begun || isMark || isCommitLine(line) || startsAny(line, "From ")
		switch {
		case len(line) == 0:
		case isMark || isFileHeader(line) || oneOf(line[0], " +-\\"):
			inside++
		default:
			if outside++; !begun && outside > preamble {
				return false
			}
		}
	}
	return marked && inside > 2*outside
}

func isFileHeader(line []byte) bool {
	return startsAny(line, "diff -", "Index: ", "====", "new file mode", "deleted file mode", "old mode", "new mode",
		"similarity index", "rename from ", "rename to ", "copy from ", "copy to ", "Binary files ") ||
		startsAny(line, "index ") && holdsAny(line, "..")
}

// A patchPart is a run of lines of one kind.
type patchPart struct {
	kind       byte // 'f' a file's header, '@' a hunk's, '+' changed lines, ' ' others
	start, end int
	next       int
}

func patchLineKind(data []byte, at int) (kind byte, end, next int) {
	line, next := lineAt(data, at)
	kind = ' '
	switch {
	case len(line) == 0 || line[0] == ' ':
	case startsAny(line, "@@"):
		kind = '@'
	case startsAny(line, "--- ") && startsAny(data[next:], "+++ "), startsAny(line, "+++ ") && startsAny(data[next:], "@@"):
		kind = 'f'
	case startsAny(line, "+", "-", "\\"):
		kind = '+'
	case isFileHeader(line):
		kind = 'f'
	}
	return kind, at + len(line), next
}

func patchPartAt(data []byte, start int) patchPart {
	p := patchPart{start: start}
	p.kind, p.end, p.next = patchLineKind(data, start)
	for p.kind != '@' && p.next < len(data) && p.next-start < 2*mostBlockBytes {
		kind, end, next := patchLineKind(data, p.next)
		if kind != p.kind || startsAny(data[p.next:], "diff ") {
			break
		}
		p.end, p.next = end, next
	}
	return p
}

type patchWalker struct {
	*emitter
	outlines bool   // whether files are headings
	set      string // of the records
	commit   []byte // goes before a file's name in a context

	edits        map[uint32]int     // how often each edit is made
	isMechanical bool               // most changes repeat an edit
	words        [wordBuckets]int32 // scratch for editOf
	scratch      []byte
}

// survey counts how often each edit is made.
func (w *patchWalker) survey(start int) {
	const maxEdits, often = 1 << 16, 3
	w.edits = map[uint32]int{}
	changes, repeated := 0, 0
	for at := start; at < len(w.data); {
		p := patchPartAt(w.data, at)
		if at = p.next; p.kind == '+' && len(w.edits) < maxEdits {
			w.edits[w.editOf(w.data[p.start:p.end])]++
			changes++
		}
	}
	for _, n := range w.edits {
		if n >= often {
			repeated += n
		}
	}
	w.isMechanical = repeated*3 >= changes*2
}

// editOf identifies a change by the words that it adds and removes, so that a
// renaming is one edit wherever it is made.
func (w *patchWalker) editOf(change []byte) (edit uint32) {
	for _, line := range textLines(change, 0) {
		step := int32(1)
		if startsAny(line, "-") {
			step = -1
		}
		for word := range identifiers(line) {
			w.words[wordBucket(word)] += step
		}
	}
	for word := range identifiers(change) {
		if i := wordBucket(word); w.words[i] != 0 {
			edit += uint32(i+1) * uint32(i+1) * uint32(i+1)
			w.words[i] = 0
		}
	}
	return edit
}

const wordBuckets = 1024

// wordBucket hashes a word with FNV-1a.
func wordBucket(word []byte) int {
	hash := uint32(2166136261)
	for _, c := range word {
		hash = (hash ^ uint32(c)) * 16777619
	}
	return int((hash ^ hash>>16) % wordBuckets)
}

func (w *patchWalker) walk(start, end int) {
	data := w.data[:end]
	var file, context []byte
	for at := start; at < end && !w.stopped; {
		p := patchPartAt(data, at)
		text := data[p.start:p.end]
		r := Record{Role: Passage, Set: w.set, Context: context, Start: p.start, End: p.end, Text: text}
		at = p.next
		switch p.kind {
		case '@':
			context = file
			if function := bytes.TrimSpace(text[bytes.LastIndex(text, []byte("@@"))+2:]); len(function) > 0 {
				if name := declarationOf(function, 0).name; name != nil {
					function = name
				}
				context = w.join(file, []byte(", "), asContext(function))
			}
			continue
		case 'f':
			file = w.join(w.commit, asContext(changedPath(text)))
			context, r.Context, r.Text = file, nil, w.fileTitle(file, text, data[p.next:])
			if w.outlines {
				r.Role = Heading
			}
		case '+':
			r.Role = w.roleOf(text)
		default:
			if file == nil && p.start == start && w.outlines && len(text) > 0 && text[0] != ' ' {
				r.Role = Lead
			}
		}
		if len(r.Text) > maxEntryBytes {
			w.span(Passage, context, p.start, p.end)
		} else if !isBlank(r.Text) {
			w.emit(r)
		}
	}
}

// roleOf makes a change stand out if it is a rare one among mechanical ones.
func (w *patchWalker) roleOf(change []byte) Role {
	if w.isMechanical && w.edits[w.editOf(change)] == 1 {
		return Alert
	}
	return Passage
}

// changedPath finds a file's name in its header.
func changedPath(header []byte) (path []byte) {
	for _, line := range textLines(header, 0) {
		switch {
		case startsAny(line, "+++ ", "--- ") && !holdsAny(line, "/dev/null"):
			path, _, _ = bytes.Cut(line[len("+++ "):], []byte{'\t'})
		case path == nil:
			path = line[bytes.LastIndexByte(line, ' ')+1:]
		}
	}
	if startsAny(path, "a/", "b/") {
		return path[len("a/"):]
	}
	return path
}

// fileTitle names a file with what became of it: "main.go +3 -1".
func (w *patchWalker) fileTitle(path, header, rest []byte) []byte {
	added, removed := 0, 0
	for at := 0; at < len(rest); {
		kind, _, next := patchLineKind(rest, at)
		if kind == 'f' {
			break
		}
		switch rest[at] {
		case '+':
			added++
		case '-':
			removed++
		}
		at = next
	}
	title := w.scratch[:0]
	title = append(title, path...)
	for _, line := range textLines(header, 0) {
		if startsAny(line, "rename from ", "new mode ") {
			title = append(append(title, ' '), line...)
		} else if startsAny(line, "new file", "deleted file", "Binary") {
			word, _ := cutWhile(line, isAlpha)
			title = append(append(title, ' '), word...)
		}
	}
	if added+removed > 0 {
		title = fmt.Appendf(title, " +%d -%d", added, removed)
	}
	w.scratch = title
	return w.join(title)
}
