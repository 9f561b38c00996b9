package episode

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/identity"
	"contextweaver/internal/oneline"
	"contextweaver/internal/store"
	"contextweaver/internal/transact"
)

const (
	idleLimit = 30 * time.Minute
	maxHint   = 500
)

type caller struct{ tenant, workspace, name string }

// A session is an implicit episode as its process knows it. Store.mu guards it.
type session struct {
	who         *identity.Principal
	id, task    string
	first, last time.Time
	written     bool // it has had a row
	dirty       bool // it was used since it was last saved
}

func (n *session) idle(now time.Time) bool { return now.Sub(n.last) >= idleLimit }

// Implicit returns the id of the episode for who's calls that name none. The
// first hint that is not empty, which the caller has masked, becomes its task.
// It never waits for the store: [Store.Run] writes the episode.
func (s *Store) Implicit(who *identity.Principal, hint string) string {
	key, now := caller{who.Tenant, who.Workspace, who.Name}, s.opts.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.sessions[key]
	if n != nil && n.idle(now) {
		s.ended, n = append(s.ended, n), nil
	}
	if n == nil || n.task == "" && hint != "" {
		if n == nil {
			n = &session{who: who, id: newID(), first: now}
			s.sessions[key] = n
		}
		n.task = strings.Clone(trim(oneline.Clip(hint, maxHint)))
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	n.last, n.dirty = now, true
	return n.id
}

// dropSession makes the next call of e's principal start another implicit episode, if e was the one.
func (s *Store) dropSession(tenant string, e Episode) {
	key := caller{tenant, e.Workspace, e.Principal}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.sessions[key]; n != nil && n.id == e.ID {
		delete(s.sessions, key)
	}
}

// saveSessions writes the sessions that changed. Those that are over, or all of
// them if the process is stopping, are left to their chores.
func (s *Store) saveSessions(ctx context.Context, stopping bool) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.opts.Now()
	for key, n := range s.sessions {
		if stopping || n.idle(now) {
			s.ended = append(s.ended, n)
			delete(s.sessions, key)
		}
	}
	for _, n := range slices.AppendSeq(slices.Clone(s.ended), maps.Values(s.sessions)) {
		over := slices.Contains(s.ended, n)
		if !n.dirty && !over {
			continue
		}
		snapshot, due := *n, n.last.Add(idleLimit+lease)
		if n.dirty = false; over {
			due = now
		}
		s.mu.Unlock()
		err = s.save(ctx, snapshot, due)
		s.mu.Lock()
		if err != nil {
			n.dirty = true
			return err
		}
		if n.written = true; over {
			s.ended = slices.DeleteFunc(s.ended, func(other *session) bool { return other == n })
		}
	}
	return nil
}

// save writes a session's row, and the chore that ends it at due unless it is saved again.
func (s *Store) save(ctx context.Context, n session, due time.Time) error {
	e := Episode{ID: n.id, Task: n.task, Workspace: n.who.Workspace, Principal: n.who.Name, Implicit: true, Created: n.first.UTC()}
	return transact.Commit(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.rows.Get(ctx, n.who.Tenant, n.id)
		missing := errors.Is(err, store.ErrNotFound)
		switch {
		case missing && n.written, err == nil && row.Value.Outcome != "": // another gateway ended it
			s.dropSession(n.who.Tenant, e)
			return nil
		case missing:
			err = s.insert(ctx, b, n.who.Tenant, e)
		case err == nil && row.Value.Task == "":
			named := row.Value
			named.Task = n.task
			err = s.rows.Replace(b, row, named)
		case err == nil:
			s.rows.Require(b, row)
		}
		if err != nil {
			return err
		}
		return s.assign(ctx, b, chore{Job: expire, Due: due, Who: *n.who, Episode: Episode{ID: n.id, Completed: n.last}})
	})
}
