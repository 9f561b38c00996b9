package memory

import (
	"context"
	"fmt"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// Verify records that a person vouches for a memory. It then never expires,
// and is the active value of its key.
func (s *Store) Verify(ctx context.Context, who *identity.Principal, id string) (Memory, error) {
	return s.edit(ctx, who, id, Verified, func(b *store.Batch, m *Memory) error {
		if m.withdrawn() {
			return fault.New(fault.Conflict, "Memory %s is %s, so it cannot be verified.", m.ID, m.Status)
		}
		m.Trust, m.Status = Verified, Active
		holder, current, err := s.holder(ctx, who.Tenant, *m)
		if err != nil {
			return err
		}
		return s.takeKey(b, who.Tenant, *m, holder, current)
	})
}

// Block takes a memory out of use for good, with every other of the same text
// in the tenant. That text is not recorded again.
func (s *Store) Block(ctx context.Context, who *identity.Principal, id string) (Memory, error) {
	return s.withdraw(ctx, who, id, Blocked)
}

// Redact is [Store.Block] that also erases the text, the key and their index entries. The hash stays.
func (s *Store) Redact(ctx context.Context, who *identity.Principal, id string) (Memory, error) {
	return s.withdraw(ctx, who, id, Redacted)
}

// withdraw blocks or redacts a memory and its duplicates. It bans the text first, so that no new
// duplicate can be recorded meanwhile. If it fails after that, calling it again finishes the work.
func (s *Store) withdraw(ctx context.Context, who *identity.Principal, id, status string) (Memory, error) {
	apply := s.withdrawal(ctx, who.Tenant, status)
	m, err := s.edit(ctx, who, id, status, apply)
	if err != nil {
		return Memory{}, err
	}
	for duplicate, err := range s.rows.Scan(ctx, who.Tenant, store.Query{Index: byHash, Prefix: m.SHA256}) {
		if err == nil && duplicate.Value.Status != m.Status {
			read := func() (store.Row[Memory], error) { return s.rows.Get(ctx, who.Tenant, duplicate.Key) }
			_, err = s.rewrite(ctx, read, apply)
		}
		if err != nil {
			return Memory{}, err
		}
	}
	return m, nil
}

// A change edits a memory, and adds to b whatever goes with that.
type change func(b *store.Batch, m *Memory) error

func (s *Store) withdrawal(ctx context.Context, tenant, status string) change {
	return func(b *store.Batch, m *Memory) error {
		b.Put(mark(bannedText, tenant, m.SHA256), nil)
		if m.Artifact != "" {
			b.Put(mark(withheldArtifact, tenant, m.Artifact), nil)
		}
		if m.Status != Redacted {
			m.Status = status
		}
		if m.Status != Redacted {
			return nil
		}
		holder, _, err := s.holder(ctx, tenant, *m)
		if err == nil && holder != nil && holder.Value == m.ID { // That row's own key spells out the memory's.
			err = s.holders.Delete(b, *holder)
		}
		m.Text, m.Key = "", ""
		return err
	}
}

// edit is a person's change to a memory that they can see. It goes on record, unless it changes nothing.
func (s *Store) edit(ctx context.Context, who *identity.Principal, id, verdict string, apply change) (Memory, error) {
	if !who.Has(identity.AdminWrite) {
		return Memory{}, fault.New(fault.PermissionDenied,
			"Verifying, redacting or blocking a memory needs %s.", identity.AdminWrite)
	}
	read := func() (store.Row[Memory], error) { return s.row(ctx, who, id) }
	return s.rewrite(ctx, read, func(b *store.Batch, m *Memory) error {
		before := *m
		if err := apply(b, m); err != nil || *m == before {
			return err
		}
		return s.opts.Events.Stage(ctx, b, audit.Event{
			Type:      audit.MemoryReviewed,
			Tenant:    who.Tenant,
			Workspace: m.Workspace,
			Principal: who.Name,
			ActorType: audit.User,
			Status:    audit.OK,
			Reason:    fmt.Sprintf("%s %s memory %s.", who.Name, verdict, m.ID),
		})
	})
}

func (s *Store) rewrite(ctx context.Context, read func() (store.Row[Memory], error), apply change) (Memory, error) {
	var m Memory
	err := store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := read()
		if err != nil {
			return err
		}
		m = row.Value.withoutBasis() // A person's verdict stands, whatever later calls show.
		if err := apply(b, &m); err != nil {
			return err
		}
		return s.rows.Replace(b, row, m)
	})
	if err != nil {
		return Memory{}, err
	}
	return m, nil
}
