package syntax

import (
	"bytes"
	"slices"
)

// maxHeaderBytes is how far into a line a declaration's name is looked for.
const maxHeaderBytes = 400

// A header is what the first line of a statement seems to declare. The zero value declares nothing.
type header struct {
	kind          Kind
	name, owner   []byte
	rest          []byte // of the line, after the name
	needsBody     bool   // it may be a call or a mention, unless a block follows
	isTypedef     bool   // its name comes last
	isGroup       bool   // of Go's, as in "const ("
	hasUnknownEnd bool   // as a function of SQL, whose body is in any language
	isAssigned    bool
	isNameOnly    bool // it is a method if the next line has its parameters
	mayBeArrow    bool // it is a function if an arrow follows its brackets
}

// readHeader reads the words of a line up to the first that tells what it is.
func readHeader(code []byte, d dialect) header {
	var name, owner []byte
	words, isVariable, isQualified := 0, false, false
	for rest := code; len(rest) > 0; rest = skipSpace(rest) {
		word, after := cutWord(rest)
		if len(word) > 0 {
			if h, isDecided := afterKeyword(word, after, d); isDecided && !isQualified {
				return h
			}
			switch string(word) {
			case "const", "let", "var", "static", "val":
				isVariable = true
			}
			if d == golang && isVariable && words == 1 {
				return header{kind: Value, name: word, rest: after}
			}
			if !isQualified { // What came before was a type, such as java.util.List.
				owner = nil
			}
			name, rest, isQualified = word, after, false
			words++
			continue
		}
		switch c := rest[0]; {
		case c == '#' && d == cFamily, c == '*', c == '&' && words > 0, c == '?' && words > 0:
			rest = rest[1:]
		case words == 0:
			return header{}
		case c == '~':
			rest = rest[1:]
		case c == '<', c == '[', c == '(' && isAttribute(name):
			rest = skipGroup(rest)
		case c == '.', hasPrefix(rest, "::"):
			if string(name) != "prototype" {
				owner = name
			}
			rest, isQualified = bytes.TrimLeft(rest, ".:"), true
		case c == '(':
			return signature(name, owner, rest, d)
		case c == '=' && !hasPrefix(rest, "==") && !hasPrefix(rest, "=>"), c == ':' && d != golang:
			return assignment(name, owner, rest, isVariable)
		default:
			return header{}
		}
	}
	return header{}
}

func isAttribute(word []byte) bool {
	return string(word) == "pub" || string(word) == "__attribute__" || string(word) == "__declspec"
}

// afterKeyword reads the rest of a header whose kind a word gives. A keyword of one
// language is a name in another, so it counts only if what follows fits.
func afterKeyword(word, after []byte, d dialect) (h header, isDecided bool) {
	rest := skipSpace(after)
	switch string(word) {
	case "if", "else", "elif", "for", "foreach", "while", "switch", "case", "try", "except", "return", "await", "yield",
		"import", "package", "using", "assert", "do":
		return header{}, true
	case "catch", "with", "synchronized", "new", "throw", "match", "from", "use":
		isMethod := hasPrefix(after, "(") || (string(word) == "synchronized" && !hasPrefix(rest, "("))
		return header{}, !isMethod
	case "func":
		return goFunction(rest), d == golang || hasPrefix(after, " ")
	case "function", "def", "fn", "fun", "sub", "defp", "macro_rules":
		h = named(Function, bytes.TrimLeft(rest, "*! "))
		isKeyword := len(h.name) > 0 && !hasPrefix(after, "(")
		return h, isKeyword || string(word) == "function"
	case "const", "var", "type":
		if d == golang && string(rest) == "(" {
			return header{kind: Value, isGroup: true}, true
		}
		h = named(Type, rest)
		h.isAssigned = d == cFamily
		return h, string(word) == "type" && h.kind != 0
	case "typedef":
		if tag, afterTag := cutWord(rest); string(tag) != "typedef" {
			h, _ = afterKeyword(tag, afterTag, d)
		}
		return header{kind: Type, name: h.name, rest: h.rest, isTypedef: true}, true
	case "CREATE":
		head := rest[:bytes.IndexAny(append(slices.Clip(rest), ';'), "(;")]
		head, _, _ = bytes.Cut(head, []byte(" AS"))
		head, _, _ = bytes.Cut(head, []byte(" ON "))
		name := lastWord(bytes.TrimRight(head, " \"`"))
		return header{kind: Type, name: name, rest: rest[len(head):], hasUnknownEnd: !contains(head, "TABLE ")}, true
	case "resource": // Terraform's
		labels := bytes.TrimRight(rest, `" {`)
		return header{kind: Type, name: lastWord(labels), rest: rest[len(labels):], needsBody: true}, hasPrefix(rest, `"`)
	case "impl":
		return implementation(rest), d == rust
	case "struct", "enum", "union":
		h = named(Type, bytes.TrimPrefix(rest, []byte("class ")))
		h.needsBody = d == cFamily
		next, _ := cutWord(skipSpace(h.rest))
		isMention := hasPrefix(skipSpace(h.rest), "*") || (len(next) > 0 && string(next) != "implements" && string(next) != "where")
		return h, h.kind != 0 && !isMention
	case "class", "interface", "trait", "record", "object", "namespace", "module", "mod", "defmodule", "message", "service":
		h = named(Type, rest)
		h.needsBody = d != script
		return h, h.kind != 0 && d != golang
	}
	return header{}, false
}

// named returns the header whose name text starts with.
func named(kind Kind, text []byte) header {
	h := header{kind: kind}
	h.name, h.rest = cutWord(text)
	for hasPrefix(h.rest, ".") {
		h.owner = h.name
		h.name, h.rest = cutWord(h.rest[1:])
	}
	if len(h.name) == 0 || string(h.name) == "extends" {
		return header{}
	}
	return h
}

// goFunction reads what follows "func".
func goFunction(text []byte) header {
	if !hasPrefix(text, "(") {
		return named(Function, text)
	}
	rest := skipGroup(text)
	h := named(Function, rest)
	if !hasPrefix(h.rest, "(") || string(h.name) == "func" { // It is a literal, and that was its result.
		return header{}
	}
	receiver := text[:bytes.IndexAny(text, "[)")]
	h.owner = lastWord(trimEnd(receiver))
	return h
}

// implementation reads what follows Rust's "impl", and names it for its type.
func implementation(text []byte) header {
	if hasPrefix(text, "<") {
		text = skipGroup(text)
	}
	if _, target, found := bytes.Cut(text, []byte(" for ")); found {
		text = target
	}
	end := bytes.IndexAny(text, "<{")
	if end < 0 {
		end = len(text)
	}
	path, _, _ := bytes.Cut(text[:end], []byte(" where"))
	return header{kind: Extension, name: lastWord(bytes.TrimRight(path, " ])")), rest: text[len(path):], needsBody: true}
}

// signature reads a function that no keyword announces, as in C or Java.
func signature(name, owner, rest []byte, d dialect) header {
	isShell := d == script && hasPrefix(rest, "()")
	if d != cFamily && !isShell {
		return header{}
	}
	return header{kind: Function, name: name, owner: owner, rest: rest, needsBody: true}
}

// assignment reads a name that is given a value, which may be a function.
func assignment(name, owner, rest []byte, isVariable bool) header {
	h := header{kind: Value, name: name, owner: owner, rest: rest, isAssigned: true}
	value := skipSpace(rest[1:])
	_, typed, isTyped := bytes.Cut(value, []byte(" = "))
	isProperty := rest[0] == ':' && !isTyped && !isVariable
	if rest[0] == ':' && isTyped {
		value = typed
	}
	value = bytes.TrimPrefix(value, []byte("async "))
	word, after := cutWord(value)
	if hasPrefix(value, "<") {
		value = skipGroup(value)
	}
	if hasPrefix(value, "(") {
		after = skipGroup(value)
	}
	after = skipSpace(after)
	isArrow := hasPrefix(after, "=>") || (hasPrefix(after, ":") && contains(after, "=>"))
	hasLongParameters := string(value) == "(" || string(value) == "({"
	switch {
	case string(word) == "function", isArrow:
		h.kind = Function
	case string(word) == "class":
		h.kind = Type
	case hasLongParameters:
		h.mayBeArrow = true
	case isProperty:
		return header{}
	}
	return h
}

// cutDecorators returns what follows the decorators and attributes at the start of a line.
func cutDecorators(code []byte) []byte {
	for len(code) > 1 {
		switch {
		case hasPrefix(code, "@interface "):
			return code[1:]
		case code[0] == '@':
			code = skipSpace(named(Value, code[1:]).rest)
			if hasPrefix(code, "(") {
				code = skipGroup(code)
			}
			if len(code) > 0 && oneOf(code[0], ".[") {
				return nil
			}
		case hasPrefix(code, "#["):
			code = skipGroup(code[1:])
		case hasPrefix(code, "template<"), hasPrefix(code, "template <"):
			code = skipGroup(code[bytes.IndexByte(code, '<'):])
		default:
			return code
		}
	}
	return code
}

// title returns the line of a header up to its parameters or its body.
func (h *header) title(code []byte) []byte {
	end := len(code) - len(h.rest)
	if i := bytes.IndexAny(h.rest, "({=;"); i >= 0 {
		return bytes.TrimRight(code[:end+i], ": \t")
	}
	return bytes.TrimRight(code, ": \t")
}
