package builtin

import (
	"context"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory/episode"
)

func (s *Services) tagTools() []toolDef {
	return []toolDef{
		tool("add_episode_tags", writes, "Add tags to an episode, keeping those it has.", s.retag(addTags)),
		tool("get_episode_tags", reads, "Get an episode's tags.", s.episodeTags),
		tool("set_episode_tags", writes, "Replace all of an episode's tags.", s.retag(replaceTags)),
		tool("remove_episode_tags", writes, "Remove tags from an episode.", s.retag(removeTags)),
		tool("remove_episode_tags", writes, "Remove tags from an episode.", s.retag(func(has, given []string) []string {
			return slices.DeleteFunc(has, func(tag string) bool { return slices.Contains(given, tag) })
		})),
		tool("search_episodes_by_tags", reads,
			"Find the episodes that have all of some tags, newest first.",
			s.searchByTags),
	}
}

func addTags(has, given []string) []string { return append(has, given...) }

func replaceTags(_, given []string) []string { return given }

func removeTags(has, given []string) []string {
	return slices.DeleteFunc(has, func(tag string) bool { return slices.Contains(given, tag) })
}

type episodeTagsArgs struct {
	oneEpisode
	Tags []string `json:"tags" max:"32" help:"Of up to 100 characters; case is ignored"`
}

// retag makes a tool that gives an episode the tags that merge returns.
func (s *Services) retag(
	merge func(has, given []string) []string,
) func(context.Context, *identity.Principal, episodeTagsArgs) (any, error) {
	return func(ctx context.Context, who *identity.Principal, a episodeTagsArgs) (any, error) {
		given := episode.TidyTags(s.hideTags(a.Tags))
		return tagsOf(s.Episodes.Update(ctx, who, a.ID, func(e *episode.Episode) { e.Tags = merge(e.Tags, given) }))
	}
}

func (s *Services) episodeTags(ctx context.Context, who *identity.Principal, a oneEpisode) (any, error) {
	return tagsOf(s.Episodes.Get(ctx, who, a.ID))
}

func tagsOf(e episode.Episode, err error) (any, error) {
	return episodeTagsArgs{oneEpisode{e.ID}, append([]string{}, e.Tags...)}, err
}

func (s *Services) hideTags(tags []string) []string {
	for i, tag := range tags {
		tags[i] = s.Hide(tag)
	}
	return tags
}

type searchByTagsArgs struct {
	Tags []string `json:"tags" min:"1" max:"32"`
	paging
	scope
}

func (s *Services) searchByTags(ctx context.Context, who *identity.Principal, a searchByTagsArgs) (any, error) {
	if episode.TidyTags(a.Tags) == nil {
		return nil, fault.New(fault.ArgsInvalid, "tags are all blank. Name at least one.")
	}
	return s.queryEpisodes(ctx, who, queryEpisodesArgs{Tags: a.Tags, paging: a.paging})
}
