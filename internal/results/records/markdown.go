package records

import (
	"bytes"
	"regexp"
	"unicode"
)

const (
	titleBytes   = 100
	headingDepth = 7 // the scope of a manual's option is deeper than any heading's
)

// titleMarkup matches anchors, tags, emphasis and what a link has besides its text.
var titleMarkup = regexp.MustCompile(`\s*\{[ :]*#[^}]*\}|\s*\{/\*.*\*/\}|</?(?:a|span|code|small|sup|img|Badge)\b[^>]*>|\*\*|\s#+$|!?\[([^\]]*)\]\([^)]*\)`)

// proseDocument splits Markdown, and plain prose, whose habits it grew from.
func proseDocument(src source, format string) Document {
	return walkedText(src, format, "passages", func(text *textWalker) {
		w := proseWalker{outliner: outliner{textWalker: text}, isPlain: format == "prose"}
		for at := w.frontMatter(); at < len(w.data) && !w.stopped; {
			at = w.block(at)
		}
		w.endSections(0, len(w.data))
	})
}

type proseWalker struct {
	outliner
	isPlain bool
}

func (w *proseWalker) frontMatter() (next int) {
	mark, body := lineAt(w.data, w.start)
	if string(mark) != "---" && string(mark) != "+++" {
		return w.start
	}
	for at, line := range textLines(w.data[:min(len(w.data), body+maxEntryBytes)], body) {
		if bytes.Equal(line, mark) {
			w.span(Lead, nil, body, at)
			return at + len(line)
		}
	}
	return w.start
}

// block emits the block that starts at an offset, and returns the next offset.
func (w *proseWalker) block(at int) int {
	line, next := lineAt(w.data, at)
	text, indent := unindent(line)
	if len(text) == 0 || (isRuler(text) && !isFence(text)) {
		return next
	}
	lineBelow, afterBelow := lineAt(w.data, next)
	below, indentBelow := unindent(lineBelow)
	w.leave(headingDepth + indent)
	switch {
	case isFence(text):
		return w.fence(at, at)
	case hashLevel(line) > 0:
		w.section(hashLevel(line), titleMarkup.ReplaceAll(bytes.TrimLeft(text, "# "), []byte("$1")), at, at+len(line))
	case isRuler(below) && !isFence(below) && len(text) < titleBytes:
		w.section(1+min(bytes.IndexByte([]byte("=-~^*#_"), below[0]), 2), text, at, at+len(line))
		return afterBelow
	case holdsAny(text, "|") && holdsAny(below, "-") && len(bytes.Trim(below, "|-: ")) == 0:
		return w.pipeTable(text, afterBelow)
	case w.isPlain && at == w.start && len(text) < titleBytes && (len(below) == 0 || !isSentence(text)):
		w.section(1, text, at, at+len(line))
	case w.isPlain && isPlainHeading(text, indent, below):
		w.section(plainLevel(text), text, at, at+len(line))
	case indent == 0 && isFailure(text):
		w.stray(at, line)
	default:
		// A manual's option stands out to the left of its description, and opens a scope.
		term, _, _ := bytes.Cut(text, []byte("  "))
		isOption := indentBelow > indent || startsAny(term, "-")
		if w.isPlain && isOption && !startsItem(text) && len(term) < ContextBytes && !isSentence(term) {
			w.scopes = append(w.scopes, scope{depth: headingDepth + indent, context: term})
		}
		return w.paragraph(at, indent)
	}
	return next
}

// isPlainHeading recognises "3.1. Terms" and a manual's "OPTIONS".
func isPlainHeading(text []byte, indent int, below []byte) bool {
	const mostBytes = 70
	if len(text) > mostBytes || endsAny(text, ",", ";", "。", ":", "：") || holdsAny(text, "   ", "..") {
		return false
	}
	number, rest := cutWhile(text, func(c byte) bool { return isDigit(c) || c == '.' })
	isAlone := len(below) == 0
	switch {
	case len(number) > 0:
		return isAlone && startsAny(rest, " ") && !isSentence(rest)
	case isAlpha(text[0]) && len(text) > 3 && !bytes.ContainsFunc(text, unicode.IsLower):
		return isAlone || (indent == 0 && bytes.ContainsFunc(below, unicode.IsLower))
	}
	return isAlone && indent == 0 && !endsAny(text, ".", "\"", "”", "」", ")", "!", "?")
}

// plainLevel puts "3.1. Terms" below "3. Rules", and a line that only stands alone below both.
func plainLevel(title []byte) int {
	number, _ := cutWhile(title, func(c byte) bool { return isDigit(c) || c == '.' })
	if len(number) == 0 && bytes.ContainsFunc(title, unicode.IsLower) {
		return headingDepth - 1
	}
	return min(2+bytes.Count(bytes.TrimRight(number, "."), []byte(".")), headingDepth-1)
}

// paragraph emits a paragraph, together with an example or a short list that it introduces.
func (w *proseWalker) paragraph(start, indent int) (next int) {
	end := w.paragraphEnd(start, indent)
	text := w.data[start:end]
	announces := endsAny(bytes.TrimRight(text, "*_ "), ":", "：")
	whole := end
	for at, line := range textLines(w.data[:min(len(w.data), end+passageBytes)], end) {
		below, indentBelow := unindent(line)
		isWrapper := startsAny(below, "<") && endsAny(below, ">")
		if at < whole || len(below) == 0 || isWrapper {
			continue
		}
		if isFence(below) && whole == end && len(text) <= passageBytes && (announces || len(text) < passageBytes/3) {
			return w.fence(start, at)
		}
		if !announces || (!startsItem(below) && !isFence(below) && indentBelow <= indent) {
			break
		}
		whole = w.paragraphEnd(at, indentBelow)
		if isFence(below) {
			whole, _ = w.fenceEnd(at, at)
		}
	}
	if whole-end > maxEntryBytes {
		whole = end
	}
	w.passage(w.data[start:whole], whole-end, start, whole)
	return whole
}

// paragraphEnd returns the end of the last line that continues the one at an offset.
func (w *proseWalker) paragraphEnd(start, indent int) (end int) {
	for at, line := range textLines(w.data, start) {
		text, lineIndent := unindent(line)
		startsBlock := len(text) == 0 || startsItem(text) || isFence(text) || hashLevel(line) > 0 || text[0] == '|'
		isNextOption := w.scope().depth >= headingDepth && lineIndent <= indent && startsAny(text, "-")
		if at > start && (startsBlock || isNextOption || (lineIndent == 0 && isFailure(text))) {
			break
		}
		end = at + len(line)
	}
	return end
}

// fence emits what stands from start to the end of the fenced block that opens at
// an offset. Nothing in it is markup, and a long one is cut at lines.
func (w *proseWalker) fence(start, opener int) int {
	end, isClosed := w.fenceEnd(opener, opener)
	for !isClosed && !w.stopped {
		w.span(Passage, w.scope().context, start, end)
		_, start = lineAt(w.data, end)
		end, isClosed = w.fenceEnd(opener, start)
	}
	w.span(Passage, w.scope().context, start, end)
	return end
}

// fenceEnd returns the end of the piece of a fenced block that starts at an offset.
func (w *proseWalker) fenceEnd(opener, start int) (end int, isClosed bool) {
	text := bytes.TrimSpace(w.data[opener:min(len(w.data), opener+titleBytes)])
	marks, _ := cutWhile(text, func(c byte) bool { return c == text[0] })
	for at, line := range textLines(w.data, start) {
		isClosed = at > opener && bytes.HasPrefix(bytes.TrimSpace(line), marks)
		if isClosed || at-start > 2*passageBytes {
			return at + len(line), isClosed
		}
	}
	return len(w.data), true
}

func (w *proseWalker) pipeTable(header []byte, start int) (next int) {
	w.startTable(pipeCells(header))
	for at, line := range textLines(w.data, start) {
		if w.stopped || !holdsAny(line, "|") {
			return at
		}
		w.tableRow(pipeCells(line), at, at+len(line))
	}
	return len(w.data)
}

func pipeCells(line []byte) (cells [][]byte) {
	line = bytes.TrimPrefix(bytes.TrimSpace(line), []byte("|"))
	start := 0
	for i, c := range line {
		if c == '|' && !endsAny(line[:i], `\`) && len(cells) < maxPageColumns {
			cells, start = append(cells, bytes.TrimSpace(line[start:i])), i+1
		}
	}
	if start < len(line) {
		cells = append(cells, bytes.TrimSpace(line[start:]))
	}
	return cells
}

func isFence(text []byte) bool {
	if startsAny(text, "```") {
		return !holdsAny(bytes.TrimLeft(text, "`"), "`")
	}
	return startsAny(text, "~~~") && !startsAny(text, "~~~~")
}

// hashLevel returns the level of a heading such as "## Usage", or 0.
func hashLevel(text []byte) int {
	marks, rest := cutWhile(text, func(c byte) bool { return c == '#' })
	if len(marks) >= headingDepth || !startsAny(rest, " ") {
		return 0
	}
	return len(marks)
}

func startsItem(text []byte) bool {
	digits, rest := cutWhile(text, isDigit)
	isNumbered := len(digits) > 0 && len(digits) < 4 && startsAny(rest, ". ", ") ")
	return isNumbered || startsAny(text, "- ", "* ", "+ ", "• ")
}
