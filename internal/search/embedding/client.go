// Package embedding turns text into vectors through any OpenAI-compatible endpoint.
//
// A [Client] batches, retries and caches. An [Index] above it compares a query with a catalog's
// tools, and never holds up a browse for long.
package embedding

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/store"
)

// A batch fits the tightest providers: some local servers take 32 inputs and Mistral 16,384
// tokens, where OpenAI takes 2,048 and 300,000. A token is at least a byte.
const (
	maxBatchTexts = 32
	maxBatchBytes = 16_000
	maxTextBytes  = 8_000 // OpenAI and Mistral take 8,192 tokens
	minTextBytes  = 128   // a text that is refused at this size is not refused for its size
)

// Options configure [New].
type Options struct {
	URL    string       // a base such as https://api.openai.com/v1, or the full path
	Model  string       // empty for a server that has only one
	APIKey string       // empty sends none
	KV     store.KV     // nil caches nothing
	Logger *slog.Logger // hears of outages; nil discards them
}

// A Client embeds text with one model. It is safe for concurrent use.
type Client struct {
	endpoint *endpoint
	cache    cache
	logger   *slog.Logger
}

// New returns a client. It sends nothing yet.
func New(opts Options) *Client {
	logger := cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	e := newEndpoint(opts)
	return &Client{endpoint: e, logger: logger, cache: cache{kv: opts.KV, model: e.id, logger: logger, now: time.Now}}
}

// Model identifies the model and its endpoint, without credentials. Vectors are comparable only
// if it is the same.
func (c *Client) Model() string { return c.endpoint.id }

// Embed returns a unit vector for each text. Only the start of a long text counts: 8,000 bytes,
// or less if the model refuses that much. After an error, the batches that were done stay cached.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		inputs[i] = input(text, maxTextBytes)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(inputs)))
	known := c.cache.load(ctx, distinct)
	// The first answer may show that cached vectors are of a model that has since been replaced.
	for range 2 {
		missing := slices.DeleteFunc(slices.Clone(distinct), func(text string) bool { return c.usable(known[text]) })
		if err := c.fetchInto(ctx, known, missing); err != nil {
			return nil, err
		}
	}
	vectors := make([][]float32, len(inputs))
	for i, text := range inputs {
		if vectors[i] = known[text]; len(vectors[i]) != len(vectors[0]) {
			return nil, errDimensions
		}
	}
	return vectors, nil
}

// usable reports whether a vector is like those that the endpoint last gave, if it gave any.
func (c *Client) usable(vector []float32) bool {
	dimensions := int(c.endpoint.dimensions.Load())
	return len(vector) > 0 && (dimensions == 0 || len(vector) == dimensions)
}

func (c *Client) fetchInto(ctx context.Context, known map[string][]float32, texts []string) error {
	for len(texts) > 0 {
		batch := firstBatch(texts)
		vectors, err := c.fetch(ctx, batch)
		if err != nil {
			return err
		}
		for i, text := range batch {
			known[text] = vectors[i]
		}
		c.cache.save(ctx, batch, known)
		texts = texts[len(batch):]
	}
	return nil
}

func firstBatch(texts []string) []string {
	size := 0
	for i, text := range texts {
		if size += len(text); i == maxBatchTexts || size > maxBatchBytes {
			return texts[:i]
		}
	}
	return texts
}

func (c *Client) fetch(ctx context.Context, texts []string) ([][]float32, error) {
	return fitted(ctx, texts, c.endpoint.postPatiently)
}

// fitted halves a batch, or a lone text, for as long as post refuses it as too large.
func fitted(ctx context.Context, texts []string, post func(context.Context, []string) ([][]float32, error)) ([][]float32, error) {
	vectors, err := post(ctx, texts)
	switch {
	case !refusalOf(err).tooLarge():
		return vectors, err
	case len(texts) > 1:
		half := len(texts) / 2
		if vectors, err = fitted(ctx, texts[:half], post); err != nil {
			return nil, err
		}
		rest, err := fitted(ctx, texts[half:], post)
		return append(vectors, rest...), err
	case len(texts[0]) > minTextBytes:
		return fitted(ctx, []string{input(texts[0], len(texts[0])/2)}, post)
	}
	return nil, err
}

// input returns the start of a text as providers take it: valid UTF-8, and not empty.
func input(text string, limit int) string {
	return cmp.Or(strings.ToValidUTF8(text[:min(len(text), limit)], ""), " ")
}
