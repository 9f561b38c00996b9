package memory

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"unicode"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

const (
	maxSubjectFacts = 128 // that one call is checked against, for each subject
	// staleTogether facts fit one batch, with their index entries.
	staleTogether  = 12
	maxRecordBytes = 64 << 10
	maxCopies      = 16 // of a text, that [Store.Outdated] reads
)

// contradict marks as stale the facts that a call contradicts: those of the same call that its
// result no longer holds, and those about what it wrote. mayExist, if set, spares reading a term.
func (s *Store) contradict(ctx context.Context, o Observation, mayExist func(term string) bool) error {
	call := o.callSubject()
	var written []subject
	if o.Writes {
		written = o.written()
	}
	ids, err := s.factsAbout(ctx, o.Who, append(written, call), mayExist)
	if err != nil {
		return err
	}
	isContradicted := func(m Memory) bool {
		switch {
		case m.Basis == nil || m.Status != Active || m.Basis.Seen.After(o.at) || !o.Who.MaySee(m.Source):
			return false
		case m.Basis.Call == call:
			return !s.stillHolds(ctx, o, m)
		}
		// A tool that both reads and writes, such as a shell, names the same things either way.
		return m.Source.ToolID != o.Source.ToolID && m.Basis.isNamedBy(written)
	}
	for some := range slices.Chunk(ids, staleTogether) {
		if err := s.markStale(ctx, o.Who.Tenant, some, isContradicted); err != nil {
			return err
		}
	}
	return nil
}

// factsAbout returns the ids of the active facts on any of the subjects.
func (s *Store) factsAbout(
	ctx context.Context, who *identity.Principal, subjects []subject, mayExist func(term string) bool,
) (ids []string, err error) {
	for _, workspace := range who.Workspaces() {
		for _, about := range subjects {
			term := subjectTerm(workspace, about)
			if mayExist != nil && !mayExist(term) {
				continue
			}
			entries, err := s.rows.Entries(ctx, who.Tenant, store.Query{Index: bySubject, Prefix: term, Limit: maxSubjectFacts})
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				ids = append(ids, entry.Key)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (s *Store) markStale(ctx context.Context, tenant string, ids []string, isStale func(Memory) bool) error {
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		for _, id := range ids {
			row, err := s.rows.Get(ctx, tenant, id)
			if errors.Is(err, store.ErrNotFound) || store.IsLost(err) {
				continue
			}
			if err != nil {
				return err
			}
			if m := row.Value; isStale(m) {
				m.Status = Stale
				if err := s.rows.Replace(b, row, m); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// stillHolds reports whether a call's new result has the record that m was drawn from, byte for byte.
func (s *Store) stillHolds(ctx context.Context, o Observation, m Memory) bool {
	isRestated := slices.ContainsFunc(o.Facts, func(f Fact) bool { return normalizeText(f.Text) == m.Text })
	if isRestated || m.Artifact == o.Artifact {
		return true
	}
	size := m.Basis.End - m.Basis.Start
	if s.opts.Artifacts == nil || size <= 0 || size > maxRecordBytes {
		return false
	}
	earlier, err := s.opts.Artifacts.Open(ctx, o.Who.Tenant, m.Artifact)
	if err != nil {
		return false
	}
	record := make([]byte, size)
	n, _ := earlier.ReadAt(ctx, record, int64(m.Basis.Start))
	return n == size && containsWhole(o.Payload, bytes.TrimSpace(record))
}

// containsWhole reports whether text holds part with no letter or digit next to it: "port 8080" does not hold "port 80".
func containsWhole(text, part []byte) bool {
	continues := func(i int) bool {
		return 0 <= i && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for from := 0; len(part) > 0; {
		i := bytes.Index(text[from:], part)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(part)
		if !continues(start-1) && !continues(from) {
			return true
		}
	}
	return false
}

// Outdated returns those of a result's facts that should no longer be shown: none if
// no call has contradicted any, and otherwise all but those that are known to hold.
func (s *Store) Outdated(
	ctx context.Context, tenant, workspace string, source identity.Source, facts []string,
) (outdated []string, err error) {
	s.settle(ctx)
	isContradicted := false
	for _, fact := range facts {
		isActive, isStale := false, false
		query := store.Query{Index: byHash, Prefix: hash(normalizeText(fact)), Limit: maxCopies}
		for row, err := range s.rows.Scan(ctx, tenant, query) {
			if err != nil {
				return nil, err
			}
			if m := row.Value; m.Workspace == workspace && m.Source == source {
				isActive = isActive || m.Status == Active
				isStale = isStale || m.Status == Stale
			}
		}
		if !isActive {
			outdated = append(outdated, fact)
			isContradicted = isContradicted || isStale
		}
	}
	if !isContradicted {
		return nil, nil
	}
	return outdated, nil
}
