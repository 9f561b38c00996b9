package store

import (
	"cmp"
	"strings"
)

// A part ends with a mark that sorts below any byte that could continue it.
const (
	partEnd     = "\x00\x01"
	escapedZero = "\x00\xff"
)

// Key joins parts of any bytes into a key. Keys sort as their parts do, and
// Key(a) is a prefix of Key(b, ...) only if a equals b.
func Key(parts ...string) string {
	size := 0
	for _, part := range parts {
		size += len(part) + len(partEnd)
	}
	var key strings.Builder
	key.Grow(size)
	for _, part := range parts {
		key.WriteString(escape(part))
		key.WriteString(partEnd)
	}
	return key.String()
}

// escape keeps the end mark of a part from occurring inside one.
func escape(part string) string {
	return strings.ReplaceAll(part, "\x00", escapedZero)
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
		return cmp.Or(a, b)
	}
	return min(a, b)
}

// cutPart returns the first of the parts that [Key] joined, and what follows it.
func cutPart(key string) (part, rest string) {
	part, rest, _ = strings.Cut(key, partEnd)
	return strings.ReplaceAll(part, escapedZero, "\x00"), rest
}
