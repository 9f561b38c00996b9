// Package artifactstore keeps large results whole, under handles, and reads any
// part of one without loading the rest. Start at [Store.Put] and [Store.Open].
//
// An artifact has two parts. Its head is a small row that says where it came
// from. Its body is the bytes, as compressed chunks with a line index. A body is
// written once, under a name that is never used again, so a reader finds the
// right bytes or none. The head is kept after the body has expired, so that the
// error can name the call to repeat.
//
// Any number of processes may share the store, and any may be killed. For that,
// a single commit attaches a body to its head or detaches it, and updates the
// total size that the quota limits. A body that no head points to is "loose":
// still being written, abandoned or expired. Loose bodies are listed in a table,
// from which [Store.Sweep] deletes them.
//
// Another table says which artifact each call gave last: see [Store.Latest].
package artifactstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/store"
)

const (
	handlePrefix   = "artifact:"
	handleAlphabet = "0123456789abcdefghjkmnpqrstvwxyz" // without i, l, o and u, which are misread
	handleDigits   = 16

	// format covers the head, the chunk size, the compression and the line index.
	format     = 1
	chunkBytes = 64 << 10
	// chunksPerCommit bounds the memory of a Put, and how long it delays other writers.
	chunksPerCommit = 16
)

// Origin says whose an artifact is and which call made it.
type Origin struct {
	Tenant string `json:"tenant"`
	identity.Source
	Args string `json:"args"` // bounded, and with secrets already masked
	// Seen is the labels of the data that went into it. It is no part of the handle.
	Seen label.Set `json:"seen,omitempty"`
}

// Options configure a [Store].
type Options struct {
	// Retention is how long an artifact opens after its latest Put. Zero is for ever.
	Retention time.Duration
	// MaxBytes limits the sum of all tenants' artifacts, before compression.
	// Zero is no limit.
	MaxBytes int64
	// Logger hears of upkeep that failed. Nil discards it.
	Logger *slog.Logger
	// Now is the clock. Nil means time.Now.
	Now func() time.Time
}

// Store holds artifacts. It is safe for concurrent use.
type Store struct {
	kv     store.KV
	opts   Options
	heads  *store.Table[head]
	loose  *store.Table[looseBody]
	total  *store.Table[int64]
	latest *store.Table[latest]

	turn    chan struct{} // held during a change, to spare this process conflicts with itself
	evicted atomic.Int64  // bytes, since the last sweep
	wake    chan struct{} // asks Run for a sweep
}

// New returns the artifacts in kv.
func New(kv store.KV, opts Options) *Store {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Retention = cmp.Or(opts.Retention, math.MaxInt64)
	opts.MaxBytes = cmp.Or(opts.MaxBytes, math.MaxInt64)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Store{
		kv:   kv,
		opts: opts,
		heads: store.NewTable(kv, store.TableOptions[head]{
			Name: "artifacts", Format: format, Indexes: map[string]func(head) []string{queueIndex: head.queueTerms},
		}),
		loose:  store.NewTable(kv, store.TableOptions[looseBody]{Name: "loose artifact bodies", Format: format}),
		total:  store.NewTable(kv, store.TableOptions[int64]{Name: "artifact totals", Format: format}),
		latest: newLatestTable(kv),
		turn:   make(chan struct{}, 1),
		wake:   make(chan struct{}, 1),
	}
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

// Put stores data under handle, which must be Handle(origin, data), and evicts
// the oldest artifacts if it needs their room. The artifact is visible only when
// whole, and committed when Put returns. Putting it again, even at the same
// time, only restarts its retention.
func (s *Store) Put(ctx context.Context, handle string, origin Origin, data []byte) error {
	if !isHandle(handle) {
		return fmt.Errorf("%.40q is not a handle", handle)
	}
	if int64(len(data)) > s.opts.MaxBytes {
		return fmt.Errorf("a result of %d bytes is %w of %d; raise store.max_bytes",
			len(data), ErrTooLarge, s.opts.MaxBytes)
	}
	key := headKey(origin.Tenant, handle)
	err := s.change(ctx, func(c *change) error { return c.renew(ctx, key) })
	if !errors.Is(err, errNoBody) {
		return err // nil if it was already stored, and is now renewed
	}
	d, err := s.writeDraft(ctx, origin, data)
	if err != nil {
		return err
	}
	return s.change(ctx, func(c *change) error { return c.publish(ctx, key, d) })
}

// Open returns a tenant's artifact, an [*ExpiredError] or ErrNotFound. If it or a
// later read fails with [store.ErrDamaged], the next Put stores the artifact anew.
func (s *Store) Open(ctx context.Context, tenant, handle string) (*Artifact, error) {
	row, err := s.liveHead(ctx, tenant, handle)
	if err != nil {
		return nil, err
	}
	h := row.Value
	index, err := s.kv.Get(ctx, h.Body.indexKey())
	chunks := (h.Size + chunkBytes - 1) / chunkBytes
	wrongLength := err == nil && int64(len(index.Value)) != chunks*indexEntryBytes
	if isUnreadable(err) || wrongLength {
		return nil, s.discardBody(ctx, handle, h.Origin, h.Body)
	}
	if err != nil {
		return nil, err
	}
	return &Artifact{
		Handle: handle,
		Origin: h.Origin,
		Size:   h.Size,
		Lines:  h.Lines,
		store:  s,
		body:   h.Body,
		index:  index.Value,
	}, nil
}

// Keep makes an artifact open until the given time at least, unless the quota
// needs its room after that of all others. It never shortens a life, and fails
// as Open does.
func (s *Store) Keep(ctx context.Context, tenant, handle string, until time.Time) error {
	if until.After(endOfTime()) {
		until = endOfTime()
	}
	return s.change(ctx, func(c *change) error {
		row, err := s.liveHead(ctx, tenant, handle)
		if err != nil || !until.After(row.Value.KeptUntil) {
			return err
		}
		row.Value.KeptUntil = until.UTC()
		return s.heads.Replace(&c.batch, row, row.Value)
	})
}

// liveHead returns the head of an artifact that may be read now.
func (s *Store) liveHead(ctx context.Context, tenant, handle string) (row store.Row[head], err error) {
	if !isHandle(handle) {
		return row, fmt.Errorf("%w: a handle is %q and %d letters or digits", ErrNotFound, handlePrefix, handleDigits)
	}
	row, err = s.heads.Get(ctx, allTenants, headKey(tenant, handle))
	if errors.Is(err, store.ErrNotFound) {
		return row, fmt.Errorf("%w: %s", ErrNotFound, handle)
	}
	if store.IsLost(err) || row.Value.Damaged {
		return row, damaged(handle)
	}
	if err != nil {
		return row, err
	}
	if h := row.Value; h.Body == "" || h.expired(s.opts.Now(), s.opts.Retention) {
		return row, &ExpiredError{Handle: handle, Origin: h.Origin, Stored: h.Stored, Evicted: h.Evicted}
	}
	return row, nil
}
