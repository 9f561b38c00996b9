// Package serverid spells a server's name as tool ids have it.
package serverid

import (
	"strings"
	"unicode"
)

// Of returns name in lower case, with each character other than a-z, 0-9, "_" and "-" turned into "-".
func Of(name string) string {
	return strings.Map(func(r rune) rune {
		if r = unicode.ToLower(r); 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, name)
}
