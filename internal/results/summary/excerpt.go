package summary

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"contextweaver/internal/results/records"
)

const (
	gapMark      = "…"
	segmentBytes = 100
	maxSegments  = 1 << 16
)

// A segment is a line of a text, or a piece of a long line.
type segment struct {
	start, end int
	terms      termSet
	score      float64
}

// excerpt returns about limit bytes of text, verbatim: the parts that match the
// query or speak of a failure, what surrounds them, and the start.
func (s *survey) excerpt(text []byte, limit int) string {
	if len(text) <= max(limit, 0) {
		return printable(text)
	}
	segments := s.segments(text, min(segmentBytes, max(limit/2, 16)))
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(b.score, a.score) })
	taken := 1
	for room := limit - (segments[0].end - segments[0].start); taken < len(segments); taken++ {
		if room -= segments[taken].end - segments[taken].start; room < 0 {
			break
		}
	}
	segments = segments[:taken]
	slices.SortFunc(segments, func(a, b segment) int { return a.start - b.start })

	var out []byte
	end := 0
	for _, seg := range segments {
		if seg.start > end {
			out = append(out, gapMark...)
		}
		out, end = append(out, text[seg.start:seg.end]...), seg.end
	}
	if end < len(text) {
		out = append(bytes.TrimRight(out, " \r\n"), gapMark...)
	}
	return printable(out)
}

// segments cuts text into scored pieces. A score spills over to the neighbours,
// more to those that follow, since an answer tends to come after its subject.
func (s *survey) segments(text []byte, size int) []segment {
	var segments []segment
	var holders [maxTerms]int
	for start := 0; start < len(text) && len(segments) < maxSegments; {
		piece := records.FirstPiece(text[start:], size)
		if n := bytes.IndexByte(piece, '\n'); n >= 0 {
			piece = piece[:n+1]
		}
		seg := segment{start: start, end: start + len(piece), score: float64(s.words.severity(piece)) / 2}
		if bytes.Count(piece, []byte{'/'}) <= 4 || bytes.Count(piece, []byte{' '}) > 4 { // A URL holds many words, and says little.
			seg.terms = s.words.match(piece).terms
		}
		for i := range seg.terms.all() {
			holders[i]++
		}
		segments = append(segments, seg)
		start += len(piece)
	}
	for i := range segments {
		seg := &segments[i]
		// A term that runs through the whole text does not point at any part of it.
		for t := range seg.terms.all() {
			seg.score += s.query.terms[t].weight / math.Sqrt(float64(holders[t]))
		}
		if s.query.wants.quantity && hasDigit(text[seg.start:seg.end]) {
			seg.score = 1.5*seg.score + 1
		}
	}
	// The start says what a text is, and the end of a trace what went wrong.
	top := slices.MaxFunc(segments, func(a, b segment) int { return cmp.Compare(a.score, b.score) }).score
	segments[len(segments)-1].score += 0.6
	first := max(segments[0].score+2, 0.75*top)
	segments[0].score += 2
	for i := 1; i < len(segments); i++ {
		segments[i].score = max(segments[i].score, 0.7*segments[i-1].score)
	}
	for i := len(segments) - 2; i >= 0; i-- {
		segments[i].score = max(segments[i].score, 0.5*segments[i+1].score)
	}
	segments[0].score = max(segments[0].score, first)
	return segments
}

// printable makes text valid UTF-8 that is safe to show in a terminal.
func printable[T string | []byte](text T) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(string(text), "\r\n", "\n"))
}
