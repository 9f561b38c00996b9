// Package toolusage remembers which queries led to which tools, so that browsing
// gets better at its users' own words.
package toolusage

import (
	"context"
	"log/slog"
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
	// A call follows a browse if it is within followWithin of one of the last maxBrowses.
	followWithin = 5 * time.Minute
	maxBrowses   = 4
	// reloadEvery is how soon one gateway sees what another has learned.
	reloadEvery  = time.Minute
	storeTimeout = 500 * time.Millisecond
)

// Lessons are the queries of every tenant. They are safe for concurrent use.
type Lessons struct {
	kv     store.KV
	table  *store.Table[lesson]
	log    *slog.Logger
	unsent chan pairing

	mu      sync.Mutex
	tenants map[string]*tenant
}

// A lesson is the queries that led to one tool, oldest first.
type lesson struct {
	Queries []string  `json:"queries"`
	Used    time.Time `json:"used"`
}

type pairing struct{ tenant, toolID, query string }

type tenant struct {
	mu      sync.Mutex
	browses map[string][]*browse // by who made them
	lessons map[string]lesson    // by tool id
	loaded  time.Time

	base, taught *router.Router // taught is base with the lessons; nil when they changed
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
		kv: kv, table: store.NewTable(kv, store.TableOptions[lesson]{Name: "lessons", Format: 1}),
		log: log, unsent: make(chan pairing, 256), tenants: map[string]*tenant{},
	}
}

func (l *Lessons) of(name string) *tenant {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tenants[name] == nil {
		l.tenants[name] = &tenant{browses: map[string][]*browse{}, lessons: map[string]lesson{}}
	}
	return l.tenants[name]
}

// Router returns base with a tenant's lessons. If the store is down, it makes do with those at hand.
func (l *Lessons) Router(ctx context.Context, tenantName string, base *router.Router) *router.Router {
	t := l.of(tenantName)
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.loaded) > reloadEvery {
		l.load(ctx, tenantName, t)
	}
	if t.taught == nil || t.base != base {
		queries := make(map[string][]string, len(t.lessons))
		for toolID, lesson := range t.lessons {
			queries[toolID] = lesson.Queries
		}
		t.base, t.taught = base, base.Learn(queries)
	}
	return t.taught
}

// Browsed notes that someone was shown those tools for a query.
func (l *Lessons) Browsed(tenantName, who, query string, shown []string) {
	t := l.of(tenantName)
	t.mu.Lock()
	defer t.mu.Unlock()
	recent := t.browses[who]
	t.browses[who] = append(recent[max(0, len(recent)+1-maxBrowses):], &browse{query: safetext.Clip(query, maxQueryBytes), shown: shown, at: time.Now()})
}

// Called notes that someone ran a tool with success, and learns from the browses that led there.
func (l *Lessons) Called(tenantName, who, toolID string) {
	t := l.of(tenantName)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, query := range leadingTo(toolID, t.browses[who]) {
		t.lessons[toolID], t.taught = t.lessons[toolID].with(query), nil
		select {
		case l.unsent <- pairing{tenantName, toolID, query}:
		default: // the store is behind, and a lesson is not worth a wait
		}
	}
}

// leadingTo returns the queries that deserve the credit for a call: those that
// showed its tool, those that showed nothing, and failing those the last one,
// unless another call has followed it. Each is credited with a tool once.
func leadingTo(toolID string, browses []*browse) (queries []string) {
	showed := slices.ContainsFunc(browses, func(b *browse) bool { return slices.Contains(b.shown, toolID) })
	for i, b := range browses {
		onCard := slices.Contains(b.shown, toolID)
		failed := b.credited == nil && (len(b.shown) == 0 || !showed && i == len(browses)-1)
		if (onCard || failed) && time.Since(b.at) < followWithin && !slices.Contains(b.credited, toolID) {
			b.credited = append(b.credited, toolID)
			queries = append(queries, b.query)
		}
	}
	return queries
}

func (le lesson) with(query string) lesson {
	others := slices.DeleteFunc(slices.Clone(le.Queries), func(known string) bool { return known == query })
	return lesson{Queries: append(others[max(0, len(others)+1-maxQueries):], query), Used: time.Now()}
}
