package embedding

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/catalog"
)

const (
	queryWait = 400 * time.Millisecond
	// localQueryWait leaves time to load a model that runs here, and is otherwise quick.
	localQueryWait = 3 * time.Second
	fillWait       = 20 * time.Millisecond
	maxViews       = 4 // callers that see different catalogs may take turns
)

// An Index compares queries with tools, which it embeds in the background. It is safe for
// concurrent use.
type Index struct {
	client       *Client
	queryTimeout time.Duration // for a query's vector
	queries      breaker       // for embedding queries
	tools        breaker       // for embedding tools

	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex
	views   []view        // the last used is last
	filled  chan struct{} // closed when the tools being embedded are done; nil if there are none
	probing atomic.Bool
}

// view has an entry for each tool of a catalog. Tools with the same text share one.
type view struct {
	catalog *catalog.Catalog
	entries []*entry
}

type entry struct {
	text     string
	embedded atomic.Pointer[[]float32]
}

func (e *entry) vector() []float32 {
	if v := e.embedded.Load(); v != nil {
		return *v
	}
	return nil
}

// newIndex returns an empty index, which must be closed.
func newIndex(client *Client) *Index {
	ctx, stop := context.WithCancel(context.Background())
	x := &Index{client: client, queryTimeout: queryWait, ctx: ctx, stop: stop}
	if client.WordModel() != nil {
		x.queryTimeout = localQueryWait
	}
	return x
}

// Close ends the background work and waits for it.
func (x *Index) Close() {
	x.mu.Lock()
	x.stop()
	x.mu.Unlock()
	x.work.Wait()
}

// Prepare starts to embed the tools that have no vector yet, and does not wait for that.
func (x *Index) Prepare(tools *catalog.Catalog) { x.prepare(tools) }

// Similarity returns the cosine of the query to each of tools.Tools(), or NaN for a tool that is
// not embedded yet. It returns nil for a blank query, after 400 ms without an answer, and at once
// while the endpoint is known to be down or slow. See also [Patiently].
func (x *Index) Similarity(ctx context.Context, tools *catalog.Catalog, query string) []float32 {
	entries := x.prepare(tools)
	query = strings.TrimSpace(query)
	if query == "" || x.ctx.Err() != nil {
		return nil
	}
	// A model that runs here has no time for a query while it embeds tools.
	isReady := x.await(ctx)
	if !isReady && x.client.WordModel() != nil {
		return nil
	}
	if failing, try := x.queries.state(); failing {
		if try { // no browse waits to learn whether the endpoint is back
			x.probe(query)
		}
		return nil
	}
	vector := x.embedQuery(ctx, query)
	if vector == nil {
		return nil
	}
	cosines := make([]float32, len(entries))
	for i, e := range entries {
		cosines[i] = Dot(vector, e.vector())
	}
	return cosines
}

type patienceKey struct{}

// Patiently returns a context in which [Index.Similarity] waits until every tool
// is embedded. It is for a process that ends after one query.
func Patiently(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, true)
}

// await reports whether no tools are being embedded, after a moment for those
// whose vectors only have to be read from the store.
func (x *Index) await(ctx context.Context) bool {
	x.mu.Lock()
	filled := x.filled
	x.mu.Unlock()
	if filled == nil {
		return true
	}
	if ctx.Value(patienceKey{}) == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fillWait)
		defer cancel()
	}
	select {
	case <-filled:
		return true
	case <-ctx.Done():
		return false
	}
}

// probe learns in the background whether the endpoint answers in time again. Its
// first request waits as long as it takes, since a server such as Ollama unloads an
// idle model, and stops loading it when the caller hangs up.
func (x *Index) probe(query string) {
	if x.probing.Swap(true) {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.background(func() {
		defer x.probing.Store(false)
		if _, err := x.client.fetch(x.ctx, []string{input(query, maxPassageBytes)}); err != nil {
			x.queries.record(err)
			return
		}
		x.embedQuery(x.ctx, query)
	})
}

// embedQuery skips the cache, since the store could be slower than the model.
func (x *Index) embedQuery(ctx context.Context, query string) []float32 {
	brief, cancel := context.WithTimeout(ctx, x.queryTimeout)
	defer cancel()
	vectors, err := x.client.fetch(brief, []string{input(query, maxPassageBytes)})
	if ctx.Err() == nil && x.queries.record(err) {
		x.client.logger.Warn("ranking by words alone until the embedding model answers in time", "error", err)
	}
	if err != nil {
		return nil
	}
	return vectors[0]
}

func (x *Index) prepare(tools *catalog.Catalog) []*entry {
	x.mu.Lock()
	defer x.mu.Unlock()
	v := x.takeView(tools)
	x.views = append(x.views, v)
	x.views = slices.Delete(x.views, 0, max(len(x.views)-maxViews, 0))
	if x.filled == nil && x.ctx.Err() == nil && slices.ContainsFunc(v.entries, x.needsVector) {
		if _, try := x.tools.state(); try {
			x.filled = make(chan struct{})
			x.background(x.fill)
		}
	}
	return v.entries
}

// takeView removes a catalog's view from the list, or makes one that shares the others' entries.
func (x *Index) takeView(tools *catalog.Catalog) view {
	for i, v := range x.views {
		if v.catalog == tools {
			x.views = slices.Delete(x.views, i, i+1)
			return v
		}
	}
	byText := map[string]*entry{}
	for _, v := range x.views {
		for _, e := range v.entries {
			byText[e.text] = e
		}
	}
	entries := make([]*entry, len(tools.Tools()))
	for i, tool := range tools.Tools() {
		text := ToolText(tool)
		if byText[text] == nil {
			byText[text] = &entry{text: text}
		}
		entries[i] = byText[text]
	}
	return view{tools, entries}
}

func (x *Index) needsVector(e *entry) bool { return !x.client.usable(e.vector()) }

// background runs f unless the index is closed. The caller holds mu.
func (x *Index) background(f func()) {
	if x.ctx.Err() == nil {
		x.work.Go(f)
	}
}

// fill embeds tools until none is left or the endpoint fails; then a later browse starts it again.
func (x *Index) fill() {
	tried := map[*entry]bool{}
	for pending := x.nextPending(tried, nil); len(pending) > 0; {
		err := x.embedTools(pending)
		if x.tools.record(err) && x.ctx.Err() == nil {
			x.client.logger.Warn("some tools are ranked by words alone until they can be embedded", "error", err)
		}
		pending = x.nextPending(tried, err)
	}
}

// nextPending returns the entries to embed next. If there are none, as after a failure, filling ends.
func (x *Index) nextPending(tried map[*entry]bool, failure error) (pending []*entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, v := range slices.Backward(x.views) {
		for _, e := range v.entries {
			if failure == nil && x.needsVector(e) && !tried[e] {
				tried[e] = true
				pending = append(pending, e)
			}
		}
	}
	if len(pending) == 0 {
		close(x.filled)
		x.filled = nil
	}
	return pending
}

func (x *Index) embedTools(entries []*entry) (failure error) {
	for batch := range slices.Chunk(entries, maxBatchTexts) {
		texts := make([]string, len(batch))
		for i, e := range batch {
			texts[i] = e.text
		}
		vectors, err := x.client.Embed(x.ctx, texts)
		for i := range vectors {
			batch[i].embedded.Store(&vectors[i])
		}
		if isBadInput(err) { // one text must not keep out all that follow
			failure = err
		} else if err != nil {
			return err
		}
	}
	return failure
}
