package rawjson

import (
	"bytes"
	"unicode/utf8"
)

// ToValidUnicode returns JSON in which U+FFFD stands for each run of invalid UTF-8, and for each
// escape of half a surrogate pair. Strict parsers refuse both. Valid JSON is returned as it is, not copied.
func ToValidUnicode(data []byte) []byte {
	isCopy := false
	if !utf8.Valid(data) {
		data, isCopy = bytes.ToValidUTF8(data, []byte("\uFFFD")), true
	}
	// Surrogates are \uD800 to \uDFFF. Two searches are much faster than a look at every escape.
	for _, prefix := range [...]string{`\ud`, `\uD`} {
		for i := 0; ; i += len(prefix) {
			distance := bytes.Index(data[i:], []byte(prefix))
			if distance < 0 {
				break
			}
			i += distance
			if !isLoneSurrogate(data, i) {
				continue
			}
			if !isCopy {
				data, isCopy = bytes.Clone(data), true
			}
			copy(data[i:], `\ufffd`)
		}
	}
	return data
}

// The halves of a surrogate pair, as [surrogateAt] names them.
const (
	highHalf = 0xD800
	lowHalf  = 0xDC00
)

func isLoneSurrogate(data []byte, i int) bool {
	const escapeLen = len(`\ud800`)
	switch surrogateAt(data, i) {
	case highHalf:
		return surrogateAt(data, i+escapeLen) != lowHalf
	case lowHalf:
		return i < escapeLen || surrogateAt(data, i-escapeLen) != highHalf
	}
	return false
}

// surrogateAt returns highHalf or lowHalf if the escape of such a half starts at data[i], and otherwise 0.
func surrogateAt(data []byte, i int) rune {
	r, _ := hexEscape(data[i:])
	half := r &^ 0x3FF
	if half != highHalf && half != lowHalf {
		return 0
	}
	backslashes := 0
	for backslashes < i && data[i-1-backslashes] == '\\' {
		backslashes++
	}
	if backslashes%2 == 1 { // the backslash at i is itself escaped
		return 0
	}
	return half
}
