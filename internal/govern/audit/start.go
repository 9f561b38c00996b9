package audit

import (
	"context"

	"contextweaver/internal/store"
)

// A call with side effects waits for its start to be stored. So starts that
// come together share a commit, and their outcomes need not read them back.

const (
	maxGroupSize = store.MaxBatchOps/maxEventOps - 1 // leaves room for the receipt
	// maxGroupedBytes lets a whole group fit a batch.
	maxGroupedBytes = maxEventBytes / maxGroupSize
	// maxRememberedStarts is far more than the calls in flight.
	maxRememberedStarts = 4096
)

// A group is the starts that wait for one commit. Its first caller makes that.
type group struct {
	entries []*entry
	done    chan struct{}
	err     error
}

// isPlainStart reports whether e is a new start, with no task that another gateway could finish.
func (e *entry) isPlainStart() bool {
	return e.fresh && e.phase() == phaseStarted && e.size() <= maxGroupedBytes
}

// writeStart stores a start, together with those that come while an earlier commit is under way.
func (l *Log) writeStart(ctx context.Context, e *entry) error {
	g, isFirst := l.join(e)
	if isFirst {
		g.err = l.writeGroup(ctx, g)
		close(g.done)
	} else {
		select {
		case <-g.done:
		case <-ctx.Done():
			return store.ContextError(ctx)
		}
	}
	switch {
	case g.err == nil:
		l.rememberStart(&e.Event)
		return nil
	case len(g.entries) == 1:
		return g.err
	}
	return l.write(ctx, e) // The failure may be another's, such as a cancelled call's.
}

func (l *Log) join(e *entry) (g *group, isFirst bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isFirst = l.gathering == nil || len(l.gathering.entries) == maxGroupSize
	if isFirst {
		l.gathering = &group{done: make(chan struct{})}
	}
	l.gathering.entries = append(l.gathering.entries, e)
	return l.gathering, isFirst
}

// writeGroup waits for its turn, closes the group to newcomers, and commits it.
func (l *Log) writeGroup(ctx context.Context, g *group) error {
	select {
	case l.starting <- struct{}{}:
		defer func() { <-l.starting }()
	case <-ctx.Done():
	}
	l.mu.Lock()
	if l.gathering == g {
		l.gathering = nil
	}
	l.mu.Unlock()
	if ctx.Err() != nil {
		return store.ContextError(ctx)
	}
	return l.write(ctx, g.entries...)
}

func (l *Log) rememberStart(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.starts) < maxRememberedStarts {
		l.starts[e.ID] = e
	}
}

// takeStart returns the start of an event as this log stored it, or nil. After that only the store knows.
func (l *Log) takeStart(id string) *Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := l.starts[id]
	delete(l.starts, id)
	return start
}
