package view

import (
	"bytes"
	"context"

	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/records"
)

const (
	// blockBytes is how much of an artifact a grep holds at once.
	blockBytes = 256 << 10
	// marginBytes is how far each segment of a longer line reaches into its
	// neighbours, so that a match on the border is seen whole.
	marginBytes = 4 << 10

	escape = 0x1b
)

// segment is a line without its ending, or a part of a very long one.
type segment struct {
	line   int64
	offset int64 // of text in the artifact
	text   []byte
	// What is before from and after to is margin, and belongs to other segments.
	from, to int
	// stored is the line as the artifact has it, if text is what a terminal shows of it.
	stored []byte
}

// hasControls reports whether a terminal would colour or overwrite a part of text.
func hasControls(text []byte) bool {
	return bytes.IndexByte(text, escape) >= 0 || bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, '\b') >= 0
}

// displayed returns a segment that ends its line as a terminal shows it. The
// two texts are aligned at their ends, since the start may have been overwritten.
func (p segment) displayed() segment {
	shown := segment{line: p.line, stored: p.text, text: records.AppendDisplayed(nil, p.text)}
	shown.offset = p.offset + int64(len(p.text)-len(shown.text))
	shown.to = len(shown.text)
	if p.from > 0 {
		rest := records.AppendDisplayed(nil, p.text[min(p.from, len(p.text)):])
		shown.from = max(len(shown.text)-len(rest), 0)
	}
	return shown
}

// start returns the offset in the artifact at which the segment begins.
func (p segment) start() int64 {
	if p.stored == nil {
		return p.offset
	}
	return p.offset + int64(len(p.text)-len(p.stored))
}

// offsetOf returns the offset in the artifact of text[i].
func (p segment) offsetOf(i int) int64 {
	if p.stored == nil {
		return p.offset + int64(i)
	}
	// Walk back from the end, an escape sequence and its text at a time.
	var shown []byte
	end, wanted := len(p.stored), len(p.text)-i
	for end > 0 {
		start := max(bytes.LastIndexByte(p.stored[:end], escape), 0)
		shown = records.AppendDisplayed(shown[:0], p.stored[start:end])
		if len(shown) >= wanted {
			return p.start() + int64(end-wanted)
		}
		end, wanted = start, wanted-len(shown)
	}
	return p.start()
}

// owns reports whether the match text[start:end] reaches into the segment proper.
func (p segment) owns(start, end int) bool {
	inLeftMargin := p.from > 0 && end <= p.from
	inRightMargin := p.to < len(p.text) && start >= p.to
	return !inLeftMargin && !inRightMargin
}

// eachSegment calls visit for each segment from offset on. A segment's text is
// valid only during that call.
func eachSegment(ctx context.Context, a *artifactstore.Artifact, offset int64, visit func(segment)) error {
	line, err := a.LineAt(ctx, offset)
	if err != nil {
		return err
	}
	buffer := make([]byte, min(blockBytes, a.Size))
	for offset < a.Size {
		if err := ctx.Err(); err != nil {
			return err
		}
		base := max(0, offset-marginBytes)
		block := buffer[:min(blockBytes, a.Size-base)]
		if _, err := a.ReadAt(ctx, block, base); err != nil {
			return err
		}
		isLast := base+int64(len(block)) == a.Size
		at := int(offset - base)
		start := bytes.LastIndexByte(block[:at], '\n') + 1
		for at < len(block) {
			text, _, ended := bytes.Cut(block[start:], []byte("\n"))
			p := segment{line: line, offset: base + int64(start), from: at - start}
			if !ended && !isLast {
				// The line runs past this block. If it is the block's first it is longer
				// than any block, and is visited in parts. Otherwise the next block starts with it.
				if base+int64(at) == offset {
					p.text, p.to = text, len(text)-marginBytes
					visit(p)
					at = start + p.to
				}
				break
			}
			p.text = bytes.TrimSuffix(text, []byte("\r"))
			p.to = len(p.text)
			visit(p)
			line++
			start += len(text) + 1
			at = start
		}
		offset = base + int64(at)
	}
	return nil
}
