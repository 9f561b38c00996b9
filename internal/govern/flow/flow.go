// Package flow remembers what kinds of data each caller has been given, for
// policies that ask, as in `"untrusted" in seen`.
//
// Start with [New]. A gateway that serves one agent remembers in its own memory; one
// that serves HTTP does so in the store, where its replicas find it.
package flow

import (
	"context"
	"errors"
	"sync"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/store"
)

const (
	// idleLimit is how long a principal must make no call to start afresh.
	idleLimit = 12 * time.Hour
	// renewAfter spares most calls a write. A principal is idle for that much longer before it counts.
	renewAfter = time.Minute
)

// A Tracker is safe for concurrent use.
type Tracker struct {
	kv         store.KV
	principals *store.Table[exposure]
	shell      *store.Table[shellExposure]
	now        func() time.Time
	started    time.Time

	mu      sync.Mutex
	process label.Set
}

// An exposure is what a principal has seen.
type exposure struct {
	Seen   label.Set `json:"seen"`
	Active time.Time `json:"active"`
}

// A shellExposure says when the local owner's shell last gave an agent each set of labels.
type shellExposure map[label.Set]time.Time

// New returns the tracker of this process.
func New(kv store.KV, now func() time.Time) *Tracker {
	return &Tracker{
		kv:         kv,
		principals: store.NewTable(kv, store.TableOptions[exposure]{Name: "seen", Format: 1, FailClosed: true}),
		shell:      store.NewTable(kv, store.TableOptions[shellExposure]{Name: "seen_in_shell", Format: 1, FailClosed: true}),
		now:        now,
		started:    now(),
	}
}

// AddToProcess adds to what this process's one agent has seen, and returns all of it.
func (t *Tracker) AddToProcess(more label.Set) label.Set {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.process = t.process.With(more)
	return t.process
}

// AddToPrincipal adds to what a principal has seen, and returns all of it. It counts as activity.
func (t *Tracker) AddToPrincipal(ctx context.Context, who *identity.Principal, more label.Set) (all label.Set, err error) {
	err = store.Transact(ctx, t.kv, func(b *store.Batch) error {
		row, err := t.principals.Get(ctx, who.Tenant, who.Name)
		isNew := errors.Is(err, store.ErrNotFound)
		if err != nil && !isNew {
			return err
		}
		before := row.Value.Seen
		idle := t.now().Sub(row.Value.Active)
		if idle > idleLimit+renewAfter {
			before = ""
		}
		all = before.With(more)
		renewed := exposure{Seen: all, Active: t.now().UTC()}
		switch {
		case all == "", all == before && idle < renewAfter:
			return nil
		case isNew:
			return t.principals.Insert(b, who.Tenant, who.Name, renewed)
		}
		return t.principals.Replace(b, row, renewed)
	})
	return all, err
}

// AddToShell records that an agent has been given data by its own shell.
func (t *Tracker) AddToShell(ctx context.Context, labels label.Set) error {
	return store.Transact(ctx, t.kv, func(b *store.Batch) error {
		row, err := t.shell.Get(ctx, identity.DefaultTenant, identity.LocalName)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return t.shell.Insert(b, identity.DefaultTenant, identity.LocalName, shellExposure{labels: t.now().UTC()})
		case err != nil:
			return err
		}
		row.Value[labels] = t.now().UTC()
		return t.shell.Replace(b, row, row.Value)
	})
}

// FromShell returns what shells have given agents since this process began.
// A hook cannot tell which gateway its agent uses, so it counts for all.
func (t *Tracker) FromShell(ctx context.Context) (all label.Set, err error) {
	row, err := t.shell.Get(ctx, identity.DefaultTenant, identity.LocalName)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	for labels, at := range row.Value {
		if at.After(t.started) {
			all = all.With(labels)
		}
	}
	return all, err
}
