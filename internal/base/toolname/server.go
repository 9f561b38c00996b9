// Package toolname spells, shortens and corrects the ids of tools, which have the
// form "server.tool". [Server] gives the first half, [Aliases] the names for a
// flat list, and [Nearest] the ids that a wrong one may have meant.
package toolname

import (
	"strings"
	"unicode"
)

// Server returns name in lower case, with each character other than a-z, 0-9, "_" and "-" turned into "-".
func Server(name string) string {
	return strings.Map(func(r rune) rune {
		r = unicode.ToLower(r)
		if IsNameRune(r) {
			return r
		}
		return '-'
	}, name)
}

// IsNameRune reports whether every client allows r in a tool's name: an ASCII letter or digit, "_" or "-".
func IsNameRune(r rune) bool {
	alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return alphanumeric || r == '_' || r == '-'
}
