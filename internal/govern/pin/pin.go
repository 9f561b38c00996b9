// Package pin keeps what each server offered at first sight, and tells what has changed since.
//
// A gateway passes each list of tools to [Store.Review], which returns those that nobody
// has trusted. A person reads the difference in [Store.Waiting], and accepts it with [Store.Trust].
package pin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// These bound the lists in a record. The oldest entries give way.
const (
	maxVerified = 8
	maxReported = 64
	maxEarlier  = 1000
)

// A Server says whose pin is meant.
type Server struct {
	// ID is its name in the config.
	ID string
	// Key tells it from other servers of that name.
	Key string
}

// A record is all of a pin but its text, which most starts need not read.
type record struct {
	// Revision is new with each write.
	Revision string `json:"revision"`
	// Verified has the checksums of offers in which everything is trusted.
	Verified []string `json:"verified,omitempty"`
	// Earlier has the hashes of trusted definitions that a newer one has replaced in the text.
	Earlier []string `json:"earlier,omitempty"`
	// Reported has the hashes of the changes that are in the audit trail.
	Reported []string `json:"reported,omitempty"`
	// Untrusted has the new and changed definitions, as last seen.
	Untrusted packed `json:"untrusted,omitempty"`
	// Suspect has the definitions that had hidden characters at first sight, until a person has read them.
	Suspect packed `json:"suspect,omitempty"`
}

// A text has the newest trusted definition of each tool, also of those that are no longer listed.
type text struct {
	Trusted packed `json:"trusted"`
}

// A Store keeps pins. It is safe for concurrent use, and several may share a KV.
type Store struct {
	kv      store.KV
	events  *audit.Log
	records *store.Table[record]
	texts   *store.Table[text]
}

// New returns the pins in kv.
func New(kv store.KV, events *audit.Log) *Store {
	return &Store{
		kv:      kv,
		events:  events,
		records: store.NewTable(kv, store.TableOptions[record]{Name: "pins", Format: 1}),
		texts:   store.NewTable(kv, store.TableOptions[text]{Name: "pin_texts", Format: 1}),
	}
}

// Revision returns a value that differs from [Verdict.Revision] if a new review might end otherwise.
func (s *Store) Revision(ctx context.Context, server Server) (string, error) {
	current, err := load(ctx, s.records, server)
	return current.Value.Revision, err
}

func (s *Store) saveRecord(b *store.Batch, current *slot[record]) error {
	current.Value.Revision = rand.Text()
	return current.save(b)
}

// A slot is a row that may be absent or damaged. Its value is then zero, and so trusts nothing.
type slot[T any] struct {
	store.Row[T]
	table   *store.Table[T]
	absent  bool
	damaged bool
}

func load[T any](ctx context.Context, table *store.Table[T], server Server) (*slot[T], error) {
	key := store.Key(server.ID, server.Key)
	row, err := table.Get(ctx, identity.DefaultTenant, key)
	row.Key = key
	loaded := &slot[T]{Row: row, table: table}
	switch {
	case err == nil:
	case errors.Is(err, store.ErrNotFound):
		loaded.absent = true
	case store.IsLost(err):
		loaded.damaged = true
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, store.ErrNewerFormat), ctx.Err() != nil:
		return loaded, fmt.Errorf("reading the pin of %s: %w", server.ID, err)
	default: // it does not decode
		loaded.damaged = true
	}
	return loaded, nil
}

func (s *slot[T]) save(b *store.Batch) error {
	switch {
	case s.absent:
		return s.table.Insert(b, identity.DefaultTenant, s.Key, s.Value)
	case s.damaged: // there is no version to require
		return s.table.Append(b, identity.DefaultTenant, s.Key, s.Value)
	}
	return s.table.Replace(b, s.Row, s.Value)
}

// appendBounded appends to a list, and keeps its last limit entries.
func appendBounded(list []string, entry string, limit int) []string {
	list = append(list, entry)
	return list[max(0, len(list)-limit):]
}
