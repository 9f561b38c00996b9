package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	defaultRetention = 90 * 24 * time.Hour

	flushDelay      = 50 * time.Millisecond // lets a batch gather
	retryDelay      = time.Second
	shutdownTimeout = 5 * time.Second // how long a stopping log waits for the store

	// maxBacklogBytes is some 50,000 ordinary events.
	maxBacklogBytes = 32 << 20
)

// Options configure a [Log].
type Options struct {
	// Retention is how long events are kept. Zero is 90 days.
	Retention time.Duration
	// Logger hears of events that were lost. Nil discards that.
	Logger *slog.Logger
	// Now tells the time. Nil is time.Now.
	Now func() time.Time
}

// A Log keeps events. It is safe for concurrent use, and several may share a store.
type Log struct {
	kv     store.KV
	rows   *store.Table[storedEvent]
	opts   Options
	serial atomic.Uint64

	receipts *store.Table[receipt]
	links    *store.Table[link]
	heads    *store.Table[head]

	wake     chan struct{} // the backlog has something in it
	flushing chan struct{} // a lock that keeps writes in order, and that a caller can give up on

	starting chan struct{} // a lock that is held while a group is committed

	uncompacted   sync.Map // the tenants that this log has written deltas for
	wakeCompactor chan struct{}

	mu           sync.Mutex
	backlog      []*entry
	backlogBytes int
	dropped      int               // since the backlog was last written out
	gathering    *group            // the one that a start may join
	starts       map[string]*Event // stored, and waiting for their outcomes
}

// An entry is an event on its way to the store.
type entry struct {
	Event
	fresh bool   // its id is new, so nothing can be stored under it
	start *Event // what is stored under its id, if that is known
}

// NewLog returns the log in kv. Recorded events are written by [Log.Run].
func NewLog(kv store.KV, opts Options) *Log {
	opts.Retention = cmp.Or(opts.Retention, defaultRetention)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	l := &Log{
		kv:            kv,
		rows:          store.NewTable(kv, store.TableOptions[storedEvent]{Name: "events", Format: 1}),
		receipts:      store.NewTable(kv, store.TableOptions[receipt]{Name: "event_receipts", Format: 1}),
		links:         store.NewTable(kv, store.TableOptions[link]{Name: "event_links", Format: 1}),
		heads:         store.NewTable(kv, store.TableOptions[head]{Name: "event_head", Format: 1}),
		opts:          opts,
		wake:          make(chan struct{}, 1),
		flushing:      make(chan struct{}, 1),
		starting:      make(chan struct{}, 1),
		starts:        map[string]*Event{},
		wakeCompactor: make(chan struct{}, 1),
	}
	l.serial.Store(rand.Uint64N(1 << 39))
	return l
}

// Run writes recorded events within 100 ms and deletes expired ones. When ctx
// ends, it writes what is left and returns.
func (l *Log) Run(ctx context.Context) {
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	upkeep.Go(func() { l.expireLoop(ctx) })
	upkeep.Go(func() { l.compactLoop(ctx) })

	for wait.Until(ctx, l.wake) {
		for delay := flushDelay; wait.For(ctx, delay); delay = min(2*delay, retryDelay) {
			if l.Flush(ctx) == nil {
				break
			}
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := l.Flush(last); err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.opts.Logger.Warn("events were lost at shutdown", "count", len(l.backlog)+l.dropped, "error", err)
	}
}

// runUpkeep runs one round of background work, and logs its failure or its panic. Nothing is
// lost by either, since the next round does the same work, so neither may end the process.
func (l *Log) runUpkeep(ctx context.Context, failure string, work func() error) {
	if err := fault.Recover(l.opts.Logger, work); err != nil && ctx.Err() == nil {
		l.opts.Logger.Debug(failure, "error", err)
	}
}

// Record queues an event, and never waits for the store. It sets ID and Time if
// they are empty. With the ID of a Started event, it gives that event its
// outcome; any other stored event stays as it is. e.Facts must not change later.
func (l *Log) Record(e Event) {
	queued := l.newEntry(e)
	size := queued.size()
	l.mu.Lock()
	if l.backlogBytes+size > maxBacklogBytes {
		l.dropped++
	} else {
		l.backlog = append(l.backlog, queued)
		l.backlogBytes += size
	}
	l.mu.Unlock()
	wait.Wake(l.wake)
}

// Commit is Record for an event that must be in the store before its caller
// goes on. It sets e.ID and e.Time even if it fails, since the event may have
// been stored all the same: record what happened next under that ID.
func (l *Log) Commit(ctx context.Context, e *Event) error {
	pending := l.newEntry(*e)
	e.ID, e.Time = pending.ID, pending.Time
	var err error
	if pending.isPlainStart() {
		err = l.writeStart(ctx, pending)
	} else {
		err = l.write(ctx, pending)
	}
	if errors.Is(err, store.ErrConflict) {
		// Another writer stored this id first. The second try reads what it stored.
		err = l.write(ctx, pending)
	}
	if err != nil {
		return fmt.Errorf("commit an event: %w", err)
	}
	return nil
}

// Stage adds a person's decision to the batch that carries it out, so that both are stored or neither.
func (l *Log) Stage(ctx context.Context, b *store.Batch, e Event) error {
	var own batch
	if err := l.stage(ctx, &own, l.newEntry(e)); err != nil {
		return err
	}
	if err := l.complete(&own); err != nil {
		return err
	}
	b.Ops = append(b.Ops, own.Ops...)
	l.compactSoon(own.totals)
	return nil
}

// newEntry fills in what the caller may leave out.
func (l *Log) newEntry(e Event) *entry {
	if e.Time.IsZero() {
		e.Time = l.opts.Now()
	}
	e.Time = e.Time.UTC()
	e.Tenant = cmp.Or(e.Tenant, identity.DefaultTenant)
	if e.size() > maxEventBytes {
		e.forgetResult()
	}
	if !validID(e.ID) {
		e.ID = makeID(e.Time, l.serial.Add(1))
		return &entry{Event: e, fresh: true}
	}
	start := l.takeStart(e.ID)
	if e.Task.ID != "" { // Another gateway may write to a task's event meanwhile.
		start = nil
	}
	return &entry{Event: e, start: start}
}

// Flush writes all that was recorded before it. What it cannot write stays queued.
func (l *Log) Flush(ctx context.Context) error {
	select {
	case l.flushing <- struct{}{}:
		defer func() { <-l.flushing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	l.mu.Lock()
	waiting := l.backlog
	l.mu.Unlock()
	for len(waiting) > 0 {
		n, err := l.writeBatch(ctx, waiting)
		if errors.Is(err, store.ErrConflict) {
			// An earlier try was applied after all. This one reads what it stored.
			n, err = l.writeBatch(ctx, waiting)
		}
		if err != nil {
			return fmt.Errorf("write events: %w", err)
		}
		l.release(n)
		waiting = waiting[n:]
	}
	l.mu.Lock()
	dropped := l.dropped
	l.dropped = 0
	l.mu.Unlock()
	if dropped > 0 {
		l.opts.Logger.Warn("events were dropped while the store was down or behind", "count", dropped)
	}
	return nil
}

// release takes the first n entries off the backlog.
func (l *Log) release(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.backlog[:n] {
		l.backlogBytes -= e.size()
	}
	clear(l.backlog[:n])
	l.backlog = l.backlog[n:]
}
