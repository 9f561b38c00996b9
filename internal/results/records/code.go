package records

import "bytes"

const (
	leastBlockBytes = 160 // a shorter block of a function goes on past a blank line
	mostBlockBytes  = 900
)

// splitCode splits source code into declarations with their comments, and long
// ones into blocks. A declaration opens a scope.
func splitCode(src source) (Document, bool) {
	return walkedText(src, "source code", "blocks", func(text *textWalker) {
		w := codeWalker{textWalker: text, reader: codeReader{numbered: hasLineNumbers(src.head())}}
		for at, line := range textLines(w.data, w.start) {
			if w.stopped {
				return
			}
			w.take(at, line)
		}
		w.flush()
	}), isSource(src.ends())
}

type codeWalker struct {
	*textWalker
	reader codeReader

	block      Record // being gathered
	hasCode    bool   // the block is more than comments and decorators
	afterBlank bool
	statements int // lines of code so far
	hasLead    bool
}

func (w *codeWalker) take(at int, line []byte) {
	isQuoted := w.reader.closer != "" // within a long string or comment, whose indentation means nothing
	text, indent, isComment := w.reader.read(line)
	if len(text) == 0 {
		w.afterBlank = w.afterBlank || !isComment
		return
	}
	if !isComment && indent == 0 && !endsAny(text, "{", "}", ";") && isFailure(text) {
		w.flush()
		w.stray(at, line)
		return
	}
	isPreface := isComment || startsAny(text, "@", "#[")
	var declared scope
	if !isPreface {
		declared = declarationOf(text, indent)
	}
	open := len(w.scopes)
	isLabel := endsAny(text, ":") && !holdsAny(text, " ")
	goesOn := isLabel || oneOf(text[0], "{)#") || string(text) == "where"
	isIndentedComment := isComment && !isQuoted && indent > 0
	if isIndentedComment || (isPreface && w.afterBlank) || (!isComment && !goesOn) {
		w.leave(indent)
	}
	isOutside := len(w.scopes) < open && !oneOf(text[0], "}]") && string(text) != "end"
	if isOutside || w.endsBlock(indent, isPreface, declared.title != nil) {
		w.flush()
	}
	if w.block.End == 0 {
		w.block.Start = at
	}
	if !w.hasCode {
		w.block.Context = w.scope().title
	}
	w.block.End, w.afterBlank = at+len(line), false
	if !isPreface {
		w.hasCode = true
		w.statements++
	}
	if declared.title != nil {
		if len(w.scopes) < 2 && !w.scope().isFunction {
			w.emit(Record{Role: Heading, Level: len(w.scopes), Start: at, End: w.block.End, Text: declared.title})
		}
		w.scopes = append(w.scopes, declared)
	}
}

func (w *codeWalker) endsBlock(indent int, isPreface, declares bool) bool {
	size := w.block.End - w.block.Start
	switch {
	case w.afterBlank:
		return declares || isPreface || indent == 0 || size >= leastBlockBytes
	case !w.hasCode:
		isFileComment := w.statements == 0 && !isPreface && !declares
		return isFileComment || size > maxEntryBytes/2
	case isPreface: // It starts the next declaration, unless it is within the body of one.
		isInBody := w.scope().isFunction && indent > w.scope().depth
		return !isInBody || size >= mostBlockBytes
	}
	return declares || size > mostBlockBytes
}

func (w *codeWalker) flush() {
	const preamble = 3 // lines of code, such as a package clause, above a file's comment
	role := Passage
	if !w.hasLead && !w.hasCode && w.statements <= preamble && isDescription(w.data[w.block.Start:w.block.End]) {
		role, w.hasLead = Lead, true
	}
	w.span(role, w.block.Context, w.block.Start, w.block.End)
	w.block, w.hasCode = Record{}, false
}

// isDescription tells a comment on a file from a licence or a directive to a tool.
func isDescription(text []byte) bool {
	return bytes.Count(text, []byte{' '}) > 2 && len(text) <= maxEntryBytes && !holdsAny(bytes.ToLower(text),
		"copyright", "license", "licence", "warranty", "go:build", "+build", "-*-", "eslint-")
}

// declarationOf returns the function or type that a line opens, if any. Its
// title is the line up to the parameters.
func declarationOf(text []byte, indent int) scope {
	word, rest := cutWhile(text, inIdentifier)
	for keywordOf(word) == modifying && startsAny(rest, " ", "(crate) ") {
		word, rest = cutWhile(rest[bytes.IndexByte(rest, ' ')+1:], inIdentifier)
	}
	kind, isFunction := keywordOf(word), true
	switch {
	case len(word) == 0 || kind == controlling || kind == importing || endsAny(text, ";"):
		return scope{}
	case kind == declaring && startsAny(rest, " ", "<") && !startsAny(rest, " =", " :"):
		isFunction = startsAny(word, "f", "sub") || string(word) == "def"
	case !isSignature(text, indent):
		return scope{}
	}
	from := len(text) - len(rest)
	if startsAny(rest, " (") && kind == declaring { // A receiver comes before the name.
		from += len(" (")
	}
	if i := bytes.IndexAny(text[from:], "({="); i >= 0 {
		text = text[:from+i]
	}
	return scope{depth: indent, title: asContext(bytes.TrimRight(text, ": ")), isFunction: isFunction}
}

// isSignature recognises a function that no keyword announces, as in C or Java.
func isSignature(text []byte, indent int) bool {
	before, after, found := bytes.Cut(text, []byte{'('})
	switch {
	case !found || bytes.ContainsAny(after, "\"'`"):
		return false
	case endsAny(text, "=> {"):
		return indent == 0
	case bytes.ContainsAny(before, "=.\"") || holdsAny(before, ": ") || holdsAny(after, "func(", "function"):
		return false
	}
	isTyped := holdsAny(bytes.TrimSpace(before), " ") && !endsAny(before, " ")
	isMember := startsAny(text, "public ", "private ", "protected ")
	return endsAny(text, "{") || isMember || (isTyped && indent == 0)
}
