package records

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const passageBytes = 600 // a longer paragraph is cut at the end of a sentence

// sentenceStops end sentences, in several scripts.
var sentenceStops = []string{". ", "。", "? ", "! ", "？", "！", "।", "؟", ".\n"}

// splitProse claims Markdown, and other text that is mostly sentences.
func splitProse(src source) (Document, bool) {
	c := countProse(src.ends())
	// A writer leaves blank lines between blocks, or ends sentences. A program seldom does either.
	isWritten := c.stops*1000 >= c.prose && c.stops > 0
	isSpaced := c.gaps*8 > c.lines
	isMarked := c.headings+c.markup > 1 && (c.headings > 0 || c.markup > 2)
	format := "prose"
	switch {
	case c.output*8 > c.lines, c.commands > 1+c.headings/4:
		return Document{}, false
	case isMarked && (c.prose*2 > c.bytes || (isSpaced && c.headings*50 > c.lines && c.prose*5 > c.bytes)):
		format = "Markdown"
	case isWritten && c.prose*2 > c.bytes && c.output*12 <= c.lines:
	case isWritten && isSpaced && c.underlined > 1 && c.prose*4 > c.bytes: // a manual, whose examples are not sentences
	default:
		return Document{}, false
	}
	return proseDocument(src, format), true
}

// A proseCount is the evidence in the lines outside fences.
type proseCount struct {
	lines, gaps, bytes int
	headings, markup   int // lines
	underlined         int // titles
	output             int // lines that a program would print
	commands           int // prompts and errors at the margin, which a writer would fence or indent
	prose              int // bytes in sentences and markup
	stops              int // ends of sentences
}

func countProse(sample []byte) (c proseCount) {
	isFenced := false
	var above []byte
	for _, line := range textLines(sample, 0) {
		text, indent := unindent(line)
		switch {
		case isFence(text):
			isFenced = !isFenced || isAlpha(text[len(text)-1]) // One that names a language opens.
			c.markup++
		case isFenced:
		case len(text) == 0:
			c.gaps++
		default:
			c.add(text, indent, above)
		}
		above = text
	}
	return c
}

func (c *proseCount) add(text []byte, indent int, above []byte) {
	const alike = 10 // bytes; entries of a log start the same way, sentences do not
	c.lines++
	c.bytes += len(text)
	if indent == 0 && (startsAny(text, "$ ") || isFailure(text)) {
		c.commands++
	}
	isRepeated := len(above) > alike && bytes.HasPrefix(text, above[:alike]) && isAlpha(text[0])
	isComment := hashLevel(text) > 0 && hashLevel(above) == hashLevel(text)
	switch {
	case indent == 0 && len(above) == 0 && hashLevel(text) > 0:
		c.headings++
		c.prose += len(text)
	case isRuler(text) && len(text) == utf8.RuneCount(above):
		c.underlined++
	case holdsAny(text, "](", "** ", "**.", "**:") && !holdsAny(text, "***"), text[0] == '|' && endsAny(text, "|"), startsItem(text) && holdsAny(text, "`"):
		c.markup++
		c.prose += len(text)
	case isComment || isRepeated || isOutput(text) || startsWithLevel(text) || holdsAny(text, "PASS", "FAIL") || startsAny(text, "ok "):
		c.output++
	case startsItem(text) && !isSentence(text): // Writers and programs alike make lists.
		c.bytes -= len(text) / 2
	case isSentence(text):
		c.prose += len(text)
		if holdsAny(text, sentenceStops...) || endsAny(text, ".") {
			c.stops += 1 + len(text)/passageBytes
		}
	}
}

// isSentence reports whether text is several words and little else.
func isSentence(text []byte) bool {
	const codeMarkWeight = 4
	letters, wide, spaces, others := 0, 0, 0, 0
	last := ' '
	for _, r := range string(text[:min(len(text), pieceBytes)]) {
		switch {
		case r == ' ' && last != ' ':
			spaces++
		case r == ' ':
		case unicode.IsLetter(r) || unicode.IsMark(r):
			letters++
			wide += utf8.RuneLen(r) / 3 // Scripts that write no spaces take three bytes a letter.
		case r == '=' || r == '_' || r == '{' || r == '\t':
			others += codeMarkWeight
		default:
			others++
		}
		last = r
	}
	return (spaces >= 5 || wide >= 10) && letters > 5*others
}

// firstSentences returns the start of text, up to about passageBytes.
func firstSentences(text []byte) []byte {
	if len(text) <= passageBytes+passageBytes/4 {
		return text
	}
	end := 0
	for _, stop := range sentenceStops {
		if i := lastIndex(text[:passageBytes], stop); i > passageBytes/4 {
			end = max(end, i+len(stop))
		}
	}
	if end == 0 {
		return FirstPiece(text, passageBytes)
	}
	return text[:end]
}
