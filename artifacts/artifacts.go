// Package artifacts keeps large results out of a model's context: [Store.Put]
// trades the bytes for a handle, and [Store.View] shows a part of them within a
// token budget.
//
// Begin with [Open]. Any number of programs and gateways may use one state
// directory at once.
//
// Later releases keep every name here and its meaning, and read what this one
// stores. They may add fields to structs, and reword notes and errors.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/view"
	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
)

// The errors that callers decide on. Test for them with [errors.Is].
var (
	// ErrNotFound means that no artifact has the handle, or none any longer.
	ErrNotFound = artifactstore.ErrNotFound
	// ErrBadSelector means that the selector is at fault; the message says how to mend it.
	ErrBadSelector = view.ErrBadSelector
)

// Options configure [Open]. Each user of a directory applies its own Retention
// and MaxBytes to all that is in it. With neither set, this one removes nothing.
type Options struct {
	// StateDir holds the store, and is made when first needed. It is required.
	StateDir string
	// Retention is how long an artifact lasts after its latest Put; 0 is for ever.
	Retention time.Duration
	// MaxBytes bounds the sum of all artifacts, before compression, and the oldest
	// make room for a new one; 0 is no bound.
	MaxBytes int64
	// Logger hears of upkeep that failed; nil discards it.
	Logger *slog.Logger
}

// Store holds artifacts on disk. It is safe for concurrent use.
type Store struct {
	kv        store.KV
	artifacts *artifactstore.Store
	stop      context.CancelFunc // ends sweeping
	sweeping  sync.WaitGroup
}

// Selector picks a part of an artifact. The zero value shows its beginning.
// At most one of Lines, Grep, Search, JQ, SQL and Part may be set.
type Selector struct {
	// Lines is "120", "120-180" or "120-": from 1, inclusive.
	Lines string
	// Grep is a regular expression; matching lines come with their numbers.
	Grep string
	// Search is a question or some words; the best-matching records come first.
	Search string
	// JQ is a jq filter. A table is an array of objects, and text with no JSON
	// form an array of lines. Results come one to a line, strings unquoted.
	//
	// The filter runs for at most 5 s and in 512 MB, in a second process of this
	// executable. That process never reaches main, but initializers of other
	// packages may run in it, with an empty environment.
	JQ string
	// SQL is a query in SQLite's dialect, whose result comes as CSV. The main table
	// is t, and another artifact joins by its handle, as a quoted table name. It
	// can only read, and runs as a filter does.
	SQL string
	// Part names a function, a file, a section or a test, to be shown whole.
	Part string
	// Offset is the byte to start from. Beside another selector it is where
	// that resumes, as given in the [Page.Note] of a page that was cut.
	Offset int64
	// MaxTokens bounds the page. Zero means 700.
	MaxTokens int
}

// Page is a part of an artifact, as text for a model.
type Page struct {
	// Data is only data, with U+FFFD for bytes that are not UTF-8.
	Data string
	// Note counts a grep's matches and, if Data was cut, gives the arguments
	// that continue it. It is empty when there is nothing to say.
	Note string
}

// Open returns a store, which gives back the space of old artifacts in the
// background until [Store.Close]. It refuses one that a newer version wrote.
func Open(ctx context.Context, opts Options) (*Store, error) {
	if opts.StateDir == "" || opts.Retention < 0 || opts.MaxBytes < 0 {
		return nil, errors.New("artifacts need a StateDir, and no negative Retention or MaxBytes")
	}
	kv, err := local.Open(ctx, local.Options{Dir: opts.StateDir, Logger: opts.Logger})
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	artifacts := artifactstore.New(kv, artifactstore.Options{
		Retention: opts.Retention,
		MaxBytes:  opts.MaxBytes,
		Logger:    opts.Logger,
	})
	s := &Store{kv: kv, artifacts: artifacts, stop: stop}
	s.sweeping.Go(func() { s.artifacts.Run(life) })
	return s, nil
}

// Put stores data and returns its handle, which is the same for the same data.
// It fails if data is larger than [Options.MaxBytes], or the disk is full.
func (s *Store) Put(ctx context.Context, data []byte) (handle string, err error) {
	origin := artifactstore.Origin{Tenant: identity.DefaultTenant}
	handle = artifactstore.Handle(origin, data)
	if err := s.artifacts.Put(ctx, handle, origin, data); err != nil {
		return "", err
	}
	return handle, nil
}

// View shows the part of an artifact that sel picks.
func (s *Store) View(ctx context.Context, handle string, sel Selector) (Page, error) {
	a, err := s.open(ctx, handle)
	if err != nil {
		return Page{}, notFoundIfExpired(err)
	}
	page, err := view.Render(ctx, a, view.Selector(sel), s.open, nil)
	return Page(page), notFoundIfExpired(err)
}

func (s *Store) open(ctx context.Context, handle string) (*artifactstore.Artifact, error) {
	return s.artifacts.Open(ctx, identity.DefaultTenant, handle)
}

// notFoundIfExpired spares callers a second error to test for.
func notFoundIfExpired(err error) error {
	if _, expired := errors.AsType[*artifactstore.ExpiredError](err); expired {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return err
}

// Close releases the store. Other users of the directory carry on.
func (s *Store) Close() error {
	s.stop()
	s.sweeping.Wait()
	return s.kv.Close()
}
