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

	freeBytes func(dir string) (uint64, error)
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

// shared is a KV that finds itself a role whenever it has none.
type shared struct {
	folder folder
	opts   Options
	life   context.Context
	end    context.CancelFunc

	mu      sync.Mutex
	role    role
	seeking chan struct{} // not nil during a search for a role, and closed after it
	outage  error         // why there is no role
}

func (s *shared) Get(ctx context.Context, key string) (store.Item, error) {
	items, err := s.do(ctx, &request{Verb: verbGet, Key: key})
	if err != nil {
		return store.Item{}, err
	}
	if len(items) == 0 {
		return store.Item{}, store.ErrNotFound
	}
	return items[0], nil
}

func (s *shared) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	return s.do(ctx, &request{Verb: verbScan, Range: r})
}

func (s *shared) Commit(ctx context.Context, b store.Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	_, err := s.do(ctx, &request{Verb: verbCommit, Batch: b})
	return err
}

func (s *shared) DropPrefix(ctx context.Context, prefixes ...string) error {
	if err := store.ValidatePrefixes(prefixes); err != nil {
		return err
	}
	_, err := s.do(ctx, &request{Verb: verbDrop, Prefixes: prefixes})
	return err
}

func (s *shared) Close() error {
	s.end()
	s.mu.Lock()
	seeking := s.seeking
	s.mu.Unlock()
	if seeking != nil {
		<-seeking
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
		_ = r.close() // Only a client loses its owner, and it closes at once.
		s.settle(nil, outage)
	}
}

// await returns the role, after a search for one if need be.
func (s *shared) await(ctx context.Context) (role, error) {
	for ctx.Err() == nil {
		r, seeking, outage := s.current()
		if seeking == nil {
			return r, outage
		}
		var impatience <-chan time.Time
		if outage != nil {
			impatience = time.After(outageWait)
		}
		select {
		case <-ctx.Done():
		case <-impatience:
			return nil, outage
		case <-seeking:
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

// current returns the role, or else the search for one, which it starts.
func (s *shared) current() (r role, seeking <-chan struct{}, outage error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, nil, store.Unavailable(errClosed)
	}
	if s.role == nil && s.seeking == nil {
		s.seeking = make(chan struct{})
		go s.seek()
	}
	return s.role, s.seeking, s.outage
}

func (s *shared) seek() {
	r, err := s.findRole()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle(r, store.Unavailable(err))
	close(s.seeking)
	s.seeking = nil
}

// settle records a new state and logs the start and the end of an outage. It needs s.mu.
func (s *shared) settle(r role, outage error) {
	switch {
	case outage != nil && s.outage == nil && s.life.Err() == nil:
		s.opts.Logger.Warn("the store is down", "error", outage)
	case r != nil && s.outage != nil:
		s.opts.Logger.Info("the store is back")
	}
	s.role, s.outage = r, outage
}

// findRole becomes the owner if nobody is, and otherwise a client. While an
// owner is opening or closing it holds the lock without listening.
func (s *shared) findRole() (role, error) {
	f, err := s.folder.prepare()
	if err != nil {
		return nil, err
	}
	lock := flock.New(f.path(lockFile), flock.SetPermissions(0o600))
	for deadline := time.Now().Add(handoverLimit); time.Now().Before(deadline); {
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
		if locked {
			return asRole(own(f, lock, s.opts))
		}
		if c, err := join(s.life, f.socket()); !errors.Is(err, errOwnerGone) {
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
