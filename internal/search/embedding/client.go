package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"contextweaver/internal/store"
)

// A batch fits the tightest providers: some local servers take 32 inputs and Mistral 16,384
// tokens, where OpenAI takes 2,048 and 300,000. A token is at least a byte.
const (
	maxBatchTexts = 32
	maxBatchBytes = 16_000
	maxTextBytes  = 8_000 // OpenAI and Mistral take 8,192 tokens
)

var errDimensions = errors.New("the embeddings endpoint gave vectors of different dimensions; check that it serves one model")

// A Client embeds text with one model, in batches and through a cache. It is safe for concurrent use.
type Client struct {
	model      Model
	dimensions atomic.Int64 // of the model's last good answer
	cache      cache
	logger     *slog.Logger
}

// NewClient returns a client for any model. A nil kv caches nothing, and a nil logger discards
// the news of outages.
func NewClient(model Model, kv store.KV, logger *slog.Logger) *Client {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	return &Client{model: model, logger: logger, cache: cache{kv: kv, model: model.ID, logger: logger, now: time.Now}}
}

// Model returns the model's ID. Vectors are comparable only if it is the same.
func (c *Client) Model() string { return c.model.ID() }

// WordModel returns the model if it has the vectors of words, and otherwise nil.
func (c *Client) WordModel() WordModel {
	model, _ := c.model.(WordModel)
	return model
}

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
		vectors[i] = known[text]
		if len(vectors[i]) != len(vectors[0]) {
			return nil, errDimensions
		}
	}
	return vectors, nil
}

// usable reports whether a vector is like those that the model last gave, if it gave any.
func (c *Client) usable(vector []float32) bool {
	dimensions := int(c.dimensions.Load())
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
		size += len(text)
		if i == maxBatchTexts || size > maxBatchBytes {
			return texts[:i]
		}
	}
	return texts
}

// fetch asks the model for one batch, checks the answer, and makes unit vectors of it.
func (c *Client) fetch(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	defer func() { // an Index calls this in the background, where a panic would end the process
		if cause := recover(); cause != nil {
			vectors, err = nil, fmt.Errorf("the embedding model failed: %v", cause)
		}
	}()
	vectors, err = c.model.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("the embedding model gave %d vectors for %d texts", len(vectors), len(texts))
	}
	for _, vector := range vectors {
		if len(vector) != len(vectors[0]) {
			return nil, errDimensions
		}
		if !normalize(vector) {
			return nil, errors.New("the embeddings endpoint gave an empty or zero vector; check that embeddings.model is an embedding model")
		}
	}
	c.dimensions.Store(int64(len(vectors[0])))
	return vectors, nil
}

// input returns the start of a text as providers take it: valid UTF-8, and not empty.
func input(text string, limit int) string {
	return cmp.Or(strings.ToValidUTF8(text[:min(len(text), limit)], ""), " ")
}
