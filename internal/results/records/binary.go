package records

import "unicode/utf8"

// splitBinary claims data of which over a fifth is no text. It has no records.
func splitBinary(src source) (Document, bool) {
	head, strange := src.head(), 0
	for i := 0; i < len(head); {
		r, size := utf8.DecodeRune(head[i:])
		if r == utf8.RuneError && size == 1 || r < '\t' || '\r' < r && r < ' ' && r != '\x1b' {
			strange++
		}
		i += size
	}
	return Document{Format: "binary data", Records: func(func(*Record) bool) {}}, strange*5 > len(head)
}
