package view

import (
	"bytes"
	"context"

	"contextweaver/internal/results/artifactstore"
)

const (
	// blockBytes is how much of an artifact a grep holds at once.
	blockBytes = 256 << 10
	// marginBytes is how far each segment of a longer line reaches into its
	// neighbours, so that a match on the border is seen whole.
	marginBytes = 4 << 10
)

// segment is a line without its ending, or a part of a very long one.
type segment struct {
	line   int64
	offset int64 // of text in the artifact
	text   []byte
	// What is before from and after to is margin, and belongs to other segments.
	from, to int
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
