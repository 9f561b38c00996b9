package builtin

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"contextweaver/internal/embed"
	"contextweaver/internal/episode"
	"contextweaver/internal/fault"
	"contextweaver/internal/identity"
	"contextweaver/internal/semantic"
)

const (
	// embedTimeout is how long a tool waits for the provider. What was embedded by then is kept.
	embedTimeout = 5 * time.Second
	// Meaning ranks the best matches by words, and the latest episodes.
	matchedCandidates = 50
	latestCandidates  = 1000
	// wordsWeight is the share of a blended score that words decide.
	wordsWeight = 0.25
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

// A ranked list says how it was ranked.
type ranked[T any] struct {
	list[T]
	RankedBy string `json:"ranked_by"`
	Note     string `json:"note,omitempty"`
}

// A candidate is an item to rank, with its text and its score by words, which is 0 if it matched none.
type candidate[T any] struct {
	item  T
	text  string
	score float64
}

// rankByMeaning returns the best candidates for a query. Without a provider that
// answers, it ranks by words alone and says so.
func rankByMeaning[T any](ctx context.Context, provider *semantic.Provider, query string, candidates []candidate[T], limit int, scored func(T, float64) T) ranked[T] {
	reply := ranked[T]{RankedBy: "words", Note: "No embedding provider is configured."}
	if provider != nil {
		vector, err := embedOne(ctx, provider, query)
		if err == nil {
			err = blend(ctx, provider, vector, candidates)
		}
		if reply = (ranked[T]{RankedBy: "meaning"}); err != nil {
			reply = ranked[T]{RankedBy: "words", Note: err.Error()}
		}
	}
	reply.list = best(candidates, limit, scored)
	return reply
}

func blend[T any](ctx context.Context, provider *semantic.Provider, vector []float32, candidates []candidate[T]) error {
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	texts := make([]string, len(candidates))
	for i, c := range candidates {
		texts[i] = c.text
	}
	cosines, err := provider.Similarity(ctx, vector, texts)
	if err != nil {
		return providerFault(err)
	}
	if slices.ContainsFunc(cosines, math.IsNaN) {
		return fault.New(fault.ArgsInvalid, "a vector of %d dimensions is not from the model in use. Make one with generate_embedding.", len(vector))
	}
	for i, cosine := range cosines {
		candidates[i].score = wordsWeight*candidates[i].score + (1-wordsWeight)*cosine
	}
	return nil
}

func best[T any](candidates []candidate[T], limit int, scored func(T, float64) T) list[T] {
	slices.SortStableFunc(candidates, func(a, b candidate[T]) int { return cmp.Compare(b.score, a.score) })
	var items []T
	for _, c := range candidates[:min(limit, len(candidates))] {
		if c.score > 0 {
			items = append(items, scored(c.item, math.Round(c.score*1000)/1000))
		}
	}
	return listOf(items, "")
}

func embedOne(ctx context.Context, provider *semantic.Provider, text string) ([]float32, error) {
	if provider == nil {
		return nil, errNoProvider()
	}
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	vectors, err := provider.Embed(ctx, []string{text})
	if err != nil {
		return nil, providerFault(err)
	}
	return vectors[0], nil
}

func errNoProvider() error {
	return fault.New(fault.Unsupported, "no embedding provider is configured. Add `embeddings` to the config, or use query_memory.")
}

func providerFault(err error) error {
	return fault.New(fault.UpstreamUnavailable, "the embedding provider did not answer: %w. Try again shortly.", err)
}

// episodeCandidates returns the episodes that match a query's words and, if meaning can rank them, the latest.
func (s *Services) episodeCandidates(ctx context.Context, who *identity.Principal, query episode.Query, latest bool) ([]candidate[episode.Match], error) {
	const page = 100
	var candidates []candidate[episode.Match]
	seen := map[string]bool{}
	gather := func(query episode.Query, most int) error {
		for query.Limit = min(most, page); most > 0; most -= page {
			found, next, err := s.Episodes.Search(ctx, who, query)
			for _, match := range found {
				if !seen[match.ID] {
					seen[match.ID], candidates = true, append(candidates, candidate[episode.Match]{match, match.Task, match.Score})
				}
			}
			if query.Cursor = next; err != nil || next == "" {
				return err
			}
		}
		return nil
	}
	if query.Words != "" {
		if err := gather(query, matchedCandidates); err != nil {
			return nil, err
		}
	}
	if query.Words = ""; !latest {
		return candidates, nil
	}
	err := gather(query, latestCandidates)
	return candidates, err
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

func (s *Services) querySemantic(ctx context.Context, who *identity.Principal, a struct {
	Query string `json:"query" min:"1" max:"8000"`
	episodeFilter
},
) (any, error) {
	provider, query := s.Meanings.For(ctx, who.Tenant), s.Hide(a.Query)
	candidates, err := s.episodeCandidates(ctx, who, episode.Query{Words: query, Domain: a.Domain, Type: a.Type}, provider != nil)
	if err != nil {
		return nil, err
	}
	return rankByMeaning(ctx, provider, query, candidates, a.Limit, scoredEpisode), nil
}

func (s *Services) searchByEmbedding(ctx context.Context, who *identity.Principal, a struct {
	Embedding []float32 `json:"embedding" min:"1" max:"16384"`
	Model     string    `json:"model,omitempty" help:"As generate_embedding gave it; another model's vector is then refused"`
	episodeFilter
},
) (any, error) {
	provider := s.Meanings.For(ctx, who.Tenant)
	if provider == nil {
		return nil, errNoProvider()
	}
	length := float32(math.Sqrt(float64(embed.Dot(a.Embedding, a.Embedding))))
	if a.Model != "" && a.Model != provider.Model() || length == 0 || math.IsInf(float64(length), 0) {
		return nil, fault.New(fault.ArgsInvalid, "the vector is not from the model in use, %s. Make one with generate_embedding.", provider.Model())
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
