package builtin

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/search/embedding"
)

const (
	// embedTimeout is how long a tool waits for the provider. What was embedded by then is kept.
	embedTimeout = 5 * time.Second
	// wordsWeight is the share of a blended score that words decide.
	wordsWeight = 0.25
)

// A ranked list says how it was ranked.
type ranked[T any] struct {
	list[T]
	RankedBy string `json:"ranked_by,omitempty"`
	Note     string `json:"note,omitempty"`
}

// probe returns the probe of a query, or nil unless who's model runs in this process.
func (s *Services) probe(ctx context.Context, who *identity.Principal, query string) *embedding.Probe {
	return s.Meanings.Passages(ctx, who.Tenant).Probe(query)
}

// rankedBy adds to a page what became of its probe, if it had one.
func rankedBy[T any](probe *embedding.Probe, page list[T]) ranked[T] {
	switch {
	case probe == nil:
		return ranked[T]{list: page}
	case probe.Err() != nil:
		return ranked[T]{list: page, RankedBy: "words", Note: probe.Note()}
	}
	return ranked[T]{list: page, RankedBy: "meaning", Note: probe.Note()}
}

// A candidate is an item to rank, with its text and its score by words, which is 0 if it matched none.
type candidate[T any] struct {
	item  T
	text  string
	score float64
	// matchedBy is set once meaning alone has given it a score.
	matchedBy string
}

func (c *candidate[T]) rescore(score float64) {
	if c.score == 0 {
		c.matchedBy = embedding.MatchedByMeaning
	}
	c.score = score
}

// A scorer returns a candidate's item with its score in it.
type scorer[T any] func(candidate[T]) T

// rankByMeaning returns the best candidates for a query. Without a provider that
// answers, it ranks by words alone and says so.
func rankByMeaning[T any](
	ctx context.Context, provider *embedding.Provider, query string, candidates []candidate[T], limit int, scored scorer[T],
) ranked[T] {
	reply := ranked[T]{RankedBy: "words"}
	if provider == nil {
		reply.Note = "No embedding provider is configured."
	} else if err := blendQuery(ctx, provider, query, candidates); err != nil {
		reply.Note = err.Error()
	} else {
		reply.RankedBy = "meaning"
	}
	reply.list = best(candidates, limit, scored)
	return reply
}

// rankByProbe is rankByMeaning for a model in this process, which is too slow to embed all candidates at once.
func rankByProbe[T any](
	ctx context.Context, probe *embedding.Probe, candidates []candidate[T], limit int, scored scorer[T],
) ranked[T] {
	texts, byWords := make([]string, len(candidates)), make([]float64, len(candidates))
	for i, c := range candidates {
		texts[i], byWords[i] = c.text, c.score
	}
	for i, score := range probe.Blend(ctx, texts, byWords) {
		candidates[i].rescore(score)
	}
	return rankedBy(probe, best(candidates, limit, scored))
}

// blendQuery is blend with the embedding of a query.
func blendQuery[T any](ctx context.Context, provider *embedding.Provider, query string, candidates []candidate[T]) error {
	vector, err := embedOne(ctx, provider, query)
	if err != nil {
		return err
	}
	return blend(ctx, provider, vector, candidates)
}

// blend mixes into each candidate's score its cosine to a unit vector. If it fails, the scores are unchanged.
func blend[T any](ctx context.Context, provider *embedding.Provider, vector []float32, candidates []candidate[T]) error {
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
		return errForeignVector(vector)
	}
	for i, cosine := range cosines {
		candidates[i].rescore(wordsWeight*candidates[i].score + (1-wordsWeight)*cosine)
	}
	return nil
}

// best returns up to limit candidates that score above zero, the best first.
func best[T any](candidates []candidate[T], limit int, scored scorer[T]) list[T] {
	slices.SortStableFunc(candidates, func(a, b candidate[T]) int { return cmp.Compare(b.score, a.score) })
	var items []T
	for _, c := range candidates[:min(limit, len(candidates))] {
		if c.score > 0 {
			c.score = math.Round(c.score*1000) / 1000
			items = append(items, scored(c))
		}
	}
	return listOf(items, "")
}

func embedOne(ctx context.Context, provider *embedding.Provider, text string) ([]float32, error) {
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

func errForeignVector(vector []float32) error {
	return fault.New(fault.ArgsInvalid,
		"a vector of %d dimensions is not from the model in use. Make one with generate_embedding.", len(vector))
}

func errNoProvider() error {
	return fault.New(fault.Unsupported,
		"no embedding provider is configured. Add `embeddings` to the config, or use query_memory.")
}

func providerFault(err error) error {
	return fault.New(fault.UpstreamUnavailable, "the embedding provider did not answer: %w. Try again shortly.", err)
}

// distinct keeps the first item of each id.
func distinct[T any](items []T, id func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[id(item)]
		seen[id(item)] = true
		return repeated
	})
}
