// Package lexical turns text into terms and ranks documents by them.
//
// [Terms] is the whole analysis in one call. [Words], [AppendFolded],
// [IsStopWord] and [Stem] are its steps, for callers that go through megabytes.
// [Index] ranks with BM25.
package lexical

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// Text is what this package reads without copying.
type Text interface{ ~string | ~[]byte }

// Words yields the words of text as slices of it, in their own spelling, and
// allocates nothing. A word is a run of letters and digits, also split where
// camelCase changes case. Scripts written without spaces yield each pair of
// neighbouring characters.
func Words[T Text](text T) iter.Seq[T] {
	return func(yield func(T) bool) { eachWord(text, false, yield) }
}

// wordsAndCompounds is [Words], and yields a camelCase word whole after its
// parts, because "GitHub" is also written "github".
func wordsAndCompounds[T Text](text T) iter.Seq[T] {
	return func(yield func(T) bool) { eachWord(text, true, yield) }
}

func eachWord[T Text](text T, compounds bool, yield func(T) bool) {
	for i, more := 0, true; more && i < len(text); {
		switch c, size := classAt(text, i); c {
		case separator, mark:
			i += size
		case unspaced:
			i, more = eachBigram(text, i, yield)
		default:
			i, more = eachPart(text, i, compounds, yield)
		}
	}
}

// eachPart yields the camelCase parts of the run at start, and returns the run's end.
func eachPart[T Text](text T, start int, compounds bool, yield func(T) bool) (end int, more bool) {
	part, previous := start, separator
	for i := start; ; {
		for ; i < len(text) && text[i]-'a' <= 'z'-'a'; i++ { // most of any text
			previous = lower
		}
		c, size := classAt(text, i)
		switch {
		case c == separator, c == unspaced:
			more = yield(text[part:i])
			hadSeveralParts := part > start
			if more && compounds && hadSeveralParts {
				more = yield(text[start:i])
			}
			return i, more
		case c == upper && i > part && (previous == lower || continuesInLowerCase(text, i+size)):
			if !yield(text[part:i]) {
				return i, false
			}
			part = i
		}
		if c != mark {
			previous = c
		}
		i += size
	}
}

// continuesInLowerCase tells the "erver" of HTTPServer from the plural s of URLs.
func continuesInLowerCase[T Text](text T, i int) bool {
	c, size := classAt(text, i)
	if c != lower {
		return false
	}
	next, _ := classAt(text, i+size)
	return text[i] != 's' || next == lower
}

// eachBigram yields the pairs in the unspaced run at start, or its only
// character, and returns the run's end.
func eachBigram[T Text](text T, start int, yield func(T) bool) (end int, more bool) {
	middle := unspacedEnd(text, start)
	end = unspacedEnd(text, middle)
	if end == middle {
		return end, yield(text[start:end])
	}
	for end > middle {
		if !yield(text[start:end]) {
			return end, false
		}
		start, middle, end = middle, end, unspacedEnd(text, end)
	}
	return end, true
}

// unspacedEnd returns the end of the unspaced character at i with its marks, or i if there is none.
func unspacedEnd[T Text](text T, i int) int {
	if isCommonHan(text, i) && isCommonHan(text, i+hanBytes) { // most of a Chinese text
		return i + hanBytes
	}
	for want := unspaced; ; want = mark {
		c, size := classAt(text, i)
		if c != want {
			return i
		}
		i += size
	}
}

const hanBytes = 3

// isCommonHan reports whether the UTF-8 of a character from U+4E00 to U+9FFF is at i.
func isCommonHan[T Text](text T, i int) bool {
	if i+hanBytes > len(text) || text[i+1]&0xc0 != 0x80 || text[i+2]&0xc0 != 0x80 {
		return false
	}
	return text[i]-0xe5 <= 0xe9-0xe5 || (text[i] == 0xe4 && text[i+1] >= 0xb8)
}

type class uint8

const (
	separator class = iota
	lower
	upper
	caseless // digits, and letters of scripts without case
	unspaced // letters of scripts written without spaces
	mark     // combining marks, such as accents
)

// classAt returns the class and size of the character at i. The end of text is a separator.
func classAt[T Text](text T, i int) (class, int) {
	if i >= len(text) {
		return separator, 0
	}
	switch c := text[i]; {
	case c-'a' < 26:
		return lower, 1
	case c-'A' < 26:
		return upper, 1
	case c-'0' < 10:
		return caseless, 1
	case c < utf8.RuneSelf:
		return separator, 1
	}
	r, size := runeAt(text, i)
	return classOf(r), size
}

func runeAt[T Text](text T, i int) (rune, int) {
	return utf8.DecodeRuneInString(string(text[i:min(i+utf8.UTFMax, len(text))]))
}

func classOf(r rune) class {
	const prolongedSound, halfwidthProlongedSound = 'ー', 'ｰ' // kana that Unicode assigns to no script
	switch {
	case '一' <= r && r <= '\u9fff', '가' <= r && r <= '힣', 'ぁ' <= r && r <= 'ゖ', 'ァ' <= r && r <= 'ヺ':
		return unspaced // the common Han, Hangul and kana, which the tables below are slow to find
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsMark(r):
		return mark
	case unicode.IsDigit(r):
		return caseless
	case !unicode.IsLetter(r):
		return separator
	case r == prolongedSound, r == halfwidthProlongedSound,
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return caseless
}
