package view

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A sieve rules out the lines that hold none of the literals that a pattern
// needs, which is many times faster than running the pattern on them.
type sieve struct {
	prefix   []byte   // of every match, if known, which makes the rest needless
	literals [][]byte // ASCII, in lower case
	lowered  []byte
}

func newSieve(pattern *regexp.Regexp) *sieve {
	const maxLiterals = 32
	s := &sieve{}
	if prefix, _ := pattern.LiteralPrefix(); len(prefix) > 2 {
		s.prefix = []byte(prefix)
		return s
	}
	if tree, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
		if literals := neededLiterals(tree); len(literals) <= maxLiterals {
			s.literals = literals
		}
	}
	return s
}

// neededLiterals returns texts of which every match holds one, or nil.
func neededLiterals(re *syntax.Regexp) (literals [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		if slices.Max(re.Rune) < utf8.RuneSelf {
			return [][]byte{[]byte(strings.ToLower(string(re.Rune)))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return neededLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if needed := neededLiterals(part); shortest(needed) > shortest(literals) {
				literals = needed
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			needed := neededLiterals(choice)
			if needed == nil {
				return nil
			}
			literals = append(literals, needed...)
		}
	default:
	}
	return literals
}

func shortest(texts [][]byte) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b []byte) int { return len(a) - len(b) }))
}

// passes reports whether the pattern may match line.
func (s *sieve) passes(line []byte) bool {
	if s.literals == nil {
		return bytes.Contains(line, s.prefix)
	}
	s.lowered = append(s.lowered[:0], line...)
	lowered := s.lowered
	var all byte
	for i, c := range lowered {
		if all |= c; c-'A' < 26 {
			lowered[i] = c | 0x20
		}
	}
	// With case ignored, these two letters match k and s.
	if all >= utf8.RuneSelf && (bytes.ContainsRune(line, '\u212a') || bytes.ContainsRune(line, 'ſ')) {
		return true
	}
	return slices.ContainsFunc(s.literals, func(literal []byte) bool { return bytes.Contains(lowered, literal) })
}
