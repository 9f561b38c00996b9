package playbook

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// maxSessions is how many sessions a workspace keeps. They fill a ring, so a new one takes the oldest's place.
const maxSessions = 10_000

// A session is patterns that were recommended together, awaiting one verdict.
type session struct {
	ID        string   `json:"id"` // "rec_", its place in the ring, "_" and a random part
	Principal string   `json:"principal"`
	Patterns  []string `json:"patterns"`
	Answered  bool     `json:"answered,omitempty"`
}

// A Tally counts recommendation sessions: those with one pattern, or all of a workspace.
type Tally struct {
	Sessions int `json:"sessions"`
	Answered int `json:"with_feedback"`
	Applied  int `json:"applied"`
	// Succeeded is of those applied; a partial success is half of one.
	Succeeded float64 `json:"succeeded"`
}

// factor scales a pattern's score by its feedback: 1 with none, towards 2 with successes and 0 with failures.
// It is twice the success rate with Laplace smoothing.
func (t Tally) factor() float64 { return 2 * (t.Succeeded + 1) / float64(t.Applied+2) }

// everyPattern stands for a pattern's id in the tally of a whole workspace.
const everyPattern = ""

func tallyKey(who *identity.Principal, id string) string {
	return store.Key(who.Workspace, tag("pattern", id))
}

func (s *Store) tally(ctx context.Context, who *identity.Principal, id string) (Tally, error) {
	row, err := s.tallies.GetOrNew(ctx, who.Tenant, tallyKey(who, id))
	return row.Value, err
}

// count adds to b a change to the tallies of some patterns, and to the workspace's.
func (s *Store) count(
	ctx context.Context, b *store.Batch, who *identity.Principal, ids []string, change func(id string, t *Tally),
) error {
	for _, id := range append([]string{everyPattern}, ids...) {
		if err := s.tallies.Edit(ctx, b, who.Tenant, tallyKey(who, id), func(t *Tally) { change(id, t) }); err != nil {
			return err
		}
	}
	return nil
}

// RecordSession notes that patterns were recommended to who, and returns the id for [Store.RecordFeedback].
func (s *Store) RecordSession(ctx context.Context, who *identity.Principal, patternIDs []string) (string, error) {
	offered := session{Principal: who.Name}
	for _, id := range patternIDs {
		p, err := s.get(ctx, who, id)
		if err != nil {
			return "", err
		}
		if !slices.Contains(offered.Patterns, p.ID) {
			offered.Patterns = append(offered.Patterns, p.ID)
		}
	}
	err := store.Transact(ctx, s.kv, func(b *store.Batch) error {
		err := s.count(ctx, b, who, offered.Patterns, func(id string, t *Tally) {
			if id == everyPattern {
				offered.ID = fmt.Sprintf("rec_%d_%s", t.Sessions%s.maxSessions, strings.ToLower(rand.Text()))
			}
			t.Sessions++
		})
		if err != nil {
			return err
		}
		return s.sessions.Edit(ctx, b, who.Tenant, sessionKey(who, offered.ID), func(old *session) { *old = offered })
	})
	return offered.ID, err
}

// sessionKey leaves out the random part of an id, so that sessions with one place in the ring share a key.
func sessionKey(who *identity.Principal, id string) string {
	place, _, _ := strings.Cut(strings.TrimPrefix(id, "rec_"), "_")
	return store.Key(who.Workspace, place)
}

// RecordFeedback records, once, the outcome of following some of a session's patterns. Nil stands for its first.
func (s *Store) RecordFeedback(
	ctx context.Context, who *identity.Principal, sessionID string, applied []string, outcome string,
) error {
	success := (&digest{Outcome: outcome}).success()
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.unanswered(ctx, who, sessionID)
		if err != nil {
			return err
		}
		answered := row.Value
		answered.Answered = true
		if applied == nil {
			applied = first(answered.Patterns, 1)
		}
		for _, id := range applied {
			if !slices.Contains(answered.Patterns, id) {
				return fault.New(fault.ArgsInvalid,
					"%.200q is not among the session's patterns, %q. Nothing was recorded.", id, answered.Patterns)
			}
		}
		if err := s.sessions.Replace(b, row, answered); err != nil {
			return err
		}
		return s.count(ctx, b, who, answered.Patterns, func(id string, t *Tally) {
			t.Answered++
			anyApplied := id == everyPattern && len(applied) > 0
			if anyApplied || slices.Contains(applied, id) {
				t.Applied++
				t.Succeeded += success
			}
		})
	})
}

func (s *Store) unanswered(ctx context.Context, who *identity.Principal, id string) (store.Row[session], error) {
	row, err := s.sessions.Get(ctx, who.Tenant, sessionKey(who, id))
	another := err == nil && (row.Value.ID != id || row.Value.Principal != who.Name)
	switch {
	case errors.Is(err, store.ErrNotFound), another:
		err = fault.New(fault.NotFound,
			"you have no session %q among the newest %d. record_recommendation_session makes one.", id, s.maxSessions)
	case row.Value.Answered:
		err = fault.New(fault.Conflict,
			"session %q already has its feedback. Nothing was changed; record a new session for a new attempt.", id)
	}
	return row, err
}

// Stats say how recommendations have fared. A rate is nil until there is something to divide by.
type Stats struct {
	Tally
	AdoptionRate *float64 `json:"adoption_rate"`
	SuccessRate  *float64 `json:"success_rate"`
}

// Stats returns the figures of who's workspace.
func (s *Store) Stats(ctx context.Context, who *identity.Principal) (Stats, error) {
	t, err := s.tally(ctx, who, everyPattern)
	return Stats{t, ratio(float64(t.Applied), t.Answered), ratio(t.Succeeded, t.Applied)}, err
}

func ratio(part float64, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(round(part / float64(whole)))
}
