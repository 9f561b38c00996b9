package builtin

import (
	"context"
	"math"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/embedding"
)

// Meaning ranks the best matches by words, and the latest episodes.
const (
	matchedCandidates = 50
	latestCandidates  = 1000
)

func (s *Services) meaningTools() []row {
	return []row{
		tool("query_semantic_memory", reads, "Recall past episodes by meaning, even where their words differ.", s.querySemantic),
		tool("search_by_embedding", reads, "Find the past episodes nearest to an embedding vector.", s.searchByEmbedding),
		tool("generate_embedding", reads, "Turn a text into an embedding vector.", s.generateEmbedding),
		tool("embedding_provider_status", reads, "Show which embedding provider is in use, and which others are configured.", s.providerStatus),
		tool("test_embeddings", reads, "Check that the embedding provider answers, and how quickly.", s.testEmbeddings),
		tool("configure_embeddings", adminWrites, "Choose among the embedding providers that the config names.", s.configureEmbeddings),
	}
}

// episodeCandidates returns the episodes that match a query's words and, if meaning can rank them, the latest.
func (s *Services) episodeCandidates(ctx context.Context, who *identity.Principal, query episode.Query, latest bool) ([]candidate[episode.Match], error) {
	var matches []episode.Match
	var err error
	if query.Words != "" {
		matches, err = s.searchEpisodes(ctx, who, query, matchedCandidates)
	}
	if latest && err == nil {
		var newest []episode.Match
		query.Words = ""
		newest, err = s.searchEpisodes(ctx, who, query, latestCandidates)
		matches = append(matches, newest...)
	}
	var candidates []candidate[episode.Match]
	for _, match := range distinct(matches, func(m episode.Match) string { return m.ID }) {
		candidates = append(candidates, candidate[episode.Match]{match, match.Task, match.Score})
	}
	return candidates, err
}

// searchEpisodes reads as many pages as hold most episodes.
func (s *Services) searchEpisodes(ctx context.Context, who *identity.Principal, query episode.Query, most int) (all []episode.Match, err error) {
	query.Limit = min(most, 100)
	for range most / query.Limit {
		var page []episode.Match
		page, query.Cursor, err = s.Episodes.Search(ctx, who, query)
		if all = append(all, page...); err != nil || query.Cursor == "" {
			break
		}
	}
	return all, err
}

func scoredEpisode(match episode.Match, score float64) episode.Match {
	match.Score = score
	return match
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
	provider, query := s.Meanings.For(ctx, who.Tenant), s.Hide(a.Query)
	candidates, err := s.episodeCandidates(ctx, who, episode.Query{Words: query, Domain: a.Domain, Type: a.Type}, provider != nil)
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
	if a.Model != "" && a.Model != model || length == 0 || math.IsInf(float64(length), 0) {
		return nil, fault.New(fault.ArgsInvalid, "the vector is not from the model in use, %s. Make one with generate_embedding.", model)
	}
	for i := range a.Embedding {
		a.Embedding[i] /= length
	}
	candidates, err := s.episodeCandidates(ctx, who, episode.Query{Domain: a.Domain, Type: a.Type}, true)
	if err == nil {
		err = blend(ctx, provider, a.Embedding, candidates)
	}
	return ranked[episode.Match]{list: best(candidates, a.Limit, scoredEpisode), RankedBy: "meaning"}, err
}
