package summary

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/results/records"
)

const (
	gapMark     = "…"
	maxSegments = 1 << 16
)

// A segment is a line of a text, or a piece of a long line.
type segment struct {
	start, end int
	indent     int
	parent     int // the segment that it is indented under, or -1
	terms      termSet
	score      float64
	isTaken    bool
}

// excerpt returns about limit bytes of text, verbatim: the parts that match the
// query or speak of a failure, what they stand under and beside, and the start.
// It leaves out the lines below the first that are quoted elsewhere.
func (s *survey) excerpt(text []byte, limit int, quoted map[string]bool) string {
	if len(text) <= limit && len(quoted) == 0 {
		return printable(text)
	}
	segments := s.segments(text, limit)
	order := make([]int, len(segments))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(segments[b].score, segments[a].score) })
	room := limit
	for _, i := range order {
		seg := &segments[i]
		if seg.isTaken || (i > 0 && quoted[string(bytes.TrimSpace(text[seg.start:seg.end]))]) {
			continue
		}
		size := 0
		for j := i; j >= 0 && !segments[j].isTaken; j = segments[j].parent {
			size += segments[j].end - segments[j].start
		}
		if size > room && room < limit {
			break
		}
		room -= size
		for j := i; j >= 0; j = segments[j].parent {
			segments[j].isTaken = true
		}
	}
	return joinTaken(text, segments)
}

func joinTaken(text []byte, segments []segment) string {
	var out []byte
	end := 0
	for _, seg := range segments {
		if !seg.isTaken {
			continue
		}
		if len(bytes.TrimSpace(text[end:seg.start])) > 0 {
			out = append(out, gapMark...)
		}
		out = append(out, text[seg.start:seg.end]...)
		end = seg.end
	}
	out = bytes.TrimRight(out, " \r\n")
	if len(bytes.TrimSpace(text[end:])) > 0 {
		out = append(out, gapMark...)
	}
	return printable(out)
}

// segments cuts text into scored pieces. A line stays whole where it can.
func (s *survey) segments(text []byte, limit int) []segment {
	const leastBytes, usualBytes = 16, 100
	var segments []segment
	var holders [maxTerms]int
	isIndented := bytes.IndexByte(text, '\n') >= 0
	for start := 0; start < len(text) && len(segments) < maxSegments; {
		piece := text[start:min(len(text), start+min(max(limit, leastBytes), lineBytes))]
		if n := bytes.IndexByte(piece, '\n'); n >= 0 {
			piece = piece[:n+1]
		} else {
			piece = records.FirstPiece(text[start:], min(usualBytes, max(limit/2, leastBytes)))
		}
		seg := segment{start: start, end: start + len(piece), parent: -1, score: weights.severity[s.words.judge(piece).severity]}
		isURL := bytes.Count(piece, []byte("/")) > 4 && bytes.Count(piece, []byte(" ")) <= 4 // It has many words, and says little.
		if !isURL {
			seg.terms = s.words.match(piece).terms
		}
		for i := range seg.terms.all() {
			holders[i]++
		}
		if isIndented {
			seg.nestUnder(segments, text)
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
			seg.score = weights.hasQuantity*seg.score + 1
		}
	}
	spill(segments)
	s.markNear(segments, text)
	return segments
}

// nestUnder finds the parent of a segment among those before it.
func (seg *segment) nestUnder(before []segment, text []byte) {
	if len(before) == 0 {
		return
	}
	_, piece := records.CutCollector(text[seg.start:seg.end])
	seg.indent = records.Indent(piece)
	if text[seg.start-1] != '\n' || len(bytes.TrimSpace(piece)) == 0 {
		seg.indent = math.MaxInt // It continues a line or is blank, so nothing stands under it.
		return
	}
	seg.parent = len(before) - 1
	for seg.parent >= 0 && before[seg.parent].indent >= seg.indent {
		if before[seg.parent].indent == math.MaxInt {
			seg.parent--
		} else {
			seg.parent = before[seg.parent].parent
		}
	}
}

// spill lets a score reach the neighbours, more those that follow, since an
// answer tends to come after its subject. The start says what a text is.
func spill(segments []segment) {
	const (
		onward, back = 0.7, 0.5
		start, end   = 2, 1.5
		ofTop        = 0.75
	)
	if len(segments) == 0 {
		return
	}
	top := slices.MaxFunc(segments, func(a, b segment) int { return cmp.Compare(a.score, b.score) }).score
	first := max(segments[0].score+start, ofTop*top)
	segments[len(segments)-1].score += end
	segments[0].score += start / 2
	for i := 1; i < len(segments); i++ {
		segments[i].score = max(segments[i].score, onward*segments[i-1].score)
	}
	for i := len(segments) - 2; i >= 0; i-- {
		segments[i].score = max(segments[i].score, back*segments[i+1].score)
	}
	segments[0].score = max(segments[0].score, first)
}

// printable makes text valid UTF-8 that cannot steer a terminal or reorder itself.
func printable[T string | []byte](text T) string { return safetext.ForTerminal(string(text)) }

func inline(text string) string { return strings.ReplaceAll(printable(text), "\n", `\n`) }
