package artifactstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sort"

	"github.com/klauspost/compress/s2"
)

// Artifact reads one stored result. It keeps the chunk last read, so each
// goroutine opens its own. It needs no closing.
type Artifact struct {
	Handle string
	Origin Origin
	Size   int64 // bytes
	Lines  int64 // a last line without a newline counts

	store *Store
	body  body
	index lineIndex

	cached      []byte
	cachedChunk int
}

// ReadAt is [io.ReaderAt] with a context.
func (a *Artifact) ReadAt(ctx context.Context, p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fmt.Errorf("read %s at the negative offset %d", a.Handle, offset)
	}
	for n < len(p) {
		at := offset + int64(n)
		if at >= a.Size {
			return n, io.EOF
		}
		chunk, err := a.chunk(ctx, int(at/chunkBytes))
		if err != nil {
			return n, err
		}
		n += copy(p[n:], chunk[at%chunkBytes:])
	}
	return n, nil
}

// LineStart returns the offset of a line, counted from 1, or Size for a line
// past the last. It reads one chunk at most.
func (a *Artifact) LineStart(ctx context.Context, line int64) (int64, error) {
	if line <= 1 {
		return 0, nil
	}
	if line > a.Lines {
		return a.Size, nil
	}
	// Find the chunk with the newline that ends the line before.
	n := sort.Search(a.index.chunks(), func(n int) bool { return a.index.newlinesBefore(n+1) >= line-1 })
	chunk, err := a.chunk(ctx, n)
	if err != nil {
		return 0, err
	}
	at := 0
	for range line - 1 - a.index.newlinesBefore(n) {
		at += bytes.IndexByte(chunk[at:], '\n') + 1
	}
	return int64(n)*chunkBytes + int64(at), nil
}

// LineAt returns the number of the line that holds the byte at offset, or of
// the nearest line. It reads one chunk at most.
func (a *Artifact) LineAt(ctx context.Context, offset int64) (int64, error) {
	offset = min(offset, a.Size-1)
	if offset <= 0 {
		return 1, nil
	}
	n := int(offset / chunkBytes)
	chunk, err := a.chunk(ctx, n)
	if err != nil {
		return 0, err
	}
	newlinesInChunk := bytes.Count(chunk[:offset%chunkBytes], []byte("\n"))
	return 1 + a.index.newlinesBefore(n) + int64(newlinesInChunk), nil
}

// chunk returns bytes that are valid until the next call.
func (a *Artifact) chunk(ctx context.Context, n int) ([]byte, error) {
	if a.cached != nil && a.cachedChunk == n {
		return a.cached, nil
	}
	item, err := a.store.kv.Get(ctx, a.body.chunkKey(n))
	if isUnreadable(err) {
		return nil, a.store.discardBody(ctx, a.Handle, a.Origin, a.body)
	}
	if err != nil {
		return nil, err
	}
	a.cached, err = s2.Decode(a.cached, item.Value)
	start := int64(n) * chunkBytes
	wantBytes := min(chunkBytes, a.Size-start)
	if err != nil || int64(len(a.cached)) != wantBytes {
		a.cached = nil
		return nil, a.store.discardBody(ctx, a.Handle, a.Origin, a.body)
	}
	a.cachedChunk = n
	return a.cached, nil
}

// lineIndex holds for each chunk the number of newlines up to its end. It is
// searched in its stored form.
type lineIndex []byte

const indexEntryBytes = 8

func (x lineIndex) chunks() int { return len(x) / indexEntryBytes }

func (x lineIndex) newlinesBefore(chunk int) int64 {
	if chunk == 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(x[(chunk-1)*indexEntryBytes:]))
}

// add appends a chunk that has so many newlines.
func (x lineIndex) add(newlines int) lineIndex {
	return binary.BigEndian.AppendUint64(x, uint64(x.newlinesBefore(x.chunks()))+uint64(newlines))
}
