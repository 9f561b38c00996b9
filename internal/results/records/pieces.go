package records

import "unicode/utf8"

const (
	maxEntryBytes = 8 << 10 // a longer text is cut into pieces
	pieceBytes    = 400
)

// FirstPiece returns at most size bytes from the start of text, ending if it
// can after an object, a sentence or a word, and never inside a rune. It is
// empty only if text is, or size is under [utf8.UTFMax].
func FirstPiece(text []byte, size int) []byte {
	if len(text) <= size {
		return text
	}
	return text[:pieceEnd(text, size)]
}

func pieceEnd(text []byte, size int) int {
	for _, mark := range []string{"},", ". ", "。", " ", ","} {
		if i := lastIndex(text[size/2:size], mark); i >= 0 {
			return size/2 + i + len(mark)
		}
	}
	for back := 0; back < utf8.UTFMax && back <= size; back++ {
		if utf8.RuneStart(text[size-back]) {
			return size - back
		}
	}
	return size
}
