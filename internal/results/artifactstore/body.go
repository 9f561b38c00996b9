package artifactstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"contextweaver/internal/store"
)

// draftTimeout is how long a Put may take before a sweep treats it as abandoned.
const draftTimeout = 10 * time.Minute

// bodySpace is the first part of the keys of all bodies.
const bodySpace = "artifact"

// body names the place of an artifact's bytes. Names sort by age, so that the
// bodies dropped together lie together, and are never used twice.
type body string

func newBody(now time.Time) body { return body(sortableTime(now) + rand.Text()[:12]) }

func (b body) prefix() string   { return store.Key(bodySpace, string(b)) }
func (b body) indexKey() string { return b.prefix() + "index" }

func (b body) chunkKey(n int) string {
	return string(binary.BigEndian.AppendUint32([]byte(b.prefix()), uint32(n)))
}

// looseBody is the row, under its name, of a body that no head points to.
type looseBody struct {
	// WritingUntil is zero once nobody can write or publish the body.
	WritingUntil time.Time `json:"writing_until,omitzero"`
}

// draft is a body that is being written, and the head that it will get.
type draft struct {
	head  head
	rest  []store.Op            // to commit with the head; all of a small body
	loose *store.Row[looseBody] // nil while nothing is written
}

// writeDraft writes all of a body but its last commit.
func (s *Store) writeDraft(ctx context.Context, origin Origin, data []byte) (*draft, error) {
	var (
		at         = newBody(s.opts.Now())
		d          = &draft{head: head{Origin: origin, Size: int64(len(data)), Body: at}}
		index      lineIndex
		batch      store.Batch
		compressed [chunksPerCommit][]byte
	)
	for chunk := range slices.Chunk(data, chunkBytes) {
		if len(batch.Ops) == chunksPerCommit {
			if err := s.commitPart(ctx, d, batch); err != nil {
				return nil, err
			}
			batch = store.Batch{}
		}
		buffer := &compressed[len(batch.Ops)]
		*buffer = s2.Encode((*buffer)[:cap(*buffer)], chunk)
		batch.Put(at.chunkKey(index.chunks()), *buffer)
		index = index.add(bytes.Count(chunk, []byte("\n")))
	}
	batch.Put(at.indexKey(), index)
	d.rest = batch.Ops
	d.head.Lines = index.newlinesBefore(index.chunks())
	if len(data) > 0 && data[len(data)-1] != '\n' {
		d.head.Lines++
	}
	return d, nil
}

// commitPart writes chunks of a body that is listed as loose, and only while no
// sweep has claimed it.
func (s *Store) commitPart(ctx context.Context, d *draft, part store.Batch) error {
	name := string(d.head.Body)
	if d.loose != nil {
		s.loose.Require(&part, *d.loose)
		err := s.kv.Commit(ctx, part)
		if errors.Is(err, store.ErrConflict) {
			return errDraftSwept
		}
		return err
	}
	// The first part lists the body, so that a sweep finds it if this process dies.
	listing := looseBody{WritingUntil: s.opts.Now().Add(draftTimeout)}
	if err := s.loose.Insert(&part, allTenants, name, listing); err != nil {
		return err
	}
	if err := s.kv.Commit(ctx, part); err != nil {
		return err
	}
	return s.checkDraft(ctx, d)
}

// checkDraft reads a draft's row, and fails if a sweep has claimed it.
func (s *Store) checkDraft(ctx context.Context, d *draft) error {
	row, err := s.loose.Get(ctx, allTenants, string(d.head.Body))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errDraftSwept
	case err != nil:
		return err
	case row.Value.WritingUntil.IsZero():
		return errDraftSwept
	}
	d.loose = &row
	return nil
}

var errDraftSwept = fmt.Errorf("%w: storing a result took over %v; repeat the call", store.ErrUnavailable, draftTimeout)
