package memory

import (
	"context"
	"slices"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

const maxObserved = 5 // facts kept of one result

// Observe keeps the first few of the facts that the firewall drew from an
// artifact, which come best first. If a person has withdrawn any of them, that
// one is left out and the artifact is [Store.Withheld].
func (s *Store) Observe(
	ctx context.Context, who *identity.Principal, source identity.Source, artifact, eventID string, facts []string,
) error {
	var memories []Memory
	for _, fact := range facts {
		m := Memory{
			Text:     normalizeText(fact),
			Kind:     Evidence,
			Trust:    Observed,
			Artifact: artifact,
			EventID:  eventID,
			Source:   source,
		}
		m = s.complete(who, m, store.Key(who.Workspace, source.ToolID, source.Owner, artifact, m.Text))
		storable := m.Text != "" && len(m.Text) <= maxTextBytes
		repeated := slices.ContainsFunc(memories, func(other Memory) bool { return other.ID == m.ID })
		if storable && !repeated {
			memories = append(memories, m)
		}
	}
	if len(memories) == 0 {
		return nil
	}
	retry := false
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		allowed, err := s.unbanned(ctx, who.Tenant, memories)
		if err != nil {
			return err
		}
		if len(allowed) < len(memories) {
			b.Put(mark(withheldArtifact, who.Tenant, artifact), nil)
		}
		for _, m := range allowed[:min(len(allowed), maxObserved)] {
			// An artifact is nearly always new, so look for stored copies only after a conflict.
			if retry {
				if _, err := s.rows.Get(ctx, who.Tenant, m.ID); err == nil || store.IsLost(err) {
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
