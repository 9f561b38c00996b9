package memory

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
)

const defaultObservedRetention = 7 * 24 * time.Hour

// The indexes.
const (
	byWords   = "words"
	byHash    = "hash"
	byAge     = "age"     // only memories that are forgotten in time
	bySubject = "subject" // only facts that a later call could contradict
)

// Options configure a [Store].
type Options struct {
	// ObservedRetention is how long an observed memory lasts unless it is
	// verified. Zero is a week.
	ObservedRetention time.Duration
	// Artifacts has the results that facts were drawn from. Without it, any change to a result contradicts its facts.
	Artifacts *artifactstore.Store
	// Events records what people decide. Nil is a log of its own, in the same KV.
	Events *audit.Log
	// Now is the clock. Nil is time.Now.
	Now func() time.Time
	// Logger hears of failed upkeep. Nil discards it.
	Logger *slog.Logger
}

// A Store holds the memories of all tenants. It is safe for concurrent use,
// also by several gateways that share a KV.
type Store struct {
	kv    store.KV
	opts  Options
	rows  *store.Table[Memory]
	words tableindex.Index[Memory]
	// holders has the id of each key's current value. Every change to a key
	// rewrites its row, so two at once conflict.
	holders *store.Table[string]
	backlog *backlog
}

// New returns the memories in kv.
func New(kv store.KV, opts Options) *Store {
	opts.ObservedRetention = cmp.Or(opts.ObservedRetention, defaultObservedRetention)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Events == nil {
		opts.Events = audit.NewLog(kv, audit.Options{})
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	// A text is never rewritten, so a batch has room for twice the usual words.
	words := tableindex.Index[Memory]{Name: byWords, Doc: document, Words: 2 * tableindex.DefaultWords}
	indexes := map[string]func(Memory) []string{
		byWords:   words.Terms,
		bySubject: subjectTerms,
		byHash:    func(m Memory) []string { return []string{m.SHA256} },
		byAge: func(m Memory) []string {
			if !m.expires() {
				return nil
			}
			return []string{tableindex.Stamp(m.Created)}
		},
	}
	return &Store{
		kv:      kv,
		opts:    opts,
		words:   words,
		backlog: newBacklog(),
		rows:    store.NewTable(kv, store.TableOptions[Memory]{Name: "memories", Format: 1, Indexes: indexes}),
		holders: store.NewTable(kv, store.TableOptions[string]{Name: "memory_keys", Format: 1}),
	}
}

func document(m Memory) tableindex.Doc {
	doc := tableindex.Doc{
		Scope: m.Workspace,
		Time:  m.Created,
		Tags:  []string{tag(m.Kind, ""), tag("", m.Trust), tag(m.Kind, m.Trust)},
	}
	if m.Status != Active {
		doc.Tags = append(doc.Tags, m.Status)
	}
	if m.Text != "" {
		doc.Text = m.Passage()
	}
	return doc
}

// tag names the memories of a kind, of a trust level, or of both.
func tag(kind, trust string) string { return kind + trust }

// A mark is a key without a value. These are the first parts of each kind.
const (
	bannedText       = "banned"   // then the tenant and a hash
	withheldArtifact = "withheld" // then the tenant and a handle
)

func mark(parts ...string) string { return store.Key("memory_marks", "1") + store.Key(parts...) }

func (s *Store) marked(ctx context.Context, parts ...string) (bool, error) {
	_, err := s.kv.Get(ctx, mark(parts...))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// addIfFits adds the operations of part to b unless b would be too large.
func addIfFits(b *store.Batch, part store.Batch) bool {
	fits := len(b.Ops)+len(part.Ops) <= store.MaxBatchOps
	if fits {
		b.Ops = append(b.Ops, part.Ops...)
	}
	return fits
}
