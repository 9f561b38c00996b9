package records

import "bytes"

const (
	leastBlockBytes = 160 // a shorter block of a function goes on past a blank line
	mostBlockBytes  = 900
	maxScopes       = 32
)

// splitCode splits source code into declarations with their comments, and long
// ones into blocks. The declarations are its outline.
func splitCode(src source) (Document, bool) {
	if !isSource(src.head()) {
		return Document{}, false
	}
	numbered := hasLineNumbers(src.head())
	return textDocument(src, "source code", "blocks", func(e *emitter) {
		w := codeWalker{emitter: e, reader: codeReader{numbered: numbered}}
		for at, line := range textLines(e.data, src.start) {
			if w.take(at, line); e.stopped {
				return
			}
		}
		w.flush()
	}), true
}

// A scope is a declaration whose body has not ended.
type scope struct {
	name       []byte
	indent     int
	isFunction bool
}

type codeWalker struct {
	*emitter
	reader codeReader
	scopes []scope

	block      Record // being gathered
	declared   Record // the block's entry in the outline
	hasCode    bool
	afterBlank bool
	afterCode  bool
	statements int // lines of code so far
	hasLead    bool
}

func (w *codeWalker) take(at int, line []byte) {
	text, indent, isComment := w.reader.read(line)
	if len(text) == 0 {
		w.afterBlank = w.afterBlank || !isComment
		return
	}
	var declared scope
	if !isComment || indent == 0 && w.afterBlank {
		w.leave(text, indent)
	}
	if !isComment {
		declared = declarationOf(text, indent)
	}
	if w.endsBlock(indent, isComment, declared.name != nil) {
		w.flush()
	}
	if w.block.End == 0 {
		w.block.Start = at
		if n := len(w.scopes); n > 0 {
			w.block.Context = w.scopes[n-1].name
		}
	}
	w.block.End = at + len(line)
	if declared.name != nil && len(w.scopes) < maxScopes {
		if n := len(w.scopes); n == 0 || n == 1 && !w.scopes[0].isFunction {
			w.declared = Record{Role: Heading, Start: at, End: w.block.End, Text: declared.name}
		}
		w.scopes = append(w.scopes, declared)
	}
	if !isComment {
		w.hasCode = true
		w.statements++
	}
	w.afterBlank, w.afterCode = false, !isComment
}

// leave closes the scopes that a line stands outside of.
func (w *codeWalker) leave(text []byte, indent int) {
	isLabel := endsAny(text, ":") && !holdsAny(text, " ")
	if isLabel || oneOf(text[0], "{)#") || string(text) == "where" {
		return
	}
	for n := len(w.scopes); n > 0 && w.scopes[n-1].indent >= indent; n-- {
		w.scopes = w.scopes[:n-1]
	}
}

func (w *codeWalker) endsBlock(indent int, isComment, declares bool) bool {
	size := w.block.End - w.block.Start
	switch {
	case size > mostBlockBytes && (w.hasCode || size > 2*mostBlockBytes):
		return true
	case declares && w.declared.Text != nil:
		return true
	case w.afterBlank:
		return declares || indent == 0 || isComment && len(w.scopes) > 0 || size >= leastBlockBytes
	case !w.hasCode:
		return w.statements == 0 && !isComment // The file's own comment stands alone.
	}
	return isComment && w.afterCode && size >= 2*leastBlockBytes
}

func (w *codeWalker) flush() {
	const preamble = 3 // lines of code, such as a package clause, above a file's comment
	role, text := Passage, w.data[w.block.Start:w.block.End]
	if !w.hasLead && !w.hasCode && w.statements <= preamble && isFileComment(text) {
		role, w.hasLead = Lead, true
	}
	w.emit(w.declared)
	w.span(role, w.block.Context, w.block.Start, w.block.End)
	w.block, w.declared, w.hasCode = Record{}, Record{}, false
}

// isFileComment tells a description from a licence or a directive to a tool.
func isFileComment(text []byte) bool {
	return bytes.Count(text, []byte{' '}) > 2 && len(text) <= maxEntryBytes && !holdsAny(bytes.ToLower(text),
		"copyright", "license", "licence", "warranty", "go:build", "+build", "-*-", "eslint-")
}

// declarationOf returns the function or type that a line opens, if any. Its
// name is the line up to the parameters.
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
	return scope{name: asContext(bytes.TrimRight(text, ": ")), indent: indent, isFunction: isFunction}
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
	return endsAny(text, "{") || holdsAny(bytes.TrimSpace(before), " ") && (indent == 0 || startsAny(text, "public ", "private ", "protected "))
}
