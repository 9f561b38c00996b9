package records

import (
	"unicode"
	"unicode/utf8"
)

// splitBinary claims data that is no text. It has no records.
func splitBinary(src source) (Document, bool) {
	return Document{Format: "binary data", Records: func(func(*Record) bool) {}}, isBinary(src.head())
}

// isBinary reports whether over a fifth of data is controls or invalid UTF-8.
func isBinary(data []byte) bool {
	strange := 0
	for i := 0; i < len(data); {
		if ' ' <= data[i] && data[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		isInvalid := r == utf8.RuneError && size == 1
		isControl := r < ' ' && !unicode.IsSpace(r) && r != escape
		if isInvalid || isControl {
			strange++
		}
		i += size
	}
	return strange*5 > len(data)
}
