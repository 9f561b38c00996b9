package view

import (
	"bytes"
	"context"

	"contextweaver/internal/results/artifactstore"
)

// text lets selectors read a result in the same way, whether it is stored or in memory.
type text struct {
	size, lines int64
	// read returns the bytes from start to end, which the caller must not change.
	read func(ctx context.Context, start, end int64) ([]byte, error)
	// lineStart is [artifactstore.Artifact.LineStart].
	lineStart func(ctx context.Context, line int64) (int64, error)
}

func stored(a *artifactstore.Artifact) text {
	read := func(ctx context.Context, start, end int64) ([]byte, error) {
		data := make([]byte, end-start)
		_, err := a.ReadAt(ctx, data, start)
		return data, err
	}
	return text{size: a.Size, lines: a.Lines, read: read, lineStart: a.LineStart}
}

func inMemory(data []byte) text {
	t := text{size: int64(len(data))}
	for range bytes.Lines(data) {
		t.lines++
	}
	t.read = func(_ context.Context, start, end int64) ([]byte, error) { return data[start:end], nil }
	t.lineStart = func(_ context.Context, line int64) (offset int64, _ error) {
		for skipped := range bytes.Lines(data) {
			line--
			if line < 1 {
				break
			}
			offset += int64(len(skipped))
		}
		return offset, nil
	}
	return t
}

// lineRange is the lines from first to last, and the bytes that they take.
type lineRange struct{ first, last, start, end int64 }

// locate finds the lines of a [Selector]. A range may reach past the last line.
func (t text) locate(ctx context.Context, lines string) (r lineRange, err error) {
	if r.first, r.last, err = parseLines(lines); err != nil {
		return r, err
	}
	if r.first > t.lines {
		return r, badSelector("line %d is past the end; the artifact has %s", r.first, count(t.lines, "line", "lines"))
	}
	r.last = min(r.last, t.lines)
	if r.end, err = t.lineStart(ctx, r.last+1); err != nil {
		return r, err
	}
	r.start, err = t.lineStart(ctx, r.first)
	return r, err
}
