package memory

import (
	"context"
	"errors"
	"slices"
	"time"

	"contextweaver/internal/identity"
	"contextweaver/internal/recall"
	"contextweaver/internal/store"
	"contextweaver/internal/transact"
)

const (
	maxObserved = 5 // facts kept of one result
	sweepEvery  = 10 * time.Minute
)

// Observe keeps the first few of the facts that the firewall drew from an
// artifact, which come best first. If a person has withdrawn any of them, that
// one is left out and the artifact is [Store.Withheld].
func (s *Store) Observe(ctx context.Context, who *identity.Principal, source identity.Source, artifact, eventID string, facts []string) error {
	var memories []Memory
	for _, fact := range facts {
		m := Memory{Text: tidy(fact), Kind: Evidence, Trust: Observed, Artifact: artifact, EventID: eventID, Source: source}
		m = s.complete(who, m, store.Key(who.Workspace, source.ToolID, source.Owner, artifact, m.Text))
		if m.Text != "" && len(m.Text) <= maxTextBytes && !slices.ContainsFunc(memories, func(o Memory) bool { return o.ID == m.ID }) {
			memories = append(memories, m)
		}
	}
	if len(memories) == 0 {
		return nil
	}
	retry := false
	return transact.Commit(ctx, s.kv, func(b *store.Batch) error {
		allowed, err := s.unbanned(ctx, who.Tenant, memories)
		if err != nil {
			return err
		}
		if len(allowed) < len(memories) {
			b.Put(mark(withheldArtifact, who.Tenant, artifact), nil)
		}
		for _, m := range allowed[:min(len(allowed), maxObserved)] {
			// An artifact is nearly always new, so only a conflict is worth the reads.
			if retry {
				if _, err := s.rows.Get(ctx, who.Tenant, m.ID); err == nil {
					continue
				}
			}
			var part store.Batch
			if err := s.insert(&part, who.Tenant, m); err != nil {
				return err
			}
			addIfFits(b, part)
		}
		retry = true
		return nil
	})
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

// Run deletes observed memories as they expire, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	// A short-lived gateway gets its turn too, but not while it starts.
	for wait := 30 * time.Second; ; wait = sweepEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.opts.Logger.Warn("expired memories were not deleted", "error", err)
		}
	}
}

// horizon is the time before which observed memories are forgotten.
func (s *Store) horizon() time.Time { return s.opts.Now().Add(-s.opts.ObservedRetention) }

func (s *Store) expired(m Memory) bool { return m.passing() && m.Created.Before(s.horizon()) }

func (s *Store) sweep(ctx context.Context) error {
	tenants, err := s.rows.Tenants(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, s.sweepTenant(ctx, tenant))
	}
	return err
}

func (s *Store) sweepTenant(ctx context.Context, tenant string) error {
	q := store.Query{Index: byAge, End: recall.Stamp(s.horizon())}
	for more := true; more; {
		err := transact.Commit(ctx, s.kv, func(b *store.Batch) error {
			b.Upkeep, more = true, false
			for row, err := range s.rows.Scan(ctx, tenant, q) {
				if err != nil {
					return err
				}
				var part store.Batch
				if err := s.rows.Delete(&part, row); err != nil {
					return err
				}
				if more = !addIfFits(b, part); more {
					break
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
