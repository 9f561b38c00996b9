package embedding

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
	"sync/atomic"
	"time"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/wait"
)

const (
	maxResponseBytes = 16 << 20 // a batch of 8,192 dimensions, indented, is about half
	maxMessageBytes  = 300
	maxAttempts      = 4
	maxRetryWait     = time.Minute
	requestTimeout   = 2 * time.Minute // a local server may first load its model
)

var errDimensions = errors.New("the embeddings endpoint gave vectors of different dimensions; check that it serves one model")

// endpoint speaks OpenAI's embeddings protocol.
type endpoint struct {
	url, model, key string
	id              string
	secrets         *secret.Secrets
	http            *http.Client
	backoff         time.Duration // before the first retry
	dimensions      atomic.Int64  // of the last good answer
}

func newEndpoint(opts Options) *endpoint {
	u, err := url.Parse(opts.URL)
	if err != nil {
		u = &url.URL{} // each request then fails, without quoting what may hold a password
	}
	if u.Path = strings.TrimRight(u.Path, "/"); u.Path == "" {
		u.Path = "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/embeddings") + "/embeddings"
	path := sha256.Sum256([]byte(u.Path)) // some proxies take a token there
	password, _ := u.User.Password()
	return &endpoint{
		url: u.String(), model: opts.Model, key: opts.APIKey,
		id:      fmt.Sprintf("%s@%s/%x", opts.Model, u.Host, path[:4]),
		secrets: secret.New([]string{opts.APIKey, password, u.RawQuery}),
		backoff: 500 * time.Millisecond,
		http: &http.Client{
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// postPatiently retries while the endpoint is busy, unless it asks for longer than we have.
func (e *endpoint) postPatiently(ctx context.Context, texts []string) ([][]float32, error) {
	for attempt := 1; ; attempt++ {
		vectors, err := e.post(ctx, texts)
		r := refusalOf(err)
		pause := max(r.retryAfter, e.backoff<<(attempt-1))
		deadline, limited := ctx.Deadline()
		if !r.temporary() || attempt == maxAttempts || pause > maxRetryWait || limited && time.Until(deadline) < pause {
			return vectors, err
		}
		if !wait.For(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (e *endpoint) post(ctx context.Context, texts []string) ([][]float32, error) {
	response, err := e.send(ctx, texts)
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
			message:    safetext.Clip(e.secrets.Hide(string(body)), maxMessageBytes),
			retryAfter: retryAfter(response.Header.Get("Retry-After")),
		}
	}
	vectors, err := parseVectors(body, len(texts))
	if err == nil {
		e.dimensions.Store(int64(len(vectors[0])))
	}
	return vectors, err
}

func (e *endpoint) send(ctx context.Context, texts []string) (*http.Response, error) {
	body, err := json.Marshal(struct {
		Model  string   `json:"model,omitempty"`
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}{e.model, texts, "float"})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	return e.http.Do(request)
}

// parseVectors returns the count unit vectors of an answer, in the order of the inputs.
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
		switch {
		case i < 0 || i >= count || vectors[i] != nil:
			return nil, fmt.Errorf("the embeddings endpoint gave the index %d twice or out of range", i)
		case len(item.Embedding) != len(answer.Data[0].Embedding):
			return nil, errDimensions
		case !normalize(item.Embedding):
			return nil, errors.New("the embeddings endpoint gave an empty or zero vector; check that embeddings.model is an embedding model")
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
