package builtin

import (
	"context"
	"time"

	"contextweaver/internal/base/identity"
)

type providerReply struct {
	Configured bool      `json:"configured"`
	Provider   string    `json:"provider,omitempty"`
	Model      string    `json:"model,omitempty"`
	Providers  []string  `json:"providers,omitempty"`
	Dimensions int       `json:"dimensions,omitempty"`
	LatencyMS  *int64    `json:"latency_ms,omitempty"`
	Embedding  []float32 `json:"embedding,omitempty"`
	Note       string    `json:"note,omitempty"`
}

func (s *Services) describeProvider(ctx context.Context, who *identity.Principal) providerReply {
	provider := s.Meanings.For(ctx, who.Tenant)
	if provider == nil {
		return providerReply{Note: "No embedding provider is configured, so recall ranks by words."}
	}
	return providerReply{
		Configured: true,
		Provider:   provider.Name,
		Model:      s.Hide(provider.Model()),
		Providers:  s.Meanings.Names(),
	}
}

func (s *Services) providerStatus(ctx context.Context, who *identity.Principal, _ orgScope) (any, error) {
	return s.describeProvider(ctx, who), nil
}

func (s *Services) testEmbeddings(ctx context.Context, who *identity.Principal, _ orgScope) (any, error) {
	reply, started := s.describeProvider(ctx, who), time.Now()
	if !reply.Configured {
		return reply, nil
	}
	// A new text each time, or the cache would answer for a provider that is down.
	vector, err := embedOne(ctx, s.Meanings.For(ctx, who.Tenant), "a test at "+started.Format(time.RFC3339Nano))
	reply.Dimensions, reply.LatencyMS = len(vector), new(time.Since(started).Milliseconds())
	return reply, err
}

type generateEmbeddingArgs struct {
	Text string `json:"text" min:"1" max:"8000"`
	orgScope
}

func (s *Services) generateEmbedding(ctx context.Context, who *identity.Principal, a generateEmbeddingArgs) (any, error) {
	reply := s.describeProvider(ctx, who)
	vector, err := embedOne(ctx, s.Meanings.For(ctx, who.Tenant), s.Hide(a.Text))
	reply.Dimensions, reply.Embedding = len(vector), vector
	return reply, err
}

type configureEmbeddingsArgs struct {
	Provider string `json:"provider" max:"200" help:"A name from embedding_provider_status"`
	orgScope
}

func (s *Services) configureEmbeddings(
	ctx context.Context, who *identity.Principal, a configureEmbeddingsArgs,
) (any, error) {
	err := s.Meanings.Choose(ctx, who.Tenant, a.Provider)
	return s.describeProvider(ctx, who), err
}
