// Package toolusage remembers which browse queries led to which tools, so that tool search
// learns its users' own words.
//
// Start with [New]. The gateway reports to [Lessons.Browsed] and [Lessons.Called], which never
// wait for the store, and searches with [Lessons.Router]. [Lessons.Run] saves what was learned.
package toolusage

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/store"
	"contextweaver/router"
)

const (
	maxQueryBytes = 300
	maxQueries    = 10   // for one tool; the oldest goes first
	maxTools      = 2000 // for one tenant; the longest unused goes first
	// A browse can be credited with a call for followWithin, while it is among its caller's last maxBrowses.
	followWithin = 5 * time.Minute
	maxBrowses   = 4
	// reloadEvery is how soon one gateway sees what another has learned.
	reloadEvery  = time.Minute
	storeTimeout = 500 * time.Millisecond
)

// Lessons are the queries of every tenant. They are safe for concurrent use.
type Lessons struct {
	kv      store.KV
	table   *store.Table[lesson]
	log     *slog.Logger
	unsaved chan pairing // for Run to save

	mu      sync.Mutex
	tenants map[string]*tenant
}

// A lesson is the queries that led to one tool, oldest first.
type lesson struct {
	Queries []string  `json:"queries"`
	Used    time.Time `json:"used"`
}

// A pairing is a query that led to a tool.
type pairing struct{ tenant, toolID, query string }

// A tenant is what this process knows of one tenant's lessons.
type tenant struct {
	// routerMu is held while lessons are loaded and indexed, so that concurrent browses do that
	// once. Only Router takes it, and before mu.
	routerMu     sync.Mutex
	loaded       time.Time
	base, taught *router.Router // taught is base with the lessons

	// mu is taken by every successful call, so it is never held over I/O or indexing.
	mu      sync.Mutex
	browses map[string][]*browse // by who made them, oldest first
	lessons map[string]lesson    // by tool id
	changed bool                 // the lessons differ from those in taught
}

type browse struct {
	query    string
	shown    []string
	at       time.Time
	credited []string // the tools that it has been learned for
}

// New returns the lessons in kv. [Lessons.Run] saves new ones.
func New(kv store.KV, log *slog.Logger) *Lessons {
	return &Lessons{
		kv:      kv,
		table:   store.NewTable(kv, store.TableOptions[lesson]{Name: "lessons", Format: 1}),
		log:     log,
		unsaved: make(chan pairing, 256),
		tenants: map[string]*tenant{},
	}
}

func (l *Lessons) tenant(name string) *tenant {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tenants[name] == nil {
		l.tenants[name] = &tenant{browses: map[string][]*browse{}, lessons: map[string]lesson{}}
	}
	return l.tenants[name]
}

// Router returns base with a tenant's lessons. If the store is down, it uses those already in memory.
func (l *Lessons) Router(ctx context.Context, tenantName string, base *router.Router) *router.Router {
	t := l.tenant(tenantName)
	t.routerMu.Lock()
	defer t.routerMu.Unlock()
	if time.Since(t.loaded) > reloadEvery {
		t.loaded = time.Now()
		t.forgetOldBrowses()
		l.load(ctx, tenantName, t)
	}
	if queries, outdated := t.queriesToIndex(base); outdated {
		t.base = base
		t.taught = base.Learn(queries)
	}
	return t.taught
}

// queriesToIndex returns each tool's queries if taught must be built again. The caller holds routerMu.
func (t *tenant) queriesToIndex(base *router.Router) (queries map[string][]string, outdated bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.changed && t.base == base {
		return nil, false
	}
	t.changed = false
	queries = make(map[string][]string, len(t.lessons))
	for toolID, lesson := range t.lessons {
		queries[toolID] = lesson.Queries
	}
	return queries, true
}

// forgetOldBrowses drops the callers whose last browse is too old to be credited with a call.
func (t *tenant) forgetOldBrowses() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.browses, func(_ string, browses []*browse) bool {
		return time.Since(browses[len(browses)-1].at) > followWithin
	})
}

// Browsed notes that someone was shown those tools for a query.
func (l *Lessons) Browsed(tenantName, who, query string, shown []string) {
	t := l.tenant(tenantName)
	t.mu.Lock()
	defer t.mu.Unlock()
	latest := &browse{query: safetext.Clip(query, maxQueryBytes), shown: shown, at: time.Now()}
	t.browses[who] = appendBounded(t.browses[who], latest, maxBrowses)
}

// Called notes that someone ran a tool with success, and learns from the browses that led there.
func (l *Lessons) Called(tenantName, who, toolID string) {
	t := l.tenant(tenantName)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, query := range leadingTo(toolID, t.browses[who]) {
		t.lessons[toolID] = t.lessons[toolID].with(query)
		t.changed = true
		select {
		case l.unsaved <- pairing{tenantName, toolID, query}:
		default: // the store is behind, and a lesson is not worth a wait
		}
	}
}

// leadingTo returns the queries of the browses that get the credit for a call, and marks them so
// that each is credited with a tool only once. They are the browses that showed the tool, and those
// that missed it: one that showed nothing, or the last one if none showed the tool. A miss is
// credited only with the first call after it.
func leadingTo(toolID string, browses []*browse) (queries []string) {
	anyShowed := slices.ContainsFunc(browses, func(b *browse) bool { return slices.Contains(b.shown, toolID) })
	for i, b := range browses {
		if time.Since(b.at) >= followWithin || slices.Contains(b.credited, toolID) {
			continue
		}
		showed := slices.Contains(b.shown, toolID)
		lastResort := !anyShowed && i == len(browses)-1
		missed := b.credited == nil && (len(b.shown) == 0 || lastResort)
		if showed || missed {
			b.credited = append(b.credited, toolID)
			queries = append(queries, b.query)
		}
	}
	return queries
}

// with returns a copy of the lesson with query as its newest.
func (le lesson) with(query string) lesson {
	others := slices.DeleteFunc(slices.Clone(le.Queries), func(known string) bool { return known == query })
	return lesson{Queries: appendBounded(others, query, maxQueries), Used: time.Now()}
}

// appendBounded appends an item, and drops the oldest ones beyond limit.
func appendBounded[T any](items []T, item T, limit int) []T {
	items = append(items, item)
	return items[max(0, len(items)-limit):]
}
