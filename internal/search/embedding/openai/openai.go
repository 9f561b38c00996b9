// Package openai is an embedding model behind any endpoint that speaks OpenAI's protocol.
//
// Start with [New]. A [Model] retries while the endpoint is busy, and splits what it
// refuses as too large. Package embedding adds batching and a cache.
package openai

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/wait"
)

const (
	maxResponseBytes = 16 << 20 // a batch of 8,192 dimensions, indented, is about half
	maxMessageBytes  = 300
	minTextBytes     = 128 // a text that is refused at this size is not refused for its size
	maxAttempts      = 4
	maxRetryWait     = time.Minute
	requestTimeout   = 2 * time.Minute // a local server may first load its model
)

// Options configure [New].
type Options struct {
	URL    string // a base such as https://api.openai.com/v1, or the full path
	Model  string // empty for a server that has only one
	APIKey string // empty sends none
}

// A Model is one model of one endpoint. It is safe for concurrent use.
type Model struct {
	url, name, key string
	id             string
	secrets        *secret.Secrets
	http           *http.Client
	backoff        time.Duration // before the first retry
}

// New returns a model. It sends nothing yet.
func New(opts Options) *Model {
	u, err := url.Parse(opts.URL)
	if err != nil {
		u = &url.URL{} // each request then fails, without quoting what may hold a password
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if u.Path == "" {
		u.Path = "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/embeddings") + "/embeddings"
	path := sha256.Sum256([]byte(u.Path)) // some proxies take a token there
	password, _ := u.User.Password()
	return &Model{
		url: u.String(), name: opts.Model, key: opts.APIKey,
		id:      fmt.Sprintf("%s@%s/%x", opts.Model, u.Host, path[:4]),
		secrets: secret.New([]string{opts.APIKey, password, u.RawQuery}),
		backoff: 500 * time.Millisecond,
		http: &http.Client{
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// ID identifies the model and its endpoint, without credentials.
func (m *Model) ID() string { return m.id }

// Embed returns a vector for each text. It halves a batch, or a lone text, for as long as the
// endpoint refuses it as too large.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := m.postWithRetries(ctx, texts)
	switch {
	case !refusalOf(err).tooLarge():
		return vectors, err
	case len(texts) > 1:
		return m.embedHalves(ctx, texts)
	case len(texts[0]) > minTextBytes:
		start := strings.ToValidUTF8(texts[0][:len(texts[0])/2], "")
		return m.Embed(ctx, []string{start})
	}
	return nil, err
}

func (m *Model) embedHalves(ctx context.Context, texts []string) ([][]float32, error) {
	half := len(texts) / 2
	first, err := m.Embed(ctx, texts[:half])
	if err != nil {
		return nil, err
	}
	second, err := m.Embed(ctx, texts[half:])
	if err != nil {
		return nil, err
	}
	return append(first, second...), nil
}

// postWithRetries retries while the endpoint is busy, unless it asks for longer than we have.
func (m *Model) postWithRetries(ctx context.Context, texts []string) ([][]float32, error) {
	for attempt := 1; ; attempt++ {
		vectors, err := m.post(ctx, texts)
		refused := refusalOf(err)
		pause := max(refused.retryAfter, m.backoff<<(attempt-1))
		deadline, limited := ctx.Deadline()
		tooLate := pause > maxRetryWait || (limited && time.Until(deadline) < pause)
		if !refused.temporary() || attempt == maxAttempts || tooLate {
			return vectors, err
		}
		if !wait.For(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (m *Model) post(ctx context.Context, texts []string) ([][]float32, error) {
	response, err := m.send(ctx, texts)
	if err != nil {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err // the URL may hold a credential
		}
		return nil, fmt.Errorf("cannot reach the embeddings endpoint: %w; check embeddings.url", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the embeddings endpoint's answer: %w", err)
	case len(body) > maxResponseBytes:
		return nil, fmt.Errorf("the embeddings endpoint's answer is over the limit of %d MiB", maxResponseBytes>>20)
	case response.StatusCode != http.StatusOK:
		return nil, refusal{
			status:     response.StatusCode,
			message:    safetext.Clip(m.secrets.Hide(string(body)), maxMessageBytes),
			retryAfter: retryAfter(response.Header.Get("Retry-After")),
		}
	}
	return parseVectors(body, len(texts))
}

func (m *Model) send(ctx context.Context, texts []string) (*http.Response, error) {
	body, err := json.Marshal(struct {
		Model  string   `json:"model,omitempty"`
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}{m.name, texts, "float"})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if m.key != "" {
		request.Header.Set("Authorization", "Bearer "+m.key)
	}
	return m.http.Do(request)
}

// parseVectors returns the count vectors of an answer, in the order of the inputs.
func parseVectors(body []byte, count int) ([][]float32, error) {
	var answer struct {
		Data []struct {
			Index     *int      `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return nil, errors.New("the embeddings endpoint's answer is not in OpenAI's format; check embeddings.url, which usually ends in /v1")
	}
	if len(answer.Data) != count {
		return nil, fmt.Errorf("the embeddings endpoint gave %d vectors for %d texts; check embeddings.url, which usually ends in /v1", len(answer.Data), count)
	}
	vectors := make([][]float32, count)
	for i, item := range answer.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= count || vectors[i] != nil {
			return nil, fmt.Errorf("the embeddings endpoint gave the index %d twice or out of range", i)
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
