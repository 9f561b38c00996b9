// Package syntax finds the declarations of source code and the lines that each takes.
//
// The language is not given, and the text may be cut at either end, so this is no
// parser. A lexer sets comments and strings aside and follows the brackets. A
// declaration then lasts while its brackets are open or its lines are indented.
// Where the two disagree, it is marked as doubtful.
package syntax

import (
	"bytes"
	"iter"
)

const (
	maxNesting      = 8
	maxDeclarations = 500_000
)

// A Kind says what is declared.
type Kind uint8

// The kinds of declarations.
const (
	Function  Kind = iota + 1
	Type           // or a module
	Extension      // more of a type that is declared elsewhere, as Rust's impl
	Value          // a constant or a variable outside any function
)

// A Declaration is a named unit of source code. Its lines count from 1.
type Declaration struct {
	Name  []byte
	Owner []byte // the type that its own line names, as a Go method's receiver
	Title []byte // that line up to the parameters, as in "async def fetch"

	First int // of its comment and decorators
	Line  int // of its name
	Last  int
	Depth int // how many declarations it stands in

	Kind Kind
	// IsDoubtful is set if the text ends within it, or its brackets and its indentation disagree.
	IsDoubtful bool
}

// Declarations returns the declarations in some lines, in their order. It ranges over lines twice.
func Declarations(lines iter.Seq[[]byte]) []Declaration {
	s := scanner{lexer: lexer{dialect: guessDialect(lines)}}
	var l line
	for raw := range lines {
		s.number++
		s.read(raw, &l)
		s.take(&l)
	}
	for len(s.open) > 0 {
		isCut := len(s.brackets) > s.innermost().depth || s.quote != ""
		s.close(isCut)
	}
	return s.found
}

// Declared returns the name and the title of what one line declares, judged with no other line in sight.
func Declared(text []byte) (d Declaration, found bool) {
	code := bytes.TrimSpace(text[:min(len(text), maxHeaderBytes)])
	dialect, isTelling := dialectOf(code)
	if !isTelling {
		dialect = cFamily
	}
	h := readHeader(code, dialect)
	if len(h.name) == 0 {
		return d, false
	}
	title := h.title(code)
	isTyped := text[0] > ' ' && contains(title, " ") && code[len(code)-1] != ';'
	opensBlock := oneOf(code[len(code)-1], "{:") && !contains(h.rest, "=>") && !contains(h.rest, "func")
	isCall := h.needsBody && !isTyped && !opensBlock
	return Declaration{Name: h.name, Owner: h.owner, Title: title, Kind: h.kind}, !isCall
}
