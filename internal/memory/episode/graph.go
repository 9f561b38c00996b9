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
	g := Graph{Nodes: []Node{{Episode: start}}}
	seen := map[string]bool{id: true} // the ids of episodes and of links
	for i := 0; i < len(g.Nodes) && g.Nodes[i].Distance < depth; i++ {
		at := g.Nodes[i]
		links, err := s.Links(ctx, who, at.ID)
		if err != nil {
			return Graph{}, err
		}
		for _, l := range links {
			wanted := linkType == "" || l.Type == linkType
			if seen[l.ID] || !wanted {
				continue
			}
			if other := l.Other(at.ID); !seen[other] {
				if len(g.Nodes) == maxNodes {
					g.Truncated = true
					return g, nil
				}
				e, err := s.Get(ctx, who, other)
				if err != nil {
					return Graph{}, err
				}
				g.Nodes = append(g.Nodes, Node{Episode: e, Distance: at.Distance + 1, Via: l})
				seen[other] = true
			}
			g.Links = append(g.Links, l)
			seen[l.ID] = true
		}
	}
	return g, nil
}

// Order sorts episodes topologically: each comes after all that it depends on, follows or is
// blocked by, directly or not. Otherwise they keep the order given.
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
		links, err := s.prerequisites(ctx, who.Tenant, id, DependsOn, len(seen))
		if err != nil {
			return err
		}
		for _, l := range links {
			if err := visit(l.Other(id)); err != nil {
				return err
			}
		}
		if i := slices.Index(ids, id); i >= 0 {
			ordered = append(ordered, found[i])
		}
		return nil
	}
	for _, id := range ids {
		if err := visit(id); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// cycle returns the shortest cycle that l would close, by a breadth-first search from its earlier end.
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
		links, err := s.prerequisites(ctx, tenant, at, l.ordering(), len(reachedBy))
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			next := link.Other(at)
			if _, reached := reachedBy[next]; !reached {
				reachedBy[next] = link
				queue = append(queue, next)
			}
		}
	}
	return nil, nil
}

// prerequisites returns the links of one ordering by which an episode waits for others.
// It fails if the walk that asks has already visited too many episodes.
func (s *Store) prerequisites(ctx context.Context, tenant, id, ordering string, visited int) (links []Link, err error) {
	if visited > maxWalk {
		return nil, fault.New(fault.Conflict,
			"these links lead to more than %d episodes, too many to follow. Remove some first.", maxWalk)
	}
	for row, err := range s.links.Scan(ctx, tenant, linksAt(id)) {
		if err != nil {
			return nil, err
		}
		if later, _ := row.Value.ends(); later == id && row.Value.ordering() == ordering {
			links = append(links, row.Value)
		}
	}
	return links, nil
}
