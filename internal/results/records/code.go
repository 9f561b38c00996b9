package records

import (
	"bytes"
	"sync"

	"contextweaver/internal/results/syntax"
)

const (
	leastBlockBytes = 160 // a shorter block of a function goes on past a blank line
	mostBlockBytes  = 900
)

// Declarations returns those of source code, whose lines may be numbered.
func Declarations(data []byte) []syntax.Declaration {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	isNumbered := hasLineNumbers(data)
	return syntax.Declarations(func(yield func([]byte) bool) {
		for _, line := range textLines(data, 0) {
			if isNumbered {
				_, line = cutLineNumber(line)
			}
			if !yield(line) {
				return
			}
		}
	})
}

// splitCode splits source code into declarations with their comments, and long
// ones into blocks. A declaration opens a scope.
func splitCode(src source) (Document, bool) {
	declarations := sync.OnceValue(func() []syntax.Declaration { return Declarations(src.data) })
	return walkedText(src, "source code", "blocks", func(text *textWalker) {
		w := codeWalker{textWalker: text, ahead: declarations(), reader: codeReader{numbered: hasLineNumbers(src.head())}}
		for at, line := range textLines(w.data, w.start) {
			if w.stopped {
				return
			}
			w.line++
			w.take(at, line)
		}
		w.flush()
	}), isSource(src.ends())
}

type codeWalker struct {
	*textWalker
	reader codeReader
	line   int                  // the current one
	ahead  []syntax.Declaration // those that are still to come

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
	declared := w.declared()
	open := len(w.scopes)
	isLabel := endsAny(text, ":") && !holdsAny(text, " ")
	goesOn := isLabel || oneOf(text[0], "{)#") || string(text) == "where"
	isIndentedComment := isComment && !isQuoted && indent > 0
	if isIndentedComment || (isPreface && w.afterBlank) || (!isComment && !goesOn) {
		w.leave(indent)
	}
	isOutside := len(w.scopes) < open && !oneOf(text[0], "}]") && string(text) != "end"
	if isOutside || w.endsBlock(indent, isPreface, declared != nil) {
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
	if declared != nil {
		w.open(declared, at, indent)
	}
}

// declared returns the function or type that the current line names, if any.
func (w *codeWalker) declared() *syntax.Declaration {
	for len(w.ahead) > 0 && w.ahead[0].Line < w.line {
		w.ahead = w.ahead[1:]
	}
	if len(w.ahead) == 0 || w.ahead[0].Line > w.line || w.ahead[0].Kind == syntax.Value {
		return nil
	}
	return &w.ahead[0]
}

// open starts the scope of a declaration. Its heading starts with its comment.
func (w *codeWalker) open(d *syntax.Declaration, at, indent int) {
	title := asContext(d.Title)
	if len(w.scopes) < 2 && !w.scope().isFunction {
		r := Record{Role: Heading, Level: len(w.scopes), End: w.block.End, Text: title}
		r.Start = max(w.start, (&lineSeeker{data: w.data, line: d.Line, offset: at}).seek(d.First))
		if !d.IsDoubtful {
			r.LastLine = d.Last
		}
		w.emit(r)
	}
	w.scopes = append(w.scopes, scope{depth: indent, title: title, isFunction: d.Kind == syntax.Function})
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
