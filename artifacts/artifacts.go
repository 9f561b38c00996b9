// Package artifacts keeps large results out of a model's context: [Store.Put]
// trades the bytes for a handle, and [Store.View] shows a part of them within a
// token budget.
//
// Begin with [Open]. Any number of programs and gateways may use one state
// directory at once. Later versions read what this one stores.
package artifacts

import (
	"context"

	"contextweaver/internal/artifact"
	"contextweaver/internal/store"
	"contextweaver/internal/view"
)

// The errors that callers decide on. Test for them with [errors.Is].
var (
	// ErrNotFound means that no artifact has the handle.
	ErrNotFound = artifact.ErrNotFound
	// ErrBadSelector means that the selector is at fault; the message says how to mend it.
	ErrBadSelector = view.ErrBadSelector
	// ErrUnavailable means that the store cannot be used now, as when the disk
	// is full. It recovers by itself when the cause is gone.
	ErrUnavailable = store.ErrUnavailable
)

// Store holds artifacts on disk. It is safe for concurrent use.
type Store struct {
	kv        store.KV
	artifacts *artifact.Store
}

// Selector picks a part of an artifact. The zero value shows its beginning.
// At most one of Lines, Grep, Search and JQ may be set.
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

// Open returns the store in stateDir, which is made when first needed. It
// refuses one that a newer version wrote.
func Open(stateDir string) (*Store, error) {
	kv, err := store.Open(context.Background(), store.Options{Dir: stateDir})
	if err != nil {
		return nil, err
	}
	return &Store{kv: kv, artifacts: artifact.New(kv, artifact.Options{})}, nil
}

// Put stores data and returns its handle, which is the same for the same data.
func (s *Store) Put(ctx context.Context, data []byte) (handle string, err error) {
	origin := artifact.Origin{Tenant: store.DefaultTenant}
	handle = artifact.Handle(origin, data)
	if err := s.artifacts.Put(ctx, handle, origin, data); err != nil {
		return "", err
	}
	return handle, nil
}

// View shows the part of an artifact that sel picks.
func (s *Store) View(ctx context.Context, handle string, sel Selector) (Page, error) {
	a, err := s.artifacts.Open(ctx, store.DefaultTenant, handle)
	if err != nil {
		return Page{}, err
	}
	page, err := view.Render(ctx, a, view.Selector(sel))
	return Page(page), err
}

// Close releases the store. Other users of the directory carry on.
func (s *Store) Close() error { return s.kv.Close() }
