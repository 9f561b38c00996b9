// Package artifact keeps large results whole, under handles, and reads any
// part of one without loading the rest.
//
// An artifact is a small head, which says where it came from, and a body of
// compressed chunks with a line index. Bodies lie under the hour in which they
// were stored, so that dropping one prefix frees the oldest while their heads
// can still name the call to repeat.
package artifact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"contextweaver/internal/store"
)

// ErrNotFound means that the tenant has no artifact with the handle.
var ErrNotFound = errors.New("no such artifact")

const (
	handlePrefix   = "artifact:"
	handleAlphabet = "0123456789abcdefghjkmnpqrstvwxyz" // without i, l, o and u, which are misread
	handleDigits   = 16

	// format covers the head, the chunk size, the compression and the line index.
	format     = 1
	chunkBytes = 64 << 10
	// commitChunks bounds the memory of a Put, and how long it delays other writers.
	commitChunks = 16
)

// Origin says whose an artifact is and which call made it.
type Origin struct {
	Tenant string `json:"tenant"`
	Owner  string `json:"owner"`
	ToolID string `json:"tool_id"`
	Args   string `json:"args"` // bounded, and with secrets already masked
}

// Options configure a [Store].
type Options struct {
	// Now is the clock. Nil means time.Now.
	Now func() time.Time
}

// Store holds artifacts. It is safe for concurrent use.
type Store struct {
	kv    store.KV
	heads *store.Table[head]
	now   func() time.Time
}

// head is written after the body, and makes the artifact visible.
type head struct {
	Origin Origin    `json:"origin"`
	Size   int64     `json:"size"`
	Lines  int64     `json:"lines"`
	Stored time.Time `json:"stored"`
}

// New returns the artifacts in kv.
func New(kv store.KV, opts Options) *Store {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	heads := store.NewTable(kv, store.TableOptions[head]{Name: "artifacts", Format: format})
	return &Store{kv: kv, heads: heads, now: opts.Now}
}

// Handle names data from origin. The same arguments give the same handle.
func Handle(origin Origin, data []byte) string {
	hash := sha256.New()
	hash.Write([]byte(store.Key(origin.Tenant, origin.Owner, origin.ToolID, origin.Args)))
	hash.Write(data)
	digits := hash.Sum(nil)[:handleDigits]
	for i, b := range digits {
		digits[i] = handleAlphabet[int(b)%len(handleAlphabet)]
	}
	return handlePrefix + string(digits)
}

func isHandle(s string) bool {
	digits, ok := strings.CutPrefix(s, handlePrefix)
	return ok && len(digits) == handleDigits && strings.Trim(digits, handleAlphabet) == ""
}

// Put stores data under handle, which must be Handle(origin, data). The
// artifact is visible only when whole, and committed when Put returns. Putting
// it again, even at the same time, only makes it as young as the latest Put.
func (s *Store) Put(ctx context.Context, handle string, origin Origin, data []byte) error {
	if !isHandle(handle) {
		return fmt.Errorf("%.40q is not a handle", handle)
	}
	fresh := head{Origin: origin, Size: int64(len(data)), Stored: s.now().UTC()}
	index, err := s.putBody(ctx, bodyOf(handle, fresh), data)
	if err != nil {
		return err
	}
	fresh.Lines = index.newlinesBefore(index.chunks())
	if len(data) > 0 && data[len(data)-1] != '\n' {
		fresh.Lines++
	}
	return s.heads.Update(ctx, origin.Tenant, handle, func(h *head, found bool) error {
		if !found || fresh.Stored.After(h.Stored) {
			*h = fresh
		}
		return nil
	})
}

// putBody writes the chunks and then the index, unless the index is there.
func (s *Store) putBody(ctx context.Context, at body, data []byte) (lineIndex, error) {
	if item, err := s.kv.Get(ctx, at.indexKey); !errors.Is(err, store.ErrNotFound) {
		return item.Value, err
	}
	var (
		index  lineIndex
		batch  store.Batch
		packed [commitChunks][]byte
	)
	for chunk := range slices.Chunk(data, chunkBytes) {
		buffer := &packed[len(batch.Ops)]
		*buffer = s2.Encode((*buffer)[:cap(*buffer)], chunk)
		batch.Put(at.chunkKey(index.chunks()), *buffer)
		index = index.add(bytes.Count(chunk, []byte("\n")))
		if len(batch.Ops) == commitChunks {
			if err := s.kv.Commit(ctx, batch); err != nil {
				return nil, err
			}
			batch = store.Batch{}
		}
	}
	batch.Put(at.indexKey, index)
	return index, s.kv.Commit(ctx, batch)
}

// Open returns a tenant's artifact, or ErrNotFound.
func (s *Store) Open(ctx context.Context, tenant, handle string) (*Artifact, error) {
	if !isHandle(handle) {
		return nil, fmt.Errorf("%w: a handle is %q and %d letters or digits", ErrNotFound, handlePrefix, handleDigits)
	}
	row, err := s.heads.Get(ctx, tenant, handle)
	if err != nil {
		return nil, missing(handle, err)
	}
	h, at := row.Value, bodyOf(handle, row.Value)
	index, err := s.kv.Get(ctx, at.indexKey)
	if err != nil {
		return nil, missing(handle, err)
	}
	return &Artifact{Handle: handle, Origin: h.Origin, Size: h.Size, Lines: h.Lines, kv: s.kv, body: at, index: index.Value}, nil
}

// missing turns the store's ErrNotFound into ours.
func missing(handle string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w: %s", ErrNotFound, handle)
	}
	return err
}

// body is where an artifact's bytes are. The indexes of an hour lie together,
// so that one scan lists its artifacts across tenants.
type body struct {
	indexKey, chunkPrefix string
}

func bodyOf(handle string, h head) body {
	bucket := bucketPrefix(h.Stored)
	return body{
		indexKey:    bucket + store.Key("index", h.Origin.Tenant, handle),
		chunkPrefix: bucket + store.Key("chunk", h.Origin.Tenant, handle),
	}
}

func bucketPrefix(t time.Time) string {
	return store.Key("artifact", t.UTC().Format("2006-01-02T15"))
}

func (b body) chunkKey(n int) string {
	return string(binary.BigEndian.AppendUint32([]byte(b.chunkPrefix), uint32(n)))
}
