package nearest

import (
	"iter"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/results/literal"
	"contextweaver/internal/results/records"
	"contextweaver/internal/search/lexical"
)

const (
	passageBytes = 180 // of a text: about a sentence
	plainBytes   = 220 // of a passage's words, which the model reads
	maxWordBytes = 40  // anything longer is data
)

// A passage is a part of a record that is short enough to be about one thing.
type passage struct {
	serial  int // among all passages
	ordinal int // of its record
	record  *records.Record
	parts   [][]byte // what it stands under, and then what it says
}

// passages yields a passage that it reuses.
func passages(doc records.Document) iter.Seq[*passage] {
	return func(yield func(*passage) bool) {
		p := passage{ordinal: -1}
		emit := func() bool {
			p.serial++
			return yield(&p)
		}
		emitPieces := func(text []byte) bool {
			for len(text) > 0 {
				piece := records.FirstPiece(text, passageBytes)
				text = text[len(piece):]
				p.parts = append(p.parts[:1], piece)
				if !emit() {
					return false
				}
			}
			return true
		}
		for r := range doc.Records {
			p.ordinal++
			if r.Role == records.Heading { // What stands under it has it as its context.
				continue
			}
			p.record, p.parts = r, append(p.parts[:0], r.Context)
			for _, f := range r.Fields {
				if len(f.Value) <= passageBytes && !literal.IsLink(f.Value) {
					p.parts = append(p.parts, f.Value)
				}
			}
			if len(p.parts) > 1 && !emit() {
				return
			}
			for _, f := range r.Fields {
				if len(f.Value) > passageBytes && !emitPieces(f.Value) {
					return
				}
			}
			if !emitPieces(r.Text) {
				return
			}
		}
	}
}

// plainText returns the start of the passage as words alone. Numbers, hashes
// and signs would take most of the model's time, and tell it little.
func (p *passage) plainText() string {
	var words []string
	for _, part := range p.parts {
		for run, isASCII := range runs(part) {
			if !isASCII {
				words = append(words, strings.ToValidUTF8(string(run), ""))
				continue
			}
			for word := range lexical.Words(run) {
				words = append(words, string(word))
			}
		}
	}
	return string(records.FirstPiece([]byte(strings.Join(words, " ")), plainBytes))
}

// terms yields the runs of a text, but the words of one beyond ASCII, which in a
// script without spaces is a whole sentence.
func terms(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for run, isASCII := range runs(text) {
			if isASCII {
				if !yield(run) {
					return
				}
				continue
			}
			for word := range lexical.Words(run) {
				if !yield(word) {
					return
				}
			}
		}
	}
}

// runs yields the stretches of text that may be language, and whether each is
// all ASCII. One of those that holds a digit is a number or an id.
func runs(text []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for i := 0; i < len(text); i++ {
			start, isASCII, hasDigit := i, true, false
			for ; i < len(text); i++ {
				c := text[i]
				isLetter, isDigit, isWide := (c|0x20)-'a' < 26, c-'0' < 10, c >= utf8.RuneSelf
				if !isLetter && !isDigit && !isWide {
					break
				}
				isASCII, hasDigit = isASCII && !isWide, hasDigit || isDigit
			}
			isData := isASCII && (hasDigit || i-start > maxWordBytes)
			if i-start > 1 && !isData && !yield(text[start:i], isASCII) {
				return
			}
		}
	}
}
