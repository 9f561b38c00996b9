package episode

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/store"
)

// The types of link. Each reads "From depends on To", and so on; From is the parent.
const (
	DependsOn   = "depends_on"
	ParentChild = "parent_child"
	Follows     = "follows"
	RelatedTo   = "related_to"
	Blocks      = "blocks"
	Duplicates  = "duplicates"
	References  = "references"
)

// The limits of links.
const (
	maxLinks  = 1000 // of one episode
	maxReason = 1000 // characters
)

// A Link says how one episode bears on another.
type Link struct {
	ID      string    `json:"relationship_id"`
	From    string    `json:"from_episode_id"`
	To      string    `json:"to_episode_id"`
	Type    string    `json:"relationship_type"`
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created_at,omitzero"`
}

// Other returns the end of the link that is not id.
func (l Link) Other(id string) string {
	if l.From == id {
		return l.To
	}
	return l.From
}

// ordering names the graph that l belongs to and must keep free of cycles, or is empty if l may be in one.
// Parents and dependencies are separate graphs, since a parent may well wait for its child.
func (l Link) ordering() string {
	switch l.Type {
	case DependsOn, Follows, Blocks:
		return DependsOn
	case ParentChild, Duplicates:
		return l.Type
	}
	return ""
}

// ends returns the episode that waits, and the one that it waits for.
func (l Link) ends() (later, earlier string) {
	if l.Type == Blocks {
		return l.To, l.From
	}
	return l.From, l.To
}

// key returns l's id, which is the same for links that mean the same.
func (l Link) key() string {
	if l.Type == RelatedTo {
		l.From, l.To = min(l.From, l.To), max(l.From, l.To)
	}
	sum := sha256.Sum256([]byte(store.Key(l.From, l.To, l.Type)))
	return "rel_" + hex.EncodeToString(sum[:10])
}

func (l Link) String() string { return l.From + " " + l.Type + " " + l.To }

func (l Link) check() error {
	if l.ordering() == "" && l.Type != RelatedTo && l.Type != References {
		return fault.New(fault.ArgsInvalid,
			"relationship_type %q is not one of depends_on, parent_child, follows, related_to, blocks, duplicates, references.",
			safetext.Clip(l.Type, 60))
	}
	if l.From == l.To {
		return fault.New(fault.Conflict,
			"a link from episode %q to itself would be a cycle. Name two episodes.", safetext.Clip(l.From, 60))
	}
	return checkLength("reason", l.Reason, maxReason)
}

func linksAt(id string) store.Query { return store.Query{Index: byEnd, Start: id, End: id + "\x00"} }

// Link adds a link, or returns the one that already says the same.
func (s *Store) Link(ctx context.Context, who *identity.Principal, l Link) (Link, error) {
	if err := l.check(); err != nil {
		return Link{}, err
	}
	l.ID, l.Created = l.key(), s.opts.Now().UTC()
	err := store.Transact(ctx, s.kv, func(b *store.Batch) error {
		if err := s.requireEnds(ctx, b, who, l); err != nil {
			return err
		}
		if same, err := s.links.Get(ctx, who.Tenant, l.ID); !errors.Is(err, store.ErrNotFound) {
			l = same.Value
			b.Ops = nil // nothing is left to commit
			return err
		}
		for _, id := range []string{l.From, l.To} {
			entries, err := s.links.Entries(ctx, who.Tenant, linksAt(id))
			if err != nil {
				return err
			}
			if len(entries) >= maxLinks {
				return fault.New(fault.Conflict,
					"episode %s has %d links, which is the most. Remove some first.", id, maxLinks)
			}
		}
		if err := s.refuseCycle(ctx, b, who, l); err != nil {
			return err
		}
		return s.links.Insert(b, who.Tenant, l.ID, l)
	})
	return l, err
}

// requireEnds makes b depend on both episodes still being there.
func (s *Store) requireEnds(ctx context.Context, b *store.Batch, who *identity.Principal, l Link) error {
	for _, id := range []string{l.From, l.To} {
		row, err := s.row(ctx, who, id)
		if err != nil {
			return err
		}
		s.rows.Require(b, row)
	}
	return nil
}

// refuseCycle returns a fault if l would close a cycle. It also makes b rewrite a key that guards the
// tenant's graph: of two links that are added at once, one then conflicts and is checked again.
func (s *Store) refuseCycle(ctx context.Context, b *store.Batch, who *identity.Principal, l Link) error {
	if l.ordering() == "" {
		return nil
	}
	key := store.Key("episode_graph", "1", who.Tenant)
	guard, err := s.kv.Get(ctx, key)
	versionKnown := err == nil || guard.Lost || errors.Is(err, store.ErrNotFound)
	if !versionKnown {
		return err
	}
	b.Require(key, guard.Version)
	b.Put(key, []byte(l.ID))
	cycle, err := s.cycle(ctx, who.Tenant, l)
	if cycle == nil {
		return err
	}
	var described []string
	for _, link := range cycle {
		described = append(described, link.String())
	}
	if len(described) > 12 {
		described = slices.Replace(described, 6, len(described)-6, "…")
	}
	return fault.New(fault.Conflict,
		"that link would close a cycle: %s. Nothing was changed; remove one of the others first.",
		strings.Join(described, ", "))
}

// Cycle returns the cycle that l would close, starting with l, or nil.
func (s *Store) Cycle(ctx context.Context, who *identity.Principal, l Link) ([]Link, error) {
	if err := s.requireEnds(ctx, &store.Batch{}, who, l); err != nil || l.ordering() == "" {
		return nil, err
	}
	return s.cycle(ctx, who.Tenant, l)
}

// Unlink removes a link.
func (s *Store) Unlink(ctx context.Context, who *identity.Principal, id string) (Link, error) {
	row, err := s.links.Get(ctx, who.Tenant, id)
	if err == nil {
		err = s.requireEnds(ctx, &store.Batch{}, who, row.Value)
	}
	if absent(err) || fault.Is(err, fault.NotFound) {
		return Link{}, fault.New(fault.NotFound,
			"there is no relationship %q. weaver.get_episode_relationships lists them.", safetext.Clip(id, 60))
	} else if err != nil {
		return Link{}, err
	}
	return row.Value, s.removeLink(ctx, row)
}

func (s *Store) removeLink(ctx context.Context, row store.Row[Link]) error {
	var b store.Batch
	if err := s.links.Delete(&b, row); err != nil {
		return err
	}
	return s.kv.Commit(ctx, b)
}

// Links returns the links to and from an episode, oldest first.
func (s *Store) Links(ctx context.Context, who *identity.Principal, id string) ([]Link, error) {
	if _, err := s.row(ctx, who, id); err != nil {
		return nil, err
	}
	var links []Link
	for row, err := range s.links.Scan(ctx, who.Tenant, linksAt(id)) {
		if err != nil {
			return nil, err
		}
		switch _, err := s.row(ctx, who, row.Value.Other(id)); {
		case err == nil:
			links = append(links, row.Value)
		case fault.Is(err, fault.NotFound), errors.Is(err, store.ErrDamaged):
		default:
			return nil, err
		}
	}
	slices.SortStableFunc(links, func(a, b Link) int { return a.Created.Compare(b.Created) })
	return links, nil
}
