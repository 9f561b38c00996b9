// Package playbook learns from finished episodes: the tool sequences that recur,
// the steps that recover from errors, and the playbook for a new task.
//
// Start with [New]. [Store.Learn] stores a small digest of each episode. [Store.Playbook],
// [Store.Recommend] and [Store.Analyze] find the digests that bear on a question, and mine them
// for patterns (mine.go). Patterns are never stored, and a question reads a bounded number of
// digests, so nothing slows down as history grows, and a forgotten episode leaves no trace.
package playbook

import (
	"context"
	"errors"
	"slices"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
)

const (
	minSupport = 3   // episodes that make a pattern
	window     = 200 // episodes that one question mines
)

// A Store keeps what was learned. It is safe for concurrent use, and several may share a KV.
type Store struct {
	kv       store.KV
	index    tableindex.Index[digest]
	digests  *store.Table[digest]
	sessions *store.Table[session]
	tallies  *store.Table[Tally]

	maxSessions int
}

// New returns the store in kv.
func New(kv store.KV) *Store {
	index := tableindex.Index[digest]{Name: "words", Doc: digest.doc, Words: 50}
	return &Store{
		kv:          kv,
		index:       index,
		maxSessions: maxSessions,
		digests: store.NewTable(kv, store.TableOptions[digest]{
			Name:    "digests",
			Format:  1,
			Indexes: map[string]func(digest) []string{index.Name: index.Terms},
		}),
		sessions: store.NewTable(kv, store.TableOptions[session]{Name: "recommendations", Format: 1}),
		tallies:  store.NewTable(kv, store.TableOptions[Tally]{Name: "tallies", Format: 1}),
	}
}

// Learn takes in a finished episode and its steps, oldest first. Learning it again replaces what was learned.
func (s *Store) Learn(ctx context.Context, who *identity.Principal, e episode.Episode, steps []audit.Event) error {
	learned := digestOf(e, steps)
	return s.digests.Update(ctx, who.Tenant, store.Key(e.Workspace, e.ID), func(d *digest, _ bool) error {
		*d = learned
		return nil
	})
}

// Forget takes an episode out of every pattern. One that was never learned is no error.
func (s *Store) Forget(ctx context.Context, who *identity.Principal, e episode.Episode) error {
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.digests.Get(ctx, who.Tenant, store.Key(e.Workspace, e.ID))
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil && !store.IsLost(err) {
			return err
		}
		return s.digests.Delete(b, row)
	})
}

// A Query selects the episodes to learn from. A zero field allows any.
type Query struct {
	// Words picks the episodes with the most similar tasks, rather than the newest.
	Words        string
	Domain, Type string
	// Tool is the id of a tool that the episodes called.
	Tool  string
	Since time.Time
	// AllWorkspaces takes in the whole tenant, and not only the caller's workspace.
	AllWorkspaces bool

	ratedOnly bool
}

// tag is the narrowest subset that the index has for q.
func (q Query) tag() string {
	switch {
	case q.Tool != "":
		return tag("tool", q.Tool)
	case q.Domain != "":
		return tag("domain", q.Domain)
	case q.Type != "":
		return tag("type", q.Type)
	case q.ratedOnly:
		return ratedTag
	}
	return ""
}

func (q Query) allows(d digest) bool {
	return (q.Domain == "" || q.Domain == d.Domain) &&
		(q.Type == "" || q.Type == d.Type) &&
		(!q.ratedOnly || d.rated())
}

// find returns the digests that q selects and who may see, the most similar or the newest first.
// An episode is hidden if who may not call one of its tools, since its other steps alone are not what worked.
func (s *Store) find(ctx context.Context, who *identity.Principal, q Query, limit int) ([]*digest, error) {
	q.Domain, q.Type = foldCase(q.Domain), foldCase(q.Type)
	hits, _, err := s.index.Search(ctx, s.digests, who.Tenant, tableindex.Query[digest]{
		Scopes:    []string{who.Workspace},
		AllScopes: q.AllWorkspaces,
		Words:     q.Words,
		Tags:      []string{q.tag()},
		Since:     q.Since,
		Limit:     limit,
		Keep:      func(d digest) bool { return q.allows(d) && who.MaySee(d.Sources...) },
	})
	found := make([]*digest, len(hits))
	for i := range hits {
		found[i] = &hits[i].Value
		found[i].similarity = 1
		if q.Words != "" {
			found[i].similarity = hits[i].Score
		}
	}
	return found, err
}

// filter returns a new slice, never nil, of the items to keep.
func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, all...), func(v T) bool { return !keep(v) })
}

// first returns up to n items from the start.
func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }
