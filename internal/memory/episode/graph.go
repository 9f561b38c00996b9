package episode

import (
	"context"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
)

const (
	// maxNodes is the most episodes in a Graph.
	maxNodes = 500
	// maxWalk is the most episodes that a search for cycles, or for an order, passes.
	maxWalk = 20_000
)

// A Node is an episode in a Graph.
type Node struct {
	Episode
	// Distance is the number of links from the start, and Via the last of them.
	Distance int  `json:"distance"`
	Via      Link `json:"via,omitzero"`
}

// A Graph is the episodes around one, nearest first, and the links that were followed.
type Graph struct {
	Nodes []Node
	Links []Link
	// Truncated is set if there were more than 500.
	Truncated bool
}

// Around returns the episodes within depth links of one, in either direction. A
// linkType that is not empty is the only one followed.
func (s *Store) Around(ctx context.Context, who *identity.Principal, id string, depth int, linkType string) (Graph, error) {
	start, err := s.Get(ctx, who, id)
	if err != nil {
		return Graph{}, err
	}
	g, seen := Graph{Nodes: []Node{{Episode: start}}}, map[string]bool{id: true}
	for i := 0; i < len(g.Nodes) && g.Nodes[i].Distance < depth; i++ {
		at := g.Nodes[i]
		links, err := s.Links(ctx, who, at.ID)
		if err != nil {
			return Graph{}, err
		}
		for _, l := range links {
			if seen[l.ID] || linkType != "" && l.Type != linkType {
				continue
			}
			if other := l.Other(at.ID); !seen[other] {
				if g.Truncated = len(g.Nodes) == maxNodes; g.Truncated {
					return g, nil
				}
				e, err := s.Get(ctx, who, other)
				if err != nil {
					return Graph{}, err
				}
				g.Nodes, seen[other] = append(g.Nodes, Node{e, at.Distance + 1, l}), true
			}
			g.Links, seen[l.ID] = append(g.Links, l), true
		}
	}
	return g, nil
}

// Order returns episodes with each after all that it depends on, follows or is
// blocked by, also by way of others, and otherwise as they were given.
func (s *Store) Order(ctx context.Context, who *identity.Principal, ids []string) ([]Episode, error) {
	found, missing, err := s.GetAll(ctx, who, ids)
	if err != nil {
		return nil, err
	} else if missing != nil {
		return nil, notFound(missing[0])
	}
	var ordered []Episode
	seen := map[string]bool{}
	var visit func(id string) error
	visit = func(id string) error {
		if seen[id] {
			return nil
		}
		seen[id] = true
		links, err := s.waitsOf(ctx, who.Tenant, id, DependsOn, len(seen))
		for i := 0; i < len(links) && err == nil; i++ {
			err = visit(links[i].Other(id))
		}
		if i := slices.Index(ids, id); i >= 0 {
			ordered = append(ordered, found[i])
		}
		return err
	}
	for _, id := range ids {
		if err := visit(id); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// cycle returns the shortest cycle that l would close.
func (s *Store) cycle(ctx context.Context, tenant string, l Link) ([]Link, error) {
	later, earlier := l.ends()
	reachedBy := map[string]Link{earlier: l}
	for queue := []string{earlier}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at == later {
			cycle := []Link{reachedBy[at]}
			for at != earlier {
				at = reachedBy[at].Other(at)
				cycle = append(cycle, reachedBy[at])
			}
			slices.Reverse(cycle)
			return cycle, nil
		}
		links, err := s.waitsOf(ctx, tenant, at, l.order(), len(reachedBy))
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			if next := link.Other(at); reachedBy[next].Type == "" {
				reachedBy[next], queue = link, append(queue, next)
			}
		}
	}
	return nil, nil
}

// waitsOf returns the links of one order by which an episode waits, for a walk that has passed so many.
func (s *Store) waitsOf(ctx context.Context, tenant, id, order string, passed int) (links []Link, err error) {
	if passed > maxWalk {
		return nil, fault.New(fault.Conflict, "these links lead to more than %d episodes, too many to follow. Remove some first.", maxWalk)
	}
	for row, err := range s.links.Scan(ctx, tenant, linksAt(id)) {
		if err != nil {
			return nil, err
		}
		if later, _ := row.Value.ends(); later == id && row.Value.order() == order {
			links = append(links, row.Value)
		}
	}
	return links, nil
}
