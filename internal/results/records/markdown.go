package records

import (
	"bytes"
	"unicode"
)

// proseDocument splits Markdown, and plain prose, whose habits it grew from.
func proseDocument(src source, format string) Document {
	return textDocument(src, format, "passages", func(e *emitter) {
		w := proseWalker{outliner: outliner{emitter: e}, isPlain: format == "prose"}
		for at := w.frontMatter(src.start); at < len(e.data) && !e.stopped; {
			at = w.block(at)
		}
	})
}

type proseWalker struct {
	outliner
	isPlain bool
	blocks  int
	cells   [][]byte
}

func (w *proseWalker) frontMatter(start int) (next int) {
	mark, body := lineAt(w.data, start)
	if string(mark) != "---" && string(mark) != "+++" {
		return start
	}
	for at, line := range textLines(w.data[:min(len(w.data), start+maxEntryBytes)], body) {
		if bytes.Equal(line, mark) {
			w.span(Lead, nil, body, at)
			return at + len(line)
		}
	}
	return start
}

// block emits the block that starts at an offset, and returns the next offset.
func (w *proseWalker) block(at int) int {
	line, next := lineAt(w.data, at)
	text, indent := unindent(line)
	if len(text) == 0 || isRuler(text) {
		return next
	}
	w.blocks++
	below, afterBelow := lineAt(w.data, next)
	below = bytes.TrimSpace(below)
	switch {
	case isFence(text):
		return w.fence(at, next)
	case hashLevel(text) > 0 && indent < 4:
		title, _, _ := bytes.Cut(bytes.Trim(text, "# "), []byte(" {#"))
		w.section(hashLevel(text), title, at, at+len(line))
	case isRuler(below) && !isFence(below) && len(text) < 100:
		level := 2
		if w.headings == 0 {
			level = 1
		}
		w.section(level, text, at, at+len(line))
		return afterBelow
	case holdsAny(text, "|") && holdsAny(below, "|") && holdsAny(below, "-") && len(bytes.Trim(below, "|-: ")) == 0:
		return w.pipeTable(text, afterBelow)
	case w.isPlain && w.blocks == 1 && len(text) < 100 && (len(below) == 0 || !isSentence(text)):
		w.section(1, text, at, at+len(line))
	case w.isPlain && isPlainHeading(text, indent, below):
		w.section(2, text, at, at+len(line))
	default:
		return w.paragraph(at, at+len(line), next)
	}
	return next
}

// isPlainHeading recognises "3.1. Terms" and a manual's "OPTIONS".
func isPlainHeading(text []byte, indent int, below []byte) bool {
	if len(text) > 70 || endsAny(text, ",", ";", "。") || holdsAny(text, "   ", "..") {
		return false
	}
	number, rest := cutWhile(text, func(c byte) bool { return isDigit(c) || c == '.' })
	if len(number) > 0 {
		return len(below) == 0 && startsAny(rest, " ") && bytes.Count(rest, []byte{' '}) < 9
	}
	isCapitals := isAlpha(text[0]) && len(text) > 3 && !bytes.ContainsFunc(text, unicode.IsLower)
	if isCapitals {
		return len(below) == 0 || indent == 0 && bytes.ContainsFunc(below, unicode.IsLower)
	}
	return indent == 0 && len(below) == 0 && len(text) < 50 && !endsAny(text, ".", ":", "\"", "”", "」", ")", "!", "?")
}

func (w *proseWalker) paragraph(start, end, next int) int {
	for next < len(w.data) {
		line, after := lineAt(w.data, next)
		text, _ := unindent(line)
		if len(text) == 0 || startsItem(text) || isFence(text) || hashLevel(line) > 0 || text[0] == '|' {
			break
		}
		end, next = next+len(line), after
	}
	// A sentence that announces a short example or list is of no use without it.
	if rest := w.data[next:min(len(w.data), next+passageBytes/2)]; endsAny(w.data[start:end], ":") {
		if body := bytes.TrimLeft(rest, "\r\n"); startsAny(body, "```") {
			if i := bytes.Index(body, []byte("\n```")); i >= 0 {
				end = next + len(rest) - len(body) + i + len("\n```")
				_, next = lineAt(w.data, end)
			}
		}
	}
	w.passage(w.data[start:end], start, end)
	return next
}

// fence emits a fenced block, in which nothing is markup.
func (w *proseWalker) fence(start, next int) int {
	opener := bytes.TrimSpace(w.data[start:next])
	marks, _ := cutWhile(opener, func(c byte) bool { return c == opener[0] })
	end := next
	for closed := false; !closed && next < len(w.data); {
		line, after := lineAt(w.data, next)
		if next-start > passageBytes {
			w.span(Passage, w.context, start, end)
			start = next
		}
		closed = bytes.HasPrefix(bytes.TrimSpace(line), marks)
		end, next = next+len(line), after
	}
	w.span(Passage, w.context, start, end)
	return next
}

func (w *proseWalker) pipeTable(header []byte, at int) int {
	w.startTable(w.pipeCells(header))
	for at < len(w.data) && !w.stopped {
		line, next := lineAt(w.data, at)
		if !holdsAny(line, "|") {
			break
		}
		w.tableRow(w.pipeCells(line), at, at+len(line))
		at = next
	}
	return at
}

func (w *proseWalker) pipeCells(line []byte) [][]byte {
	line = bytes.TrimPrefix(bytes.TrimSpace(line), []byte{'|'})
	w.cells = w.cells[:0]
	start := 0
	for i, c := range line {
		if c == '|' && (i == 0 || line[i-1] != '\\') && len(w.cells) < maxPageColumns {
			w.cells, start = append(w.cells, bytes.TrimSpace(line[start:i])), i+1
		}
	}
	if start < len(line) {
		w.cells = append(w.cells, bytes.TrimSpace(line[start:]))
	}
	return w.cells
}
