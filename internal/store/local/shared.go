package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

const (
	pollInterval  = 5 * time.Millisecond
	handoverLimit = 5 * time.Second        // for an owner to finish opening or closing
	outageWait    = 250 * time.Millisecond // the most a call waits on a store known to be down
	maxHandovers  = 8                      // that one call lives through
)

var errClosed = errors.New("it is closed")

// Options configure [Open].
type Options struct {
	// Dir is the state directory. The store is the folder "store" in it, and
	// both are made when first needed.
	Dir string
	// Logger hears of outages. Nil discards them.
	Logger *slog.Logger

	freeBytes func(dir string) (uint64, error) // replaced by tests
}

// Open returns the store that all users of a state directory share. The first
// to need it owns the database and serves the others on a local socket; when
// the owner goes, another takes over in the middle of whatever it was doing.
//
// Open only reads the format, and fails with ErrNewerFormat if it is too new.
// Any other trouble is an ErrUnavailable from the operations, for as long as
// it lasts. The store outlives ctx.
func Open(ctx context.Context, opts Options) (store.KV, error) {
	if opts.Dir == "" {
		return nil, errors.New("the store needs a state directory")
	}
	dir, err := filepath.Abs(filepath.Join(opts.Dir, "store"))
	if err != nil {
		return nil, err
	}
	if _, err := folder(dir).checkFormat(); errors.Is(err, store.ErrNewerFormat) {
		return nil, err
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.freeBytes == nil {
		opts.freeBytes = freeBytes
	}
	s := &shared{folder: folder(dir), opts: opts}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// role is a way to the database: as its owner or as a client.
type role interface {
	do(ctx context.Context, req *request) ([]store.Item, error)
	close() error
}

// shared is the KV that Open returns. It takes a role at its first call, and
// again whenever the owner has gone.
type shared struct {
	folder folder
	opts   Options
	life   context.Context // ends with Close
	end    context.CancelFunc

	mu         sync.Mutex
	role       role
	connecting chan struct{} // not nil while a role is being taken, and closed after that
	outage     error         // why there is no role
}

func (s *shared) Get(ctx context.Context, key string) (store.Item, error) {
	items, err := s.do(ctx, &request{Verb: opGet, Key: key})
	switch {
	case len(items) > 0:
		return items[0], err // A lost item comes with its error.
	case err != nil:
		return store.Item{}, err
	}
	return store.Item{}, store.ErrNotFound
}

func (s *shared) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	return s.do(ctx, &request{Verb: opScan, Range: r})
}

func (s *shared) Commit(ctx context.Context, b store.Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	if b.Deferrable && ctx.Err() == nil && s.tryJournal(b) {
		return nil
	}
	_, err := s.do(ctx, &request{Verb: opCommit, Batch: b})
	return err
}

func (s *shared) DropPrefix(ctx context.Context, prefixes ...string) error {
	if err := store.ValidatePrefixes(prefixes); err != nil {
		return err
	}
	_, err := s.do(ctx, &request{Verb: opDrop, Prefixes: prefixes})
	return err
}

func (s *shared) Close() error {
	s.end()
	s.mu.Lock()
	connecting := s.connecting
	s.mu.Unlock()
	if connecting != nil {
		<-connecting
	}
	s.mu.Lock()
	last := s.role
	s.role = nil
	s.mu.Unlock()
	if last == nil {
		return nil
	}
	return store.Unavailable(last.close())
}

// do runs a request, again with each new owner until one answers.
func (s *shared) do(ctx context.Context, req *request) ([]store.Item, error) {
	for handovers := 0; ; handovers++ {
		r, err := s.await(ctx)
		if err != nil {
			return nil, err
		}
		items, err := r.do(ctx, req)
		switch {
		case errors.Is(err, errOwnerGone) && handovers < maxHandovers:
			s.abandon(r, nil)
			continue
		case errors.Is(err, errOwnerFrozen):
			s.abandon(r, err)
		}
		return items, err
	}
}

// abandon gives up a role that failed, unless another call already has.
func (s *shared) abandon(r role, outage error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.role == r {
		_ = r.close() // A client, or an owner whose folder is gone, has nothing to write.
		s.setState(nil, outage)
	}
}

// await returns the role, and waits for one if there is none. In an outage it
// waits only briefly, while the attempt to connect goes on for later calls.
func (s *shared) await(ctx context.Context) (role, error) {
	for ctx.Err() == nil {
		r, connecting, outage := s.current()
		if connecting == nil {
			return r, outage
		}
		var giveUp <-chan time.Time
		if outage != nil {
			giveUp = time.After(outageWait)
		}
		select {
		case <-ctx.Done():
		case <-giveUp:
			return nil, outage
		case <-connecting:
			s.mu.Lock()
			outage = s.outage
			s.mu.Unlock()
			if outage != nil {
				return nil, outage
			}
		}
	}
	return nil, store.ContextError(ctx)
}

// current returns the role. If there is none it starts to connect, and returns a
// channel that is closed when that attempt ends.
func (s *shared) current() (r role, connecting <-chan struct{}, outage error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, nil, store.Unavailable(errClosed)
	}
	if s.role == nil && s.connecting == nil {
		s.connecting = make(chan struct{})
		go s.connect()
	}
	return s.role, s.connecting, s.outage
}

func (s *shared) connect() {
	r, err := s.takeRole()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setState(r, store.Unavailable(err))
	close(s.connecting)
	s.connecting = nil
}

// setState records the role or the outage, and logs when an outage starts or ends.
// The caller holds s.mu.
func (s *shared) setState(r role, outage error) {
	switch {
	case outage != nil && s.outage == nil && s.life.Err() == nil:
		s.opts.Logger.Warn("the store is down", "error", outage)
	case r != nil && s.outage != nil:
		s.opts.Logger.Info("the store is back")
	}
	s.role, s.outage = r, outage
}

// takeRole becomes the owner if nobody is, and otherwise a client.
//
// While an owner is opening or closing it holds the lock without listening. That
// ends with either a socket or a free lock, and no one call waits for both, so
// takeRole polls.
func (s *shared) takeRole() (role, error) {
	f, err := s.folder.prepare()
	if err != nil {
		return nil, err
	}
	lock := flock.New(f.path(lockFile), flock.SetPermissions(0o600))
	deadline := time.Now().Add(handoverLimit)
	for time.Now().Before(deadline) {
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
		if locked {
			return asRole(own(f, lock, s.opts))
		}
		c, err := join(s.life, f.socket())
		if !errors.Is(err, errOwnerGone) {
			return asRole(c, err)
		}
		if !wait.For(s.life, pollInterval) {
			return nil, errClosed
		}
	}
	return nil, fmt.Errorf("another process holds %s but does not listen on %s; end it", lock.Path(), f.socket())
}

// asRole keeps a nil pointer out of the interface.
func asRole[R role](r R, err error) (role, error) {
	if err != nil {
		return nil, err
	}
	return r, nil
}
