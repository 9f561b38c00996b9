package syntax

import (
	"bytes"
	"slices"
)

// A scanner finds where declarations start and end, line by line.
type scanner struct {
	lexer
	number int // of the current line
	found  []Declaration
	open   []statement // the outermost first

	preface        int  // the first line of the comments and decorators above, or 0
	isDecorated    bool // the preface has a decorator
	decoratorDepth int
	typeAbove      int // where a header starts whose type stands alone on the line above, or 0
}

// A statement is a declaration whose end is still to come, or may turn out to be one.
type statement struct {
	header
	index         int // in found
	depth, indent int
	last          int    // its last line so far
	lastCode      []byte // of that line
	lastIndent    int
	hasBody       bool
}

func (s *scanner) innermost() *statement { return &s.open[len(s.open)-1] }

func (s *scanner) take(l *line) {
	switch l.kind {
	case blankLine, directiveLine:
		if !s.isDecorated {
			s.preface = 0
		}
	case commentLine:
		s.comment(l)
	case continuedLine:
		s.extend(l)
	case codeLine:
		for len(s.open) > 0 && !s.continues(s.innermost(), l) {
			s.close(false)
		}
		s.begin(l)
		s.extend(l)
	}
}

// comment gives a comment to the declaration below it or, where indentation is all, to the one that it is indented under.
func (s *scanner) comment(l *line) {
	for i := 0; s.dialect == script && i < len(s.open); i++ {
		if o := &s.open[i]; l.indent > o.indent && o.last >= s.number-2 {
			o.last = s.number
		}
	}
	if s.preface == 0 {
		s.preface = s.number
	}
}

// continues reports whether a line of code belongs to a statement.
func (s *scanner) continues(o *statement, l *line) bool {
	if l.depth != o.depth {
		return l.depth > o.depth
	}
	last := o.lastCode[len(o.lastCode)-1]
	word, _ := cutWord(l.code)
	switch {
	case oneOf(l.code[0], ")]}"):
		return false
	case s.dialect == script:
		isClause := string(l.code) == "end" || string(word) == "rescue" || string(word) == "ensure"
		return l.indent > o.indent || (l.indent == o.indent && (isClause || string(l.code) == "{"))
	case string(l.code) == "end" && l.indent == o.indent: // as in Lua
		return !o.hasBody
	case o.isNameOnly && o.last == s.found[o.index].Line:
		return l.code[0] == '('
	case o.isTypedef:
		return last != ';'
	case last == ';':
		// Old C declares its parameters between the header and the body.
		isOldC := o.needsBody && !o.hasBody && o.last > s.found[o.index].Line && o.depth == 0
		return isOldC && (l.indent > o.indent || l.code[0] == '{')
	case o.hasBody && last == '}' && !o.isAssigned:
		return false
	}
	isUnfinished := oneOf(last, "=<")
	return isUnfinished || l.indent > o.indent || oneOf(l.code[0], "{|>") || string(word) == "where"
}

// begin opens the declaration that a line starts, if any.
func (s *scanner) begin(l *line) {
	if s.isDecorated && l.depth > s.decoratorDepth {
		return
	}
	first := s.preface
	if first == 0 {
		first = s.number
	}
	code := l.code
	if oneOf(code[0], "@#t") {
		code = cutDecorators(code)
	}
	if len(code) == 0 {
		s.preface, s.isDecorated, s.decoratorDepth = first, true, l.depth
		return
	}
	typeAbove := s.typeAbove
	s.preface, s.isDecorated, s.typeAbove = 0, false, 0
	code = code[:min(len(code), maxHeaderBytes)]
	if s.dialect == cFamily && isBareType(code) {
		s.typeAbove = first
		if typeAbove > 0 {
			s.typeAbove = typeAbove
		}
	}
	h := s.headerOf(code, l)
	if h.kind == 0 || len(s.open) == maxNesting || len(s.found) == maxDeclarations {
		return
	}
	if typeAbove > 0 && h.kind == Function && h.needsBody {
		first = typeAbove
	}
	s.open = append(s.open, statement{header: h, index: len(s.found), depth: l.depth, indent: l.indent})
	s.found = append(s.found, Declaration{
		Name: h.name, Owner: h.owner, Title: h.title(code), Kind: h.kind,
		First: first, Line: s.number, Depth: len(s.open) - 1,
	})
}

// headerOf reads a header, if one can stand where the line does.
func (s *scanner) headerOf(code []byte, l *line) header {
	if len(s.open) == 0 {
		h := readHeader(code, s.dialect)
		if h.kind == Value && l.depth > 0 {
			return header{}
		}
		return h
	}
	parent := s.innermost()
	switch {
	case parent.isGroup && l.depth == parent.depth+1:
		return named(Value, code)
	case s.dialect == golang:
		return header{}
	case s.dialect != script && l.depth == parent.depth: // The parent's own header goes on.
		return header{}
	}
	h := readHeader(code, s.dialect)
	isMember := s.isMemberAt(l.depth)
	if h.kind == 0 && isMember && s.dialect == cFamily && isBareType(code) {
		return header{kind: Function, name: lastWord(code), needsBody: true, isNameOnly: true}
	}
	isLocal := h.kind == Value && !h.mayBeArrow
	isCall := h.needsBody && code[len(code)-1] == ';'
	if !isMember && (isLocal || isCall) {
		return header{}
	}
	return h
}

// isMemberAt reports whether a statement at a depth stands directly in a type.
func (s *scanner) isMemberAt(depth int) bool {
	if len(s.open) == 0 {
		return false
	}
	parent := s.innermost()
	isType := parent.kind == Type || parent.kind == Extension
	if s.dialect == script {
		return isType && depth == parent.depth
	}
	return isType && depth == parent.depth+1
}

// isBareType recognises the line "static char *", on which C may start a function.
func isBareType(code []byte) bool {
	last := code[len(code)-1]
	if last == ')' { // a macro, as in "EXPORT(int)"
		macro, _ := cutWord(bytes.TrimPrefix(code, []byte("static ")))
		return len(macro) > 2 && (isAttribute(macro) || bytes.Equal(macro[:3], bytes.ToUpper(macro[:3])))
	}
	return (inWord(last) || oneOf(last, "*&>")) && inWord(code[0]) && !bytes.ContainsAny(code, "=.(\"'")
}

// extend adds a line to the statements that are open.
func (s *scanner) extend(l *line) {
	for i := range s.open {
		o := &s.open[i]
		o.last = s.number
		o.hasBody = o.hasBody || l.bodyDepth == o.depth
		if len(l.code) > 0 {
			o.lastCode, o.lastIndent = l.code, l.indent
		}
		if l.kind == continuedLine {
			o.lastIndent = o.indent
		}
		if o.mayBeArrow && l.depth <= o.depth+2 && l.indent == o.indent && contains(l.code, "=>") {
			o.kind = Function
		}
	}
}

// close ends the innermost statement, and keeps it if it was a declaration.
func (s *scanner) close(isCut bool) {
	o := *s.innermost()
	s.open = s.open[:len(s.open)-1]
	d := &s.found[o.index]
	d.Last, d.Kind = o.last, o.kind
	isMisaligned := o.lastCode[0] == '}' && o.lastIndent < o.indent
	lacksBody := oneOf(o.lastCode[len(o.lastCode)-1], ":(")
	d.IsDoubtful = isCut || isMisaligned || lacksBody || o.hasUnknownEnd
	if o.isTypedef {
		d.Name = typedefName(o.lastCode, d.Name)
	}
	isMember := s.isMemberAt(o.depth)
	isAbstract := isMember && o.kind == Function && s.dialect == cFamily && bytes.HasSuffix(o.lastCode, []byte(";"))
	isMention := o.needsBody && !o.hasBody && !isAbstract
	isLocal := o.mayBeArrow && o.kind == Value && len(s.open) > 0 && !isMember
	if len(d.Name) == 0 || isMention || isLocal {
		for i := o.index + 1; i < len(s.found); i++ {
			s.found[i].Depth--
		}
		s.found = slices.Delete(s.found, o.index, o.index+1)
	}
}

// typedefName reads the name in the last line of a typedef: "} name;" or "typedef int (*name)(void);".
func typedefName(code, tag []byte) []byte {
	if _, pointer, found := bytes.Cut(code, []byte("(*")); found {
		name, _ := cutWord(skipSpace(pointer))
		return name
	}
	if end := bytes.IndexAny(code, "[(,"); end >= 0 && !contains(code, "{") {
		code = code[:end]
	}
	if name := lastWord(bytes.TrimRight(code, "; \t")); len(name) > 0 {
		return name
	}
	return tag
}
