package episode

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
)

// The indexes.
const (
	byWords = "words"
	byEnd   = "end" // of a link
)

// indexedWords leaves a batch room for the old and the new entries of an episode's words and tags.
const indexedWords = 80

// Options configure a [Store].
type Options struct {
	// Logger hears of failed upkeep. Nil discards it.
	Logger *slog.Logger
	// Now is the clock. Nil is time.Now.
	Now func() time.Time
	// Learn, if set, is given a completed episode before Complete returns. Who
	// is whoever completed it, in the episode's workspace. [Store.Run] calls it
	// again only if it failed or its success could not be recorded.
	Learn func(ctx context.Context, who *identity.Principal, e Episode, steps []audit.Event) error
	// Forget, if set, is likewise given a deleted episode, which may never have been learned.
	Forget func(ctx context.Context, who *identity.Principal, e Episode) error
}

// A Store holds the episodes of all tenants. It is safe for concurrent use,
// also by several gateways that share a KV.
type Store struct {
	kv     store.KV
	events *audit.Log
	opts   Options
	rows   *store.Table[Episode]
	words  tableindex.Index[Episode]
	links  *store.Table[Link]
	jobs   *store.Table[job]
	counts *store.Table[Counts]

	wake     chan struct{} // a session has something new for its row
	mu       sync.Mutex
	sessions map[caller]*session
	ended    []*session // over, and perhaps not yet saved as such
}

// New returns the episodes in kv, whose steps are in events.
func New(kv store.KV, events *audit.Log, opts Options) *Store {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	words := tableindex.Index[Episode]{Name: byWords, Doc: document, Words: indexedWords}
	episodeIndexes := map[string]func(Episode) []string{byWords: words.Terms}
	linkIndexes := map[string]func(Link) []string{
		byEnd: func(l Link) []string { return []string{l.From, l.To} },
	}
	return &Store{
		kv:       kv,
		events:   events,
		opts:     opts,
		words:    words,
		wake:     make(chan struct{}, 1),
		sessions: map[caller]*session{},
		rows:     store.NewTable(kv, store.TableOptions[Episode]{Name: "episodes", Format: 1, Indexes: episodeIndexes}),
		links:    store.NewTable(kv, store.TableOptions[Link]{Name: "episode_links", Format: 1, Indexes: linkIndexes}),
		jobs:     store.NewTable(kv, store.TableOptions[job]{Name: "episode_chores", Format: 1}),
		counts:   store.NewTable(kv, store.TableOptions[Counts]{Name: "episode_counts", Format: 1}),
	}
}

// Create starts an episode with the task, domain, type and tags of draft.
func (s *Store) Create(ctx context.Context, who *identity.Principal, draft Episode) (Episode, error) {
	e := Episode{
		ID:        newID(),
		Task:      draft.Task,
		Domain:    draft.Domain,
		Type:      draft.Type,
		Tags:      draft.Tags,
		Workspace: who.Workspace,
		Principal: who.Name,
		Seen:      label.Seen(ctx),
		Created:   s.opts.Now().UTC(),
	}
	if err := e.tidy(); err != nil {
		return Episode{}, err
	}
	return e, store.Transact(ctx, s.kv, func(b *store.Batch) error {
		if _, err := s.rows.Get(ctx, who.Tenant, e.ID); !errors.Is(err, store.ErrNotFound) {
			return err // nil if an earlier try was applied after all
		}
		return s.insert(ctx, b, who.Tenant, e)
	})
}

// Get returns an episode from any workspace of who's tenant.
func (s *Store) Get(ctx context.Context, who *identity.Principal, id string) (Episode, error) {
	row, err := s.row(ctx, who, id)
	return row.Value, err
}

// GetAll returns the episodes that exist, in the order given, and the ids of those that do not.
func (s *Store) GetAll(
	ctx context.Context, who *identity.Principal, ids []string,
) (found []Episode, missing []string, err error) {
	for _, id := range ids {
		switch e, err := s.Get(ctx, who, id); {
		case err == nil:
			found = append(found, e)
		case fault.Is(err, fault.NotFound):
			missing = append(missing, id)
		case store.IsLost(err): // It exists, so it is not missing. The caller learns of it from [store.WatchLosses].
		default:
			return nil, nil, err
		}
	}
	return found, missing, nil
}

// CheckOpen returns a fault unless the episode can take another step.
func (s *Store) CheckOpen(ctx context.Context, who *identity.Principal, id string) error {
	e, err := s.Get(ctx, who, id)
	if err != nil {
		return err
	}
	return e.checkOpen()
}

// Update lets change edit the task, domain, type and tags. It may run several times.
func (s *Store) Update(
	ctx context.Context, who *identity.Principal, id string, change func(*Episode),
) (e Episode, err error) {
	err = store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.row(ctx, who, id)
		if err != nil {
			return err
		}
		e = row.Value
		change(&e)
		e.Seen = e.Seen.With(label.Seen(ctx))
		if err := e.tidy(); err != nil {
			return err
		}
		return s.rows.Replace(b, row, e)
	})
	return e, err
}

// Complete gives an open episode its outcome, and learns from it.
func (s *Store) Complete(ctx context.Context, who *identity.Principal, id, outcome string) (Episode, error) {
	if outcome != Success && outcome != PartialSuccess && outcome != Failure {
		return Episode{}, fault.New(fault.ArgsInvalid,
			"outcome %q is not one of success, partial_success, failure.", safetext.Clip(outcome, 60))
	}
	return s.complete(ctx, who, id, outcome, s.opts.Now())
}

func (s *Store) complete(ctx context.Context, who *identity.Principal, id, outcome string, at time.Time) (Episode, error) {
	return s.end(ctx, who, id, learn, func(b *store.Batch, row store.Row[Episode]) (Episode, error) {
		e := row.Value
		if err := e.checkOpen(); err != nil {
			return e, err
		}
		e.Outcome, e.Completed = outcome, at.UTC()
		if err := s.rows.Replace(b, row, e); err != nil {
			return e, err
		}
		return e, s.recount(ctx, b, who.Tenant, id, Counts{Open: -1, outcome: 1})
	})
}

// Delete removes an episode, its links and what was learned from it. Its events stay.
func (s *Store) Delete(ctx context.Context, who *identity.Principal, id string) error {
	_, err := s.end(ctx, who, id, forget, func(b *store.Batch, row store.Row[Episode]) (Episode, error) {
		if err := s.rows.Delete(b, row); err != nil {
			return Episode{}, err
		}
		return row.Value, s.recount(ctx, b, who.Tenant, id, Counts{row.Value.state(): -1})
	})
	return err
}

// An ending adds to a batch the writes that complete or delete an episode, and returns the episode as it ended.
type ending func(*store.Batch, store.Row[Episode]) (Episode, error)

// end commits an episode's ending together with the job that must follow it, and runs that job.
func (s *Store) end(ctx context.Context, who *identity.Principal, id, jobKind string, stage ending) (Episode, error) {
	next := job{Kind: jobKind, Who: *who}
	err := store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.row(ctx, who, id)
		if err != nil {
			return err
		}
		if next.Episode, err = stage(b, row); err != nil {
			return err
		}
		next.Who.Workspace = next.Episode.Workspace
		next.Due = s.opts.Now().Add(lease)
		return s.schedule(ctx, b, next)
	})
	if err != nil {
		return Episode{}, err
	}
	s.dropSession(who.Tenant, next.Episode)
	s.runJob(ctx, next)
	return next.Episode, nil
}

// Steps returns a page of the events of an episode that who may see, oldest first.
func (s *Store) Steps(
	ctx context.Context, who *identity.Principal, id string, limit int, cursor string,
) (steps []audit.Event, next string, err error) {
	if _, err := s.row(ctx, who, id); err != nil {
		return nil, "", err
	}
	reader := *who
	reader.Permissions = nil // or the log would show an auditor the steps of tools that it may not call
	steps, next, err = s.events.Find(ctx, &reader, audit.Query{Episode: id, Oldest: true, Limit: limit, Cursor: cursor})
	if errors.Is(err, audit.ErrBadCursor) {
		err = fault.New(fault.ArgsInvalid, "cursor is %w.", err)
	}
	return steps, next, err
}

// Report adds a step that the gateway did not see. The caller has masked its texts.
func (s *Store) Report(ctx context.Context, who *identity.Principal, id string, step audit.Event) (audit.Event, error) {
	if err := s.CheckOpen(ctx, who, id); err != nil {
		return audit.Event{}, err
	}
	step.Type = audit.Step
	step.Reported = true
	step.ActorType = audit.Agent
	step.Episode = id
	step.Seen = label.Seen(ctx)
	step.Tenant, step.Workspace, step.Principal = who.Tenant, who.Workspace, who.Name
	if !who.MaySee(step.Source) {
		// The tool is outside who's grants, so its id would hide the step from its own author.
		step.Intent = trim(step.ToolID + ": " + step.Intent)
		step.ToolID = ""
	}
	err := s.events.Commit(ctx, &step)
	return step, err
}

func (s *Store) row(ctx context.Context, who *identity.Principal, id string) (store.Row[Episode], error) {
	row, err := s.rows.Get(ctx, who.Tenant, id)
	hidden := err == nil && !row.Value.visibleTo(who)
	if absent(err) || hidden {
		return store.Row[Episode]{}, notFound(id)
	}
	return row, err
}

// absent reports whether err means that an id has no row. An id too long to be a key has none either.
func absent(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrInvalid)
}
