package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// Record keeps an agent's words, and returns them as stored. Of m it takes the
// Text, Kind (by default evidence), Key, Trust, Artifact, Source and Seen.
// Repeating a key's current value returns that memory.
func (s *Store) Record(ctx context.Context, who *identity.Principal, m Memory) (Memory, error) {
	m.Text, m.Key = normalizeText(m.Text), normalizeText(m.Key)
	m.Kind, m.Trust = cmp.Or(m.Kind, Evidence), cmp.Or(m.Trust, SystemGenerated)
	if err := validate(m); err != nil {
		return Memory{}, err
	}
	m = s.complete(who, m, rand.Text())
	var stored Memory
	err := store.Transact(ctx, s.kv, func(b *store.Batch) (err error) {
		stored, err = s.stageRecord(ctx, b, who, m)
		return err
	})
	if err != nil {
		return Memory{}, err
	}
	return stored, nil
}

// stageRecord adds to b the writes that keep m. It returns m as it will be stored, or the memory that m repeats.
func (s *Store) stageRecord(ctx context.Context, b *store.Batch, who *identity.Principal, m Memory) (Memory, error) {
	if row, err := s.rows.Get(ctx, who.Tenant, m.ID); !errors.Is(err, store.ErrNotFound) {
		return row.Value, err // an earlier try was applied after all
	}
	banned, err := s.marked(ctx, bannedText, who.Tenant, m.SHA256)
	if err != nil {
		return Memory{}, err
	}
	if banned {
		return Memory{}, fault.New(fault.Conflict,
			"A person blocked or redacted this text, so it is not recorded again.")
	}
	holder, current, err := s.holder(ctx, who.Tenant, m)
	if err != nil {
		return Memory{}, err
	}
	switch {
	case current != nil && m.repeats(current.Value) && who.MaySee(current.Value.Source):
		return current.Value, nil
	case current != nil && current.Value.outranks(m):
		m.Status = Conflicted
		s.rows.Require(b, *current)
	default:
		if err := s.takeKey(b, who.Tenant, m, holder, current); err != nil {
			return Memory{}, err
		}
	}
	return m, s.insert(b, who.Tenant, m)
}

// validate checks a memory that an agent wants recorded.
func validate(m Memory) error {
	switch {
	case m.Text == "":
		return fault.New(fault.ArgsInvalid, "text is empty. Say what to remember.")
	case len(m.Text) > maxTextBytes:
		return fault.New(fault.ArgsInvalid,
			"text has %d bytes, and a memory holds at most %d. Record the conclusion, or split it into several.",
			len(m.Text), maxTextBytes)
	case max(len(m.Key), len(m.Artifact)) > MaxKeyBytes:
		return fault.New(fault.ArgsInvalid, "key and artifact hold at most %d bytes each.", MaxKeyBytes)
	case m.Trust == Observed || m.Trust == Verified:
		return fault.New(fault.ArgsInvalid,
			"trust_level %s is not an agent's to claim. Use %s or %s.", m.Trust, SystemGenerated, UserSupplied)
	}
	if err := oneOf("memory_kind", m.Kind, Kinds()...); err != nil {
		return err
	}
	return oneOf("trust_level", m.Trust, SystemGenerated, UserSupplied)
}

// complete fills in what no caller may choose. Equal seeds give equal ids.
func (s *Store) complete(who *identity.Principal, m Memory, seed string) Memory {
	m.ID = "mem_" + hash(seed)[:16]
	m.SHA256 = hash(m.Text)
	m.Status = Active
	m.Workspace = who.Workspace
	m.Principal = who.Name
	m.Created = s.opts.Now().UTC()
	return m
}

// insert adds a new memory to b, which will conflict if its text is banned.
func (s *Store) insert(b *store.Batch, tenant string, m Memory) error {
	b.Require(mark(bannedText, tenant, m.SHA256), store.Absent)
	return s.rows.Insert(b, tenant, m.ID, m)
}

// holderKey names the row that points at the current value of m's key. It includes the owner,
// so that a private memory cannot make a shared one stale.
func holderKey(m Memory) string { return store.Key(m.Workspace, m.Source.Owner, m.Key) }

// holder returns the row of m's key and the key's active memory. Either may be nil.
func (s *Store) holder(ctx context.Context, tenant string, m Memory) (*store.Row[string], *store.Row[Memory], error) {
	if m.Key == "" {
		return nil, nil, nil
	}
	holder, err := s.holders.Get(ctx, tenant, holderKey(m))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil, nil
	case store.IsLost(err):
		return &holder, nil, nil
	case err != nil:
		return nil, nil, err
	}
	current, err := s.rows.Get(ctx, tenant, holder.Value)
	if store.IsLost(err) || errors.Is(err, store.ErrNotFound) { // The key is free for a new value.
		return &holder, nil, nil
	}
	if err != nil || current.Value.Status != Active {
		return &holder, nil, err
	}
	return &holder, &current, nil
}

// takeKey adds to b that m is its key's value, and the current one stale.
func (s *Store) takeKey(
	b *store.Batch, tenant string, m Memory, holder *store.Row[string], current *store.Row[Memory],
) error {
	if m.Key == "" {
		return nil
	}
	if holder == nil {
		return s.holders.Insert(b, tenant, holderKey(m), m.ID)
	}
	if current != nil && current.Key != m.ID {
		stale := current.Value
		stale.Status = Stale
		if err := s.rows.Replace(b, *current, stale); err != nil {
			return err
		}
	}
	return s.holders.Replace(b, *holder, m.ID)
}
