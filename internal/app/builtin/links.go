package builtin

import (
	"context"
	"slices"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory/episode"
)

func (s *Services) linkTools() []toolDef {
	return []toolDef{
		tool("add_episode_relationship", writes,
			"Link two episodes. A dependency, parent or duplicate that would close a cycle is refused.",
			s.addLink),
		tool("get_episode_relationships", reads, "List the links to and from an episode.", s.episodeLinks),
		tool("remove_episode_relationship", writes, "Remove a link between two episodes.", s.removeLink),
		tool("check_relationship_exists", reads, "Check whether one episode has a link to another.", s.linkExists),
		tool("find_related_episodes", reads,
			"Find the episodes that are linked to one, nearest first.",
			s.relatedEpisodes),
		tool("get_dependency_graph", reads,
			"Get the graph of episodes and links around an episode.",
			s.dependencyGraph),
		tool("get_topological_order", reads,
			"Sort episodes so that each comes after those it depends on, follows or is blocked by.",
			s.topologicalOrder),
		tool("validate_no_cycles", reads,
			"Check whether a link between two episodes would close a cycle, without adding it.",
			s.validateNoCycles),
	}
}

type linkEnds struct {
	From string `json:"from_episode_id" min:"1" max:"100"`
	To   string `json:"to_episode_id" min:"1" max:"100"`
}

type newLink struct {
	linkEnds
	Type string `json:"relationship_type" enum:"depends_on,parent_child,follows,related_to,blocks,duplicates,references" default:"depends_on" help:"Read as: from depends_on to; from is the parent"`
}

type linkFilter struct {
	Type string `json:"relationship_type" enum:"depends_on,parent_child,follows,related_to,blocks,duplicates,references,all" default:"all"`
}

type addLinkArgs struct {
	newLink
	Reason string `json:"reason,omitempty" max:"1000"`
}

func (s *Services) addLink(ctx context.Context, who *identity.Principal, a addLinkArgs) (any, error) {
	return s.Episodes.Link(ctx, who, episode.Link{From: a.From, To: a.To, Type: a.Type, Reason: s.Hide(a.Reason)})
}

// linksOf returns the links of an episode that pass the filter and keep.
func (s *Services) linksOf(
	ctx context.Context, who *identity.Principal, id string, filter linkFilter, keep func(episode.Link) bool,
) ([]episode.Link, error) {
	links, err := s.Episodes.Links(ctx, who, id)
	return slices.DeleteFunc(links, func(l episode.Link) bool {
		otherType := filter.Type != "all" && l.Type != filter.Type
		return otherType || !keep(l)
	}), err
}

type episodeLinksArgs struct {
	oneEpisode
	linkFilter
	Direction string `json:"direction" enum:"outgoing,incoming,both" default:"both"`
}

func (s *Services) episodeLinks(ctx context.Context, who *identity.Principal, a episodeLinksArgs) (any, error) {
	links, err := s.linksOf(ctx, who, a.ID, a.linkFilter, func(l episode.Link) bool {
		switch a.Direction {
		case "outgoing":
			return l.From == a.ID
		case "incoming":
			return l.To == a.ID
		}
		return true
	})
	return listOf(links, ""), err
}

type removeLinkArgs struct {
	ID string `json:"relationship_id" min:"1" max:"100"`
}

func (s *Services) removeLink(ctx context.Context, who *identity.Principal, a removeLinkArgs) (any, error) {
	removed, err := s.Episodes.Unlink(ctx, who, a.ID)
	return map[string]any{"removed": removed}, err
}

type linkExistsArgs struct {
	linkEnds
	linkFilter
}

func (s *Services) linkExists(ctx context.Context, who *identity.Principal, a linkExistsArgs) (any, error) {
	if _, err := s.Episodes.Get(ctx, who, a.To); err != nil {
		return nil, err
	}
	links, err := s.linksOf(ctx, who, a.From, a.linkFilter, func(l episode.Link) bool {
		symmetric := l.Type == episode.RelatedTo
		return l.Other(a.From) == a.To && (l.From == a.From || symmetric)
	})
	return struct {
		Exists bool           `json:"exists"`
		Links  []episode.Link `json:"relationships,omitempty"`
	}{len(links) > 0, links}, err
}

type aroundArgs struct {
	oneEpisode
	linkFilter
	Depth int `json:"depth" default:"3" min:"1" max:"100" help:"How many links away to look"`
}

func (s *Services) relatedEpisodes(ctx context.Context, who *identity.Principal, a aroundArgs) (any, error) {
	graph, err := s.Episodes.Around(ctx, who, a.ID, a.Depth, unlessAll(a.Type))
	if err != nil {
		return nil, err
	}
	return struct {
		list[episode.Node]
		Truncated bool `json:"truncated,omitempty"`
	}{listOf(graph.Nodes[1:], ""), graph.Truncated}, nil
}

func (s *Services) dependencyGraph(ctx context.Context, who *identity.Principal, a aroundArgs) (any, error) {
	graph, err := s.Episodes.Around(ctx, who, a.ID, a.Depth, unlessAll(a.Type))
	for i := range graph.Nodes {
		graph.Nodes[i].Via = episode.Link{} // the edges say it
	}
	return struct {
		Nodes     []episode.Node `json:"nodes"`
		Edges     []episode.Link `json:"edges"`
		Truncated bool           `json:"truncated,omitempty"`
	}{graph.Nodes, append([]episode.Link{}, graph.Links...), graph.Truncated}, err
}

func (s *Services) topologicalOrder(ctx context.Context, who *identity.Principal, a someEpisodes) (any, error) {
	ordered, err := s.Episodes.Order(ctx, who, a.IDs)
	return listOf(ordered, ""), err
}

func (s *Services) validateNoCycles(ctx context.Context, who *identity.Principal, a newLink) (any, error) {
	cycle, err := s.Episodes.Cycle(ctx, who, episode.Link{From: a.From, To: a.To, Type: a.Type})
	return struct {
		Valid bool           `json:"valid"`
		Cycle []episode.Link `json:"cycle,omitempty"`
	}{cycle == nil, cycle}, err
}
