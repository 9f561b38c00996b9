package episode

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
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
	source      identity.Source // of task
	first, last time.Time
	written     bool // it has had a row
	dirty       bool // it has changed since it was last saved
	over        bool // it takes no more calls
}

func (ses *session) idle(now time.Time) bool { return now.Sub(ses.last) >= idleLimit }

// Implicit returns the id of the episode for who's calls that name none. The
// first hint that is not empty, which the caller has masked, becomes its task. source is its call's.
// It never waits for the store: [Store.Run] writes the episode.
func (s *Store) Implicit(who *identity.Principal, hint string, source identity.Source) string {
	key, now := caller{who.Tenant, who.Workspace, who.Name}, s.opts.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.sessions[key]; old != nil && old.idle(now) {
		s.retire(key, old)
	}
	ses, known := s.sessions[key]
	if !known {
		ses = &session{who: who, id: newID(), first: now}
		s.sessions[key] = ses
	}
	getsTask := ses.task == "" && hint != ""
	if !known || getsTask {
		ses.task = strings.Clone(trim(safetext.Clip(hint, maxHint)))
		ses.source = source
		wait.Wake(s.wake)
	}
	ses.last, ses.dirty = now, true
	return ses.id
}

// retire ends a session, which is kept until it has been saved as over. The caller holds mu.
func (s *Store) retire(key caller, ses *session) {
	ses.over, ses.dirty = true, true
	s.ended = append(s.ended, ses)
	delete(s.sessions, key)
}

// dropSession makes the next call of e's principal start another implicit episode, if e was the one.
func (s *Store) dropSession(tenant string, e Episode) {
	key := caller{tenant, e.Workspace, e.Principal}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ses := s.sessions[key]; ses != nil && ses.id == e.ID {
		delete(s.sessions, key)
	}
}

// saveSessions writes the sessions that changed. Those that are over, or all of
// them if the process is stopping, get a job that is due at once and completes them.
func (s *Store) saveSessions(ctx context.Context, stopping bool) error {
	for _, ses := range s.unsaved(stopping) {
		if err := s.saveSession(ctx, ses); err != nil {
			return err
		}
	}
	return nil
}

// unsaved retires the sessions that are over, and returns all that have changed.
func (s *Store) unsaved(stopping bool) []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.opts.Now()
	for key, ses := range s.sessions {
		if stopping || ses.idle(now) {
			s.retire(key, ses)
		}
	}
	clean := func(ses *session) bool { return !ses.dirty }
	s.ended = slices.DeleteFunc(s.ended, clean)
	return slices.DeleteFunc(slices.AppendSeq(slices.Clone(s.ended), maps.Values(s.sessions)), clean)
}

// saveSession writes a copy, so that calls need not wait for the store.
func (s *Store) saveSession(ctx context.Context, ses *session) error {
	s.mu.Lock()
	snapshot := *ses
	ses.dirty = false
	s.mu.Unlock()

	err := s.write(ctx, snapshot)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		ses.dirty = true
		return err
	}
	ses.written = true
	return nil
}

// write stores a session's episode, and a job that completes it unless the session is saved again first.
func (s *Store) write(ctx context.Context, ses session) error {
	due := ses.last.Add(idleLimit + lease)
	if ses.over {
		due = s.opts.Now()
	}
	e := Episode{
		ID:        ses.id,
		Task:      ses.task,
		Workspace: ses.who.Workspace,
		Principal: ses.who.Name,
		Implicit:  true,
		Source:    ses.source,
		Created:   ses.first.UTC(),
	}
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.rows.Get(ctx, ses.who.Tenant, ses.id)
		missing := errors.Is(err, store.ErrNotFound)
		deleted := missing && ses.written
		completed := err == nil && row.Value.Outcome != ""
		switch {
		case deleted, completed, store.IsLost(err): // It can take no more steps, so the next call starts another.
			s.dropSession(ses.who.Tenant, e)
			return nil
		case missing:
			err = s.insert(ctx, b, ses.who.Tenant, e)
		case err == nil && row.Value.Task == "":
			named := row.Value
			named.Task, named.Source = ses.task, ses.source
			err = s.rows.Replace(b, row, named)
		case err == nil:
			s.rows.Require(b, row)
		}
		if err != nil {
			return err
		}
		return s.schedule(ctx, b, job{
			Kind:    expire,
			Due:     due,
			Who:     *ses.who,
			Episode: Episode{ID: ses.id, Completed: ses.last},
		})
	})
}
