package lexical

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is how much of a word counts: anything longer is data, not language.
const maxWordBytes = 64

// Terms returns the searchable terms of text, in order and with repeats: its
// [Words], folded, less stop words, and stemmed. A camelCase word also counts whole.
func Terms(text string) []string {
	var terms []string
	for word := range wordsAndCompounds(text) {
		if term := Term(word); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// Term returns the term for one of [Words], or "" for a stop word.
func Term[T Text](word T) string {
	var buffer [maxWordBytes]byte
	folded := AppendFolded(buffer[:0], word[:min(len(word), maxWordBytes)])
	if IsStopWord(folded) {
		return ""
	}
	return Stem(string(folded))
}

// AppendFolded appends word in lower case, without accents, and with ligatures
// and full-width letters spelt plainly.
func AppendFolded[T Text](dst []byte, word T) []byte {
	for i := range len(word) {
		c := word[i]
		if c >= utf8.RuneSelf {
			return appendFoldedUnicode(dst, string(word[i:]))
		}
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func appendFoldedUnicode(dst []byte, word string) []byte {
	for _, r := range norm.NFKD.String(word) {
		r = unicode.ToLower(r)
		switch {
		case 0x300 <= r && r <= 0x36f: // accents; the marks of other scripts are letters in their own right
		case r == 'ß':
			dst = append(dst, "ss"...)
		case r == 'æ':
			dst = append(dst, "ae"...)
		case r == 'œ':
			dst = append(dst, "oe"...)
		default:
			dst = utf8.AppendRune(dst, plainLetter(r))
		}
	}
	return dst
}

// plainLetter folds the letters that Unicode does not decompose.
func plainLetter(r rune) rune {
	switch r {
	case 'ø':
		return 'o'
	case 'ł':
		return 'l'
	case 'đ':
		return 'd'
	case 'ı':
		return 'i'
	case 'ς':
		return 'σ'
	}
	return r
}

// Stem returns the Snowball stem of a folded English word. A word with digits
// or with letters beyond a to z stays as it is.
func Stem(word string) string {
	if len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// IsStopWord reports whether a folded word is too common in English to search
// for. Words that tell tools or records apart, such as "all", "not", "off" and
// "down", are not stop words.
func IsStopWord[T Text](word T) bool {
	switch string(word) {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "such", "each",
		"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "you", "your", "yours",
		"he", "him", "his", "she", "her", "hers", "it", "its", "itself", "they", "them", "their",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "doing",
		"have", "has", "had", "having", "can", "could", "will", "would", "shall", "should", "may", "might", "must",
		"and", "or", "but", "if", "then", "than", "so", "as", "because", "while", "also", "too", "very", "just",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into", "onto", "through", "during",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how", "there", "here", "please",
		"s", "t", "d", "m", "ll", "re", "ve": // what an apostrophe leaves behind
		return true
	}
	return false
}
