package episode

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// A gateway is a store with a clock that can be moved, and a record of its hooks.
type gateway struct {
	*Store
	tb      testing.TB
	who     *identity.Principal
	ahead   time.Duration
	failure error
	hooks   []string
}

func open(tb testing.TB, dir string) *gateway {
	g, kv := &gateway{tb: tb, who: identity.Local("shop")}, storetest.Open(tb, dir)
	g.Store = New(kv, audit.NewLog(kv, audit.Options{}), Options{
		Now: func() time.Time { return time.Now().Add(g.ahead) },
		Learn: func(_ context.Context, _ *identity.Principal, e Episode, steps []audit.Event) error {
			g.hooks = append(g.hooks, fmt.Sprint(e.Task, " ", e.Outcome, " ", len(steps)))
			return g.failure
		},
		Forget: func(_ context.Context, _ *identity.Principal, e Episode) error {
			g.hooks = append(g.hooks, "forget "+e.Task)
			return g.failure
		},
	})
	return g
}

func (g *gateway) ok(_ any, err error) { g.tb.Helper(); storetest.Must(g.tb, err) }

func (g *gateway) create(task string, tags ...string) string {
	e, err := g.Create(g.tb.Context(), g.who, Episode{Task: task, Tags: tags})
	g.ok(e, err)
	return e.ID
}

func (g *gateway) link(from, kind, to string) error {
	_, err := g.Link(g.tb.Context(), g.who, Link{From: from, To: to, Type: kind})
	return err
}

// after moves the clock, does the upkeep, and checks the hooks called since the last time.
func (g *gateway) after(d time.Duration, want ...string) {
	g.tb.Helper()
	g.ahead += d
	storetest.Must(g.tb, g.upkeep(g.tb.Context()))
	if !slices.Equal(g.hooks, want) {
		g.tb.Errorf("hooks %q, want %q", g.hooks, want)
	}
	g.hooks = nil
}

func wantFault(t *testing.T, err error, code fault.Code, says string) {
	t.Helper()
	if err == nil || fault.From(err).Code != code || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %s with %q", err, code, says)
	}
}

func TestHooksRunUntilTheySucceed(t *testing.T) {
	g, ctx := open(t, t.TempDir()), t.Context()
	id, other := g.create("ship"), g.create("build")
	g.ok(g.Report(ctx, g.who, id, audit.Event{Intent: "looked"}))
	g.ok(nil, g.link(other, DependsOn, id))
	g.failure = errors.New("not now")
	g.ok(g.Complete(ctx, g.who, id, Success))
	g.after(0, "ship success 1")
	g.failure = nil
	g.after(lease, "ship success 1")
	_, err := g.Complete(ctx, g.who, id, Failure)
	wantFault(t, err, fault.Conflict, "outcome success")
	g.after(lease)
	g.ok(nil, g.Delete(ctx, g.who, id))
	g.after(lease, "forget ship")
	wantFault(t, g.CheckOpen(ctx, g.who, id), fault.NotFound, id)
	links, _ := store.Collect(g.links.Scan(ctx, g.who.Tenant, store.Query{}))
	if events, _, _ := g.events.Find(ctx, g.who, audit.Query{Episode: id}); len(links) != 0 || len(events) != 1 {
		t.Errorf("%d links and %d events are left", len(links), len(events))
	}
}

func TestImplicitEpisodesEnd(t *testing.T) {
	dir := t.TempDir()
	g, survivor := open(t, dir), open(t, dir)
	first := g.Implicit(g.who, "", aCall)
	g.after(20 * time.Minute)
	if g.Implicit(g.who, "find orders", aCall) != first || g.Implicit(g.who, "later", aCall) != first {
		t.Error("the episode changed while in use")
	}
	g.after(20 * time.Minute)
	stranger := &identity.Principal{Name: "bot", Tenant: g.who.Tenant}
	wantFault(t, g.CheckOpen(t.Context(), stranger, first), fault.NotFound, first)
	g.after(10*time.Minute, "find orders unknown 0")
	if g.Implicit(g.who, "abandoned", aCall) == first {
		t.Error("an ended episode is still in use")
	}
	g.after(0)
	survivor.after(g.ahead + idleLimit)
	survivor.after(lease, "abandoned unknown 0")
}

func TestTwoGateways(t *testing.T) {
	dir := t.TempDir()
	g, h := open(t, dir), open(t, dir)
	shared := g.create("shared")
	for range 20 {
		ids, errs := []string{g.create("a"), g.create("b")}, make([]error, 2)
		var wg sync.WaitGroup
		for i, each := range []*gateway{g, h} {
			wg.Go(func() {
				_, err := each.Report(t.Context(), each.who, shared, audit.Event{})
				errs[i] = errors.Join(err, each.link(ids[i], DependsOn, ids[1-i]))
			})
		}
		wg.Wait()
		wantFault(t, errors.Join(errs...), fault.Conflict, "cycle")
		if errs[0] != nil && errs[1] != nil {
			t.Error("both halves were refused")
		}
	}
	if steps, _, err := g.Steps(t.Context(), g.who, shared, 0, ""); len(steps) != 40 {
		t.Errorf("%d steps, %v", len(steps), err)
	}
}

func TestTheOrderRespectsEveryAcceptedLink(t *testing.T) {
	g, random := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	var ids []string
	for range 12 {
		ids = append(ids, g.create("task"))
	}
	refused := map[Link]bool{}
	for range 80 {
		l := Link{From: ids[random.IntN(12)], To: ids[random.IntN(12)], Type: []string{DependsOn, Follows, Blocks}[random.IntN(3)]}
		refused[l] = g.link(l.From, l.Type, l.To) != nil
	}
	ordered, err := g.Order(t.Context(), g.who, ids)
	g.ok(nil, err)
	place := func(id string) int { return slices.IndexFunc(ordered, func(e Episode) bool { return e.ID == id }) }
	for l, refused := range refused {
		if later, earlier := l.ends(); refused == (place(earlier) < place(later)) {
			t.Errorf("%v: refused is %v", l, refused)
		}
	}
}

func TestLimitsAndScope(t *testing.T) {
	g, ctx := open(t, t.TempDir()), t.Context()
	words := func(prefix string, n int) (all []string) {
		for i := range n {
			all = append(all, fmt.Sprint(prefix, i))
		}
		return all
	}
	id := g.create(strings.Join(words("old", 500), " "), words("a", maxTags)...)
	g.ok(g.Update(ctx, g.who, id, func(e *Episode) {
		e.Task, e.Tags, e.Domain, e.Type = "refund "+strings.Join(words("new", 500), " "), words(strings.Repeat("😀", 98), maxTags), "d", "t"
	}))
	_, err := g.Update(ctx, g.who, id, func(e *Episode) { e.Tags = append(e.Tags, "more") })
	wantFault(t, err, fault.ArgsInvalid, "at most 32")
	_, err = g.Create(ctx, g.who, Episode{Task: " "})
	wantFault(t, err, fault.ArgsInvalid, "empty")
	wantFault(t, g.CheckOpen(ctx, g.who, strings.Repeat("x", 5000)), fault.NotFound, "no episode")
	stranger := &identity.Principal{Tenant: "acme", Workspace: "shop"}
	wantFault(t, g.CheckOpen(ctx, stranger, id), fault.NotFound, id)
	for _, c := range []struct {
		who  *identity.Principal
		q    Query
		want int
	}{
		{g.who, Query{Words: "refunds", Outcome: Open, Domain: "D"}, 1},
		{g.who, Query{Domain: "d", Type: "other"}, 0},
		{identity.Local("other"), Query{}, 0},
		{identity.Local("other"), Query{AllWorkspaces: true}, 1},
		{stranger, Query{AllWorkspaces: true}, 0},
	} {
		if found, _, err := g.Search(ctx, c.who, c.q); len(found) != c.want || err != nil {
			t.Errorf("%+v found %d, %v", c, len(found), err)
		}
	}
}

func BenchmarkImplicit(b *testing.B) {
	s, who := New(nil, nil, Options{}), identity.Local("shop")
	for b.Loop() {
		s.Implicit(who, "db.query", aCall)
	}
}

func BenchmarkAmong100000(b *testing.B) {
	g, words := open(b, b.TempDir()), rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 5000)
	task := func() string {
		return fmt.Sprintf("fix w%d w%d w%d w%d", words.Uint64(), words.Uint64(), words.Uint64(), words.Uint64())
	}
	for range 100_000 / 20 {
		var batch store.Batch
		for range 20 {
			e := Episode{ID: newID(), Task: task(), Workspace: g.who.Workspace, Created: time.Now()}
			g.ok(nil, g.rows.Append(&batch, g.who.Tenant, e.ID, e))
		}
		g.ok(nil, g.kv.Commit(b.Context(), batch))
	}
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			_, _, err := g.Search(b.Context(), g.who, Query{Words: task()})
			storetest.Must(b, err)
		}
	})
	b.Run("create and complete", func(b *testing.B) {
		for b.Loop() {
			g.ok(g.Complete(b.Context(), g.who, g.create(task()), Success))
		}
	})
}

var aCall = identity.Source{ToolID: "db.query"}
