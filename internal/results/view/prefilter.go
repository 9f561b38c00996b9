package view

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A prefilter rules out the lines that hold none of the literals that a pattern
// needs, which is many times faster than running the pattern on them.
type prefilter struct {
	prefix   []byte   // starts every match; if it is set, literals is not
	literals [][]byte // every match holds one of these; ASCII, in lower case
	lowered  []byte   // the latest line in lower case; reused
}

func newPrefilter(pattern *regexp.Regexp) *prefilter {
	const maxLiterals = 32
	s := &prefilter{}
	if prefix, _ := pattern.LiteralPrefix(); len(prefix) > 2 {
		s.prefix = []byte(prefix)
		return s
	}
	if tree, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
		if literals := requiredLiterals(tree); len(literals) <= maxLiterals {
			s.literals = literals
		}
	}
	return s
}

// requiredLiterals returns texts of which every match holds one, or nil.
func requiredLiterals(re *syntax.Regexp) (literals [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		if slices.Max(re.Rune) < utf8.RuneSelf {
			return [][]byte{[]byte(strings.ToLower(string(re.Rune)))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if needed := requiredLiterals(part); shortest(needed) > shortest(literals) {
				literals = needed
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			needed := requiredLiterals(choice)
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
func (s *prefilter) passes(line []byte) bool {
	if s.literals == nil {
		return bytes.Contains(line, s.prefix)
	}
	s.lowered = append(s.lowered[:0], line...)
	lowered := s.lowered
	var allBits byte
	for i, c := range lowered {
		allBits |= c
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c + ('a' - 'A')
		}
	}
	// With case ignored, the Kelvin sign matches k and the long s matches s.
	isASCII := allBits < utf8.RuneSelf
	if !isASCII && (bytes.ContainsRune(line, '\u212a') || bytes.ContainsRune(line, 'ſ')) {
		return true
	}
	return slices.ContainsFunc(s.literals, func(literal []byte) bool { return bytes.Contains(lowered, literal) })
}
