package embedding

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
)

const (
	// maxPending bounds the passages that wait for the background. A later query brings up the others.
	maxPending = 2000
	// fillBytes are embedded at a time there, so that a query never waits long for the processor.
	fillBytes = 1000
)

// Passages has the vectors of stored texts, such as memories, for queries that cannot wait
// for many to be embedded. It is safe for concurrent use. If nil, it compares nothing.
type Passages struct {
	client *Client

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex
	vectors map[string][]float32
	pending []string // the first is next
	filling bool
}

// NewPassages returns the passages of a client's model, which must be closed.
func NewPassages(client *Client) *Passages {
	ctx, stop := context.WithCancel(context.Background())
	return &Passages{client: client, ctx: ctx, stop: stop, vectors: map[string][]float32{}}
}

// Passages returns those of a tenant's provider, or nil unless its model runs in
// this process. Memories are not sent to an endpoint that was set up for tools.
func (p *Providers) Passages(ctx context.Context, tenant string) *Passages {
	if p == nil {
		return nil
	}
	if provider := p.For(ctx, tenant); provider != nil {
		return provider.passages
	}
	return nil
}

// Close ends the background work and waits for it.
func (p *Passages) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.work.Wait()
}

// Add embeds a text that was just stored. If that fails, the next query tries again and says why.
func (p *Passages) Add(ctx context.Context, text string) {
	if p != nil {
		_, _ = p.embed(ctx, []string{passage(text)})
	}
}

// passage returns the part of a text that is embedded.
func passage(text string) string { return input(strings.TrimSpace(text), maxPassageBytes) }

func (p *Passages) embed(ctx context.Context, texts []string) (map[string][]float32, error) {
	vectors, err := p.client.Embed(ctx, texts)
	fresh := make(map[string][]float32, len(vectors))
	for i, vector := range vectors {
		fresh[texts[i]] = vector
	}
	p.keep(fresh)
	return fresh, err
}

func (p *Passages) keep(vectors map[string][]float32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.vectors)+len(vectors) > maxVectors {
		clear(p.vectors)
	}
	maps.Copy(p.vectors, vectors)
}

// lookUp returns the vectors that are in memory or in the store, and the texts that have none, in order.
func (p *Passages) lookUp(ctx context.Context, texts []string) (known map[string][]float32, missing []string) {
	known = make(map[string][]float32, len(texts))
	p.mu.Lock()
	for _, text := range texts {
		_, isRepeat := known[text]
		known[text] = p.vectors[text]
		if !isRepeat && !p.client.usable(known[text]) {
			missing = append(missing, text)
		}
	}
	p.mu.Unlock()
	stored := p.client.cache.load(ctx, missing)
	p.keep(stored)
	maps.Copy(known, stored)
	return known, slices.DeleteFunc(missing, func(text string) bool { return p.client.usable(known[text]) })
}

// embedLater has texts embedded in the background, ahead of those that already wait.
func (p *Passages) embedLater(texts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isNew := make(map[string]bool, len(texts))
	for _, text := range texts {
		isNew[text] = true
	}
	pending := slices.Concat(texts, slices.DeleteFunc(p.pending, func(text string) bool { return isNew[text] }))
	p.pending = pending[:min(len(pending), maxPending)]
	if !p.filling && len(p.pending) > 0 && p.ctx.Err() == nil {
		p.filling = true
		p.work.Go(p.fill)
	}
}

// fill embeds until nothing is pending or the model fails; then a later query starts it again.
func (p *Passages) fill() {
	for batch := p.nextPending(nil); len(batch) > 0; {
		_, err := p.embed(p.ctx, batch)
		batch = p.nextPending(err)
	}
}

func (p *Passages) nextPending(failure error) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure != nil || p.ctx.Err() != nil {
		p.pending = nil
	}
	n, _ := fitting(p.pending, fillBytes)
	batch := slices.Clone(p.pending[:n])
	p.pending = p.pending[n:]
	p.filling = n > 0
	return batch
}

// fitting returns how many of the first texts fit in limit bytes, and their size.
func fitting(texts []string, limit int) (n, size int) {
	for n < len(texts) && size+len(texts[n]) <= limit {
		size += len(texts[n])
		n++
	}
	return n, size
}
