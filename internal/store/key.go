package store

import "strings"

// Key joins parts of any bytes into a key. Keys sort as their parts do, and
// Key(a) is a prefix of Key(b, ...) only if a equals b.
func Key(parts ...string) string {
	var key strings.Builder
	for _, part := range parts {
		key.WriteString(escape(part))
		key.WriteString("\x00\x01")
	}
	return key.String()
}

// escape keeps the end mark of a part from occurring inside one.
func escape(part string) string {
	return strings.ReplaceAll(part, "\x00", "\x00\xff")
}

// prefixEnd returns the least key above all that start with prefix, or "" if
// there is none.
func prefixEnd(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return ""
}

// lowerEnd returns the tighter of two upper bounds, where "" is no bound.
func lowerEnd(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return min(a, b)
}

// firstPart returns the first of the parts that [Key] joined.
func firstPart(key string) string {
	part, _, _ := strings.Cut(key, "\x00\x01")
	return strings.ReplaceAll(part, "\x00\xff", "\x00")
}
