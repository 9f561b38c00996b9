package embedding

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/search/embedding/openai"
	"contextweaver/internal/store"
)

const (
	// choiceTTL is how soon one gateway follows a choice made on another.
	choiceTTL     = 10 * time.Second
	choiceTimeout = 500 * time.Millisecond
	// maxVectors bounds those kept in memory for one provider. The store has the rest.
	maxVectors = 4000
)

// Providers are the endpoints of a config. They are safe for concurrent use.
type Providers struct {
	all     []*Provider // the default first
	choices *store.Table[choice]
	known   sync.Map // each tenant's choice, as last read
}

// A Provider is one model. Its vectors are kept apart from every other's.
type Provider struct {
	Name string
	*Client
	// Tools compares queries with a catalog's tools.
	Tools *Index
	// These are nil unless the model runs in this process.
	passages *Passages
	reader   WordModel // of results

	mu      sync.Mutex
	vectors map[string][]float32
}

// An Endpoint says where a model is: in this process, or behind an OpenAI-compatible API.
type Endpoint struct {
	Name   string // "default", or its key under alternatives
	Local  string // the name or folder of a model to run here; the rest is then unused
	URL    string // a base such as https://api.openai.com/v1, or the full path
	Model  string // empty for a server that has only one
	APIKey string // empty sends none
}

// NewModel returns the endpoint's model. It reads and sends nothing yet.
func (e Endpoint) NewModel() Model {
	if e.Local != "" {
		return NewLocal(e.Local)
	}
	return openai.New(openai.Options{URL: e.URL, Model: e.Model, APIKey: e.APIKey})
}

type choice struct {
	Provider string `json:"provider"`
	read     time.Time
}

// NewProviders returns the providers, which must be closed.
func NewProviders(configured []Endpoint, kv store.KV, log *slog.Logger) *Providers {
	p := &Providers{choices: store.NewTable(kv, store.TableOptions[choice]{Name: "embedding_choices", Format: 1})}
	for _, c := range configured {
		client := NewClient(c.NewModel(), kv, log)
		provider := &Provider{Name: c.Name, Client: client, Tools: newIndex(client)}
		if model := client.WordModel(); model != nil {
			provider.passages = NewPassages(client)
			provider.reader = Logged(model, client.logger)
		}
		p.all = append(p.all, provider)
	}
	return p
}

// Close ends their background work.
func (p *Providers) Close() {
	for _, provider := range p.all {
		provider.Tools.Close()
		provider.passages.Close()
	}
}

// Names returns the providers' names, the default first.
func (p *Providers) Names() []string {
	names := []string{}
	for _, provider := range p.all {
		names = append(names, provider.Name)
	}
	return names
}

// For returns the provider of a tenant, or nil if the config has none.
func (p *Providers) For(ctx context.Context, tenant string) *Provider {
	switch len(p.all) {
	case 0:
		return nil
	case 1:
		return p.all[0]
	}
	last, _ := p.known.Load(tenant)
	chosen, _ := last.(choice)
	if time.Since(chosen.read) > choiceTTL {
		ctx, cancel := context.WithTimeout(ctx, choiceTimeout)
		defer cancel()
		if row, err := p.choices.Get(ctx, tenant, "provider"); err == nil || errors.Is(err, store.ErrNotFound) {
			chosen = row.Value
		}
		chosen.read = time.Now()
		p.known.Store(tenant, chosen)
	}
	return p.all[max(0, slices.Index(p.Names(), chosen.Provider))]
}

// WordModel returns the model that reads a tenant's results, or nil if its provider is not such a one.
func (p *Providers) WordModel(ctx context.Context, tenant string) WordModel {
	if provider := p.For(ctx, tenant); provider != nil {
		return provider.reader
	}
	return nil
}

// Choose makes a tenant use one of the config's providers.
func (p *Providers) Choose(ctx context.Context, tenant, name string) error {
	if !slices.Contains(p.Names(), name) {
		return fault.New(fault.NotFound, "the config has no embedding provider %q. It has: %q.", name, p.Names())
	}
	defer p.known.Delete(tenant)
	return p.choices.Update(ctx, tenant, "provider", func(c *choice, _ bool) error {
		c.Provider = name
		return nil
	})
}

// Similarity returns the cosine of a unit vector to each text. It is NaN where their dimensions differ.
func (p *Provider) Similarity(ctx context.Context, vector []float32, texts []string) ([]float64, error) {
	p.mu.Lock()
	vectors := make(map[string][]float32, len(texts))
	var missing []string
	for _, text := range texts {
		// One of another size may be from a model that the endpoint has since replaced.
		vectors[text] = p.vectors[text]
		if len(vectors[text]) != len(vector) {
			missing = append(missing, text)
		}
	}
	p.mu.Unlock()
	fresh, err := p.Embed(ctx, missing)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.vectors == nil || len(p.vectors) > maxVectors {
		p.vectors = maps.Clone(vectors)
	}
	for i, text := range missing {
		vectors[text], p.vectors[text] = fresh[i], fresh[i]
	}
	cosines := make([]float64, len(texts))
	for i, text := range texts {
		cosines[i] = float64(Dot(vector, vectors[text]))
	}
	return cosines, nil
}
