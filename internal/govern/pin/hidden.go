package pin

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

const (
	softHyphen     = '\u00ad'
	vowelSeparator = '\u180e'
	zeroWidthSpace = '\u200b'
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	keycap         = '\u20e3'
	emojiStyle     = '\ufe0f'
	blackFlag      = "\U0001f3f4"
)

// withoutFlags takes the tags out of the only emoji that have any: the flags of England, Scotland and Wales.
var withoutFlags = strings.NewReplacer(
	blackFlag+"\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f", blackFlag,
	blackFlag+"\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", blackFlag,
	blackFlag+"\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f", blackFlag,
)

// hasHiddenCharacters reports whether any string or key of a definition has some.
func (d definition) hasHiddenCharacters() bool {
	mayHide := func(escape string) bool { return bytes.Contains(d.json, []byte(escape)) }
	if isPlain(d.json) && !mayHide(`\u`) && !mayHide(`\b`) && !mayHide(`\f`) {
		return false
	}
	for rest := d.json; ; {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			return false
		}
		end, ok := rawjson.SkipString(rest, start)
		if !ok {
			return false
		}
		if text := rawjson.Unquote(rest[start:end]); !isPlain(text) && hides(string(text)) {
			return true
		}
		rest = rest[end:]
	}
}

func isPlain(text []byte) bool {
	for _, c := range text {
		printable := ' ' <= c && c <= '~'
		if !printable && c != '\n' {
			return false
		}
	}
	return true
}

// hides reports whether text has an invisible or direction-changing character that no script or emoji needs there.
func hides(text string) bool {
	text = withoutFlags.Replace(text)
	hasRightToLeft := strings.ContainsFunc(text, isRightToLeft)
	before := ' '
	for i, r := range text {
		if isInvisible(r) {
			after, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):])
			setsDirection := hasRightToLeft && isDirectionMark(r) && !isInvisible(before)
			if !setsDirection && !shapes(before, r, after) {
				return true
			}
		}
		before = r
	}
	return false
}

func isInvisible(r rune) bool {
	if r == '\n' || r == '\r' || r == '\t' || unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// shapes reports whether an invisible character has a say in how its neighbours are drawn.
func shapes(before, r, after rune) bool {
	followsGlyph := before > unicode.MaxASCII && !isInvisible(before)
	switch r {
	case joiner, nonJoiner:
		return followsGlyph || before == emojiStyle
	case zeroWidthSpace: // it parts the words of these scripts
		return unicode.In(before, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	case vowelSeparator:
		return followsGlyph && unicode.Is(unicode.Mongolian, before)
	case softHyphen:
		return unicode.IsLetter(before) && unicode.IsLetter(after)
	}
	return unicode.Is(unicode.Variation_Selector, r) && (followsGlyph || after == keycap)
}

// isDirectionMark reports whether r acts as a letter of one direction would. Unlike an override, it reverses no word.
func isDirectionMark(r rune) bool { return r == '\u200e' || r == '\u200f' || r == '\u061c' }

func isRightToLeft(r rune) bool {
	return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}
