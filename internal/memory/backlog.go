package memory

import (
	"bytes"
	"context"
	"sync"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	maxDeferredBytes = 256 << 10 // of one call; a larger one is not worth copying
	maxBacklogBytes  = 16 << 20  // past which calls are dropped, as when the store is down
	// settleAfter lets calls gather, so that one read of the index serves many.
	settleAfter = 100 * time.Millisecond
	// fewSubjects is up to how many index entries one scan beats a read for each call.
	fewSubjects = 1024
)

// A backlog holds the calls that have yet to be checked against the facts.
// Any call may contradict one, and a small call must not wait for the store.
type backlog struct {
	wake chan struct{}
	turn chan struct{} // held while calls are checked, so that a query can wait for those

	mu    sync.Mutex
	calls []Observation
	bytes int
}

func newBacklog() *backlog {
	return &backlog{wake: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
}

func (o *Observation) size() int {
	const overhead = 256
	return overhead + len(o.Args) + len(o.Payload)
}

func (b *backlog) add(o Observation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes+o.size() <= maxBacklogBytes {
		o.Args, o.Payload = bytes.Clone(o.Args), bytes.Clone(o.Payload)
		b.calls = append(b.calls, o)
		b.bytes += o.size()
	}
	wait.Wake(b.wake)
}

func (b *backlog) take() []Observation {
	b.mu.Lock()
	defer b.mu.Unlock()
	calls := b.calls
	b.calls, b.bytes = nil, 0
	return calls
}

// keepSettled works off the backlog until ctx ends, and once more then.
func (s *Store) keepSettled(ctx context.Context) {
	for wait.Until(ctx, s.backlog.wake) && wait.For(ctx, settleAfter) {
		s.settle(ctx)
	}
	s.settle(context.WithoutCancel(ctx))
}

// settle checks the calls in the backlog. A failure leaves facts active that may be stale.
func (s *Store) settle(ctx context.Context) {
	select {
	case s.backlog.turn <- struct{}{}:
		defer func() { <-s.backlog.turn }()
	case <-ctx.Done():
		return
	}
	calls := s.backlog.take()
	if len(calls) == 0 {
		return
	}
	// The calls are others' too, so they do not end with the query that came upon them.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), observeTimeout)
	defer cancel()
	if err := s.contradictAll(ctx, calls); err != nil {
		s.opts.Logger.Debug("facts were not checked against later calls", "error", err)
	}
}

func (s *Store) contradictAll(ctx context.Context, calls []Observation) error {
	type place struct{ tenant, workspace string }
	known := map[place]map[string]bool{}
	for _, o := range calls {
		at := place{o.Who.Tenant, o.Who.Workspace}
		terms, isRead := known[at]
		if !isRead {
			var err error
			if terms, err = s.subjectsOf(ctx, o.Who); err != nil {
				return err
			}
			known[at] = terms
		}
		hasNoFacts := terms != nil && len(terms) == 0
		if hasNoFacts {
			continue
		}
		if err := s.contradict(ctx, o, func(term string) bool { return terms == nil || terms[term] }); err != nil {
			return err
		}
	}
	return nil
}

// subjectsOf returns the terms of all that who's facts are about, or nil if there are many.
func (s *Store) subjectsOf(ctx context.Context, who *identity.Principal) (map[string]bool, error) {
	terms := map[string]bool{}
	for _, workspace := range who.Workspaces() {
		query := store.Query{Index: bySubject, Prefix: subjectTerm(workspace, ""), Limit: fewSubjects}
		entries, err := s.rows.Entries(ctx, who.Tenant, query)
		if err != nil || len(entries) == fewSubjects {
			return nil, err
		}
		for _, entry := range entries {
			terms[entry.Term] = true
		}
	}
	return terms, nil
}
