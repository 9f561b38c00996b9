package memory

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/store"
)

const (
	maxObserved = 5 // facts kept of one result
	// observeTimeout bounds the wait for the store, for one call or for the backlog.
	observeTimeout = 3 * time.Second
	// renewAfter is the age from which a fact that is seen again counts as new. That rewrites its index entries.
	renewAfter = 24 * time.Hour
)

// An Observation is a tool call that had a result.
type Observation struct {
	Who    *identity.Principal
	Source identity.Source
	// Seen is the labels of the data that went into the result.
	Seen label.Set
	Args json.RawMessage
	// Writes says that the call may have changed what its arguments name.
	Writes  bool
	Payload []byte
	// Artifact is the payload's handle if it was stored, as it must be for there to be facts.
	Artifact, EventID string
	// Facts are those worth remembering, the best first.
	Facts []Fact

	at time.Time
}

// A Fact is a statement about the record at Payload[Start:End].
type Fact struct {
	Text       string
	Start, End int
}

// Observe marks as stale the earlier facts that a call contradicts, and keeps the
// first few of its own. If a person has withdrawn any of those, that one is left out
// and the artifact is [Store.Withheld]. A small call without facts does not wait for the store.
func (s *Store) Observe(ctx context.Context, o Observation) error {
	o.at = s.opts.Now()
	if len(o.Facts) == 0 && o.size() <= maxDeferredBytes {
		s.backlog.add(o)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	s.settle(ctx)
	return errors.Join(s.contradict(ctx, o, nil), s.keepFacts(ctx, o))
}

func (s *Store) keepFacts(ctx context.Context, o Observation) error {
	memories := s.memoriesOf(o)
	if len(memories) == 0 {
		return nil
	}
	tenant := o.Who.Tenant
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		allowed, err := s.unbanned(ctx, tenant, memories)
		if err != nil {
			return err
		}
		if len(allowed) < len(memories) {
			b.Put(mark(withheldArtifact, tenant, o.Artifact), nil)
		}
		for _, m := range allowed[:min(len(allowed), maxObserved)] {
			var part store.Batch
			if err := s.stageFact(ctx, &part, tenant, m); err != nil {
				return err
			}
			addIfFits(b, part)
		}
		return nil
	})
}

// memoriesOf returns a call's facts as memories. A fact has the same id each time that the call shows it.
func (s *Store) memoriesOf(o Observation) (memories []Memory) {
	call, names := o.callSubject(), o.names()
	for _, fact := range o.Facts {
		m := Memory{
			Text:     normalizeText(fact.Text),
			Kind:     Evidence,
			Trust:    Observed,
			Artifact: o.Artifact,
			EventID:  o.EventID,
			Source:   o.Source,
			Seen:     o.Seen,
			Basis: &basis{
				Call: call, Names: names, Record: recordSubjects(o.Source, fact.Text),
				Start: fact.Start, End: fact.End, Seen: o.at.UTC(),
			},
		}
		m = s.complete(o.Who, m, store.Key(o.Who.Workspace, string(call), m.Text))
		storable := m.Text != "" && len(m.Text) <= maxTextBytes
		repeated := slices.ContainsFunc(memories, func(other Memory) bool { return other.ID == m.ID })
		if storable && !repeated {
			memories = append(memories, m)
		}
	}
	return memories
}

// stageFact adds m to b. It takes the place of its earlier copy, which may have gone stale.
func (s *Store) stageFact(ctx context.Context, b *store.Batch, tenant string, m Memory) error {
	earlier, err := s.rows.Get(ctx, tenant, m.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return s.insert(b, tenant, m)
	case store.IsLost(err):
		return nil
	case err != nil || !earlier.Value.expires(): // A person has reviewed it.
		return err
	}
	if m.Created.Sub(earlier.Value.Created) < min(renewAfter, s.opts.ObservedRetention/2) {
		m.Created = earlier.Value.Created
	}
	return s.rows.Replace(b, earlier, m)
}

// unbanned returns the memories whose text nobody has withdrawn.
func (s *Store) unbanned(ctx context.Context, tenant string, memories []Memory) (allowed []Memory, err error) {
	const fewBans = 128 // up to which one scan beats a read for each text
	bans, err := s.kv.Scan(ctx, store.Range{Prefix: mark(bannedText, tenant), Limit: fewBans, KeysOnly: true})
	if err != nil {
		return nil, err
	}
	for _, m := range memories {
		key := mark(bannedText, tenant, m.SHA256)
		banned := slices.ContainsFunc(bans, func(ban store.Item) bool { return ban.Key == key })
		if !banned && len(bans) == fewBans {
			if banned, err = s.marked(ctx, bannedText, tenant, m.SHA256); err != nil {
				return nil, err
			}
		}
		if !banned {
			allowed = append(allowed, m)
		}
	}
	return allowed, nil
}
