package builtin

import (
	"context"
	"errors"
	"math"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/embedding"
)

// matchedCandidates of the best matches by words are ranked by meaning, beside the latest items.
const matchedCandidates = 50

func (s *Services) semanticTools() []toolDef {
	return []toolDef{
		tool("query_semantic_memory", reads,
			"Recall past episodes by meaning, even where their words differ.",
			s.querySemantic),
		tool("search_by_embedding", reads,
			"Find the past episodes nearest to an embedding vector.",
			s.searchByEmbedding),
		tool("generate_embedding", reads, "Turn a text into an embedding vector.", s.generateEmbedding),
		tool("embedding_provider_status", reads,
			"Show which embedding provider is in use, and which others are configured.",
			s.providerStatus),
		tool("test_embeddings", reads, "Check that the embedding provider answers, and how quickly.", s.testEmbeddings),
		tool("configure_embeddings", adminWrites,
			"Choose among the embedding providers that the config names.",
			s.configureEmbeddings),
	}
}

// episodeCandidates returns the episodes that match a query's words and, if meaning can rank them, the latest.
func (s *Services) episodeCandidates(
	ctx context.Context, who *identity.Principal, query episode.Query, latest bool,
) ([]candidate[episode.Match], error) {
	var matches []episode.Match
	var err error
	if query.Words != "" {
		matches, err = s.searchEpisodes(ctx, who, query, matchedCandidates)
	}
	if latest && err == nil {
		var newest []episode.Match
		query.Words = ""
		newest, err = s.searchEpisodes(ctx, who, query, episode.Latest)
		matches = append(matches, newest...)
	}
	var candidates []candidate[episode.Match]
	for _, match := range distinct(matches, func(m episode.Match) string { return m.ID }) {
		candidates = append(candidates, candidate[episode.Match]{item: match, text: match.Task, score: match.Score})
	}
	return candidates, err
}

// searchEpisodes reads page after page, up to limit episodes.
func (s *Services) searchEpisodes(
	ctx context.Context, who *identity.Principal, query episode.Query, limit int,
) (all []episode.Match, err error) {
	query.Limit = min(limit, 100)
	for range limit / query.Limit {
		var page []episode.Match
		page, query.Cursor, err = s.Episodes.Search(ctx, who, query)
		all = append(all, page...)
		if err != nil || query.Cursor == "" {
			break
		}
	}
	return all, err
}

func scoredEpisode(c candidate[episode.Match]) episode.Match {
	c.item.Score, c.item.MatchedBy = c.score, c.matchedBy
	return c.item
}

type episodeFilter struct {
	Domain string `json:"domain,omitempty" max:"200"`
	Type   string `json:"task_type,omitempty" max:"200"`
	Limit  int    `json:"limit" default:"10" min:"1" max:"50"`
	scope
}

type querySemanticArgs struct {
	Query string `json:"query" min:"1" max:"8000"`
	episodeFilter
}

func (s *Services) querySemantic(ctx context.Context, who *identity.Principal, a querySemanticArgs) (any, error) {
	provider := s.Meanings.For(ctx, who.Tenant)
	query := s.Hide(a.Query)
	filter := episode.Query{Words: query, Domain: a.Domain, Type: a.Type}
	if probe := s.probe(ctx, who, query); probe != nil {
		filter.Meaning, filter.Limit = probe, a.Limit
		found, _, err := s.Episodes.Search(ctx, who, filter)
		return rankedBy(probe, listOf(found, "")), err
	}
	candidates, err := s.episodeCandidates(ctx, who, filter, provider != nil)
	if err != nil {
		return nil, err
	}
	return rankByMeaning(ctx, provider, query, candidates, a.Limit, scoredEpisode), nil
}

type searchByEmbeddingArgs struct {
	Embedding []float32 `json:"embedding" min:"1" max:"16384"`
	Model     string    `json:"model,omitempty" max:"1000" help:"As generate_embedding gave it; another model's vector is then refused"`
	episodeFilter
}

func (s *Services) searchByEmbedding(ctx context.Context, who *identity.Principal, a searchByEmbeddingArgs) (any, error) {
	provider := s.Meanings.For(ctx, who.Tenant)
	if provider == nil {
		return nil, errNoProvider()
	}
	model := s.Hide(provider.Model()) // as generate_embedding shows it
	length := float32(math.Sqrt(float64(embedding.Dot(a.Embedding, a.Embedding))))
	otherModel := a.Model != "" && a.Model != model
	noDirection := length == 0 || math.IsInf(float64(length), 0)
	if otherModel || noDirection {
		return nil, fault.New(fault.ArgsInvalid,
			"the vector is not from the model in use, %s. Make one with generate_embedding.", model)
	}
	for i := range a.Embedding {
		a.Embedding[i] /= length
	}
	candidates, err := s.episodeCandidates(ctx, who, episode.Query{Domain: a.Domain, Type: a.Type}, true)
	if err != nil {
		return nil, err
	}
	if probe := s.Meanings.Passages(ctx, who.Tenant).ProbeVector(a.Embedding); probe != nil {
		reply := rankByProbe(ctx, probe, candidates, a.Limit, scoredEpisode)
		switch err := probe.Err(); {
		case errors.Is(err, embedding.ErrForeignVector):
			return nil, errForeignVector(a.Embedding)
		case err != nil: // There are no words to fall back on.
			return nil, providerFault(err)
		}
		return reply, nil
	}
	err = blend(ctx, provider, a.Embedding, candidates)
	return ranked[episode.Match]{list: best(candidates, a.Limit, scoredEpisode), RankedBy: "meaning"}, err
}
