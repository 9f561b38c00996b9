package policy

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// maxRevisions is how many of a policy's contents are remembered.
const maxRevisions = 100

// A history is the contents that a policy has had, oldest first. A content that comes back gets its
// old version, so gateways that share a store but differ in config do not keep raising the number.
type history struct {
	Revisions []revision `json:"revisions"`
}

type revision struct {
	Version int    `json:"version"`
	SHA256  string `json:"sha256"`
}

// version returns the version of a content, which is added if it is new.
func (h *history) version(digest string) (version int, added bool) {
	for _, r := range h.Revisions {
		if r.SHA256 == digest {
			return r.Version, false
		}
		version = r.Version
	}
	kept := h.Revisions[max(0, len(h.Revisions)+1-maxRevisions):]
	h.Revisions = append(slices.Clip(kept), revision{Version: version + 1, SHA256: digest})
	return version + 1, true
}

// Register gives each policy its stored version, which rises when the policy has a content that it
// has not had before. Once it has succeeded, it does nothing.
func (s *Set) Register(ctx context.Context, kv store.KV) error {
	if len(s.rules) == 0 || s.registered.Load() {
		return nil
	}
	table := store.NewTable(kv, store.TableOptions[history]{Name: "policies", Format: 1})
	for rules := range slices.Chunk(s.rules, store.MaxBatchOps/2) { // a row takes a precondition and a write
		if err := register(ctx, kv, table, rules); err != nil {
			return fmt.Errorf("recording the policies' versions: %w", err)
		}
	}
	s.registered.Store(true)
	return nil
}

func register(ctx context.Context, kv store.KV, table *store.Table[history], rules []*Rule) error {
	versions := make([]int, len(rules))
	err := store.Transact(ctx, kv, func(b *store.Batch) (err error) {
		for i, r := range rules {
			if versions[i], err = stage(ctx, table, b, r.policy); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, r := range rules {
		r.version.Store(int64(versions[i]))
	}
	return nil
}

// stage returns a policy's version, and adds to batch what must be written for it to hold.
func stage(ctx context.Context, table *store.Table[history], batch *store.Batch, p Policy) (int, error) {
	content, err := json.Marshal(p)
	if err != nil {
		return 0, err
	}
	key := store.Key(p.Tenant, p.Name) // policies belong to the config, not to a tenant's data
	row, err := table.Get(ctx, identity.DefaultTenant, key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return 0, err
	}
	h := row.Value
	version, added := h.version(fmt.Sprintf("%x", sha256.Sum256(content)))
	switch {
	case !added:
		return version, nil
	case err != nil:
		return version, table.Insert(batch, identity.DefaultTenant, key, h)
	}
	return version, table.Replace(batch, row, h)
}
