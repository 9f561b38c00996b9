// Package glob matches tool names and ids against patterns.
//
// A * matches any run of characters, dots and slashes included, and a ? matches one character.
// Everything else stands for itself, so no pattern is malformed. Start with [Match].
package glob

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Match reports whether all of name matches pattern. It never returns to an earlier star, so for
// a given pattern its time is linear in the name. It does not allocate.
func Match(pattern, name string) bool {
	piece, pattern, starred := strings.Cut(pattern, "*")
	name, ok := cutPrefix(name, piece)
	if !starred {
		return ok && name == ""
	}
	for ok {
		if piece, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return hasSuffix(name, piece)
		}
		name, ok = cutFirst(name, piece)
	}
	return false
}

// Any reports whether name matches one of the patterns.
func Any(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// cutPrefix matches a piece without stars at the start of name, and returns the rest.
func cutPrefix(name, piece string) (rest string, ok bool) {
	for i := range len(piece) {
		size := 1
		switch {
		case name == "":
			return "", false
		case piece[i] == '?':
			_, size = utf8.DecodeRuneInString(name)
		case piece[i] != name[0]:
			return "", false
		}
		name = name[size:]
	}
	return name, true
}

// cutFirst returns what follows the first match of piece, which leaves most for later pieces.
func cutFirst(name, piece string) (rest string, ok bool) {
	for i := range name {
		if rest, ok := cutPrefix(name[i:], piece); ok {
			return rest, true
		}
	}
	return "", piece == ""
}

func hasSuffix(name, piece string) bool {
	start := len(name)
	for range piece {
		_, size := utf8.DecodeLastRuneInString(name[:start])
		start -= size
	}
	rest, ok := cutPrefix(name[start:], piece)
	return ok && rest == ""
}
