package summary

import (
	"iter"

	"contextweaver/internal/search/lexical"
)

// maxWordBytes is the size of the longest word. Anything longer is data, not language.
const maxWordBytes = 40

// The kinds of byte in a run. Any other byte ends it.
const (
	lowerBytes = 1 << iota
	upperBytes
	digitBytes
	wideBytes
)

var byteKinds = func() (kinds [256]uint8) {
	for c := range kinds {
		switch {
		case 'a' <= c && c <= 'z':
			kinds[c] = lowerBytes
		case 'A' <= c && c <= 'Z':
			kinds[c] = upperBytes
		case isDigit(byte(c)):
			kinds[c] = digitBytes
		case c >= 0x80:
			kinds[c] = wideBytes
		}
	}
	return kinds
}()

// A run is the range of letters and digits that a word is in, as "Exception" is in "IOException".
type run struct {
	start, end int
	isVariable bool // the word is data rather than language: a number, an id, a hash
}

// scan yields the words of [lexical.Words], which it asks only about runs that
// are not plainly one word. That halves the cost of reading a log.
func scan(text []byte) iter.Seq2[[]byte, run] {
	return func(yield func([]byte, run) bool) {
		stretchEnd, isRandom := 0, false
		for i := 0; i < len(text); i++ {
			first, start := byteKinds[text[i]], i
			if first == 0 {
				continue
			}
			var rest uint8
			for i++; i < len(text) && byteKinds[text[i]] != 0; i++ {
				rest |= byteKinds[text[i]]
			}
			all := first | rest
			isCamelCase := rest&upperBytes != 0 && all&lowerBytes != 0
			if isCamelCase && start >= stretchEnd {
				stretchEnd, isRandom = base64Stretch(text, start)
			}
			hasDigits := all&digitBytes != 0
			if all&wideBytes == 0 && (!isCamelCase || isRandom) {
				if !yield(text[start:i], run{start, i, hasDigits || i-start > maxWordBytes}) {
					return
				}
				continue
			}
			for word := range lexical.Words(text[start:i]) {
				if !yield(word, run{start, i, len(word) > maxWordBytes || (hasDigits && hasDigit(word))}) {
					return
				}
			}
		}
	}
}

// base64Stretch returns the end of the base64 characters from text[start] on, and
// whether they are random. An encoded blob or a generated id changes between
// capitals, small letters and digits more often than a name in camelCase does.
func base64Stretch(text []byte, start int) (end int, isRandom bool) {
	const leastBytes = 20
	var all, previous uint8
	changes := 0
	for end = start; end < len(text); end++ {
		kind := byteKinds[text[end]]
		isSign := text[end] == '+' || text[end] == '/'
		if kind == wideBytes || (kind == 0 && !isSign) {
			break
		}
		if kind != previous {
			changes++
		}
		all |= kind
		previous = kind
	}
	size := end - start
	return end, size >= leastBytes && all&digitBytes != 0 && changes*2 > size+2
}

func isDigit(c byte) bool { return c-'0' < 10 }

func hasDigit[T lexical.Text](word T) bool {
	for i := range len(word) {
		if isDigit(word[i]) {
			return true
		}
	}
	return false
}
