package contextpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/lexical"
	"contextweaver/internal/store"
	"contextweaver/prompt"
)

// How far a pack looks.
const (
	recentCalls     = 200
	recentSummaries = 100
	recentDecisions = 100
	decisionsFor    = 7 * 24 * time.Hour
	recalledCalls   = 10 // older calls, found by their facts
	// Up to fewPolicies are all shown; of more, those that bear on the topic.
	fewPolicies = 12
)

// A collector is the candidates for one pack.
type collector struct {
	*Builder
	Request
	who     *identity.Principal
	meaning *embedding.Probe // of the topic or task; nil without a model

	items   []prompt.Item
	origins map[int]origin // by an item's index
	unread  []string       // the sources that could not be read, or not whole
}

// An origin is what a fact or a memory was drawn from.
type origin struct {
	toolID   string
	seen     label.Set
	memoryID string
	call     *audit.Event
}

func (b *Builder) newCollector(ctx context.Context, who *identity.Principal, req Request) *collector {
	meaning := b.Meanings.Passages(ctx, who.Tenant).Probe(cmp.Or(req.Topic, req.Task))
	return &collector{Builder: b, Request: req, who: who, meaning: meaning, origins: map[int]origin{}}
}

// noteFailure lists a source as unread if err is not nil.
func (g *collector) noteFailure(source string, err error) {
	if err != nil {
		g.noteUnread(source)
	}
}

// noteLosses lists a source as unread if a query of it passed over lost rows.
func (g *collector) noteLosses(source string, losses *store.Losses) {
	if losses.Count() > 0 {
		g.noteUnread(source)
	}
}

func (g *collector) noteUnread(source string) {
	if !slices.Contains(g.unread, source) {
		g.unread = append(g.unread, source)
	}
}

// events returns those that match in the pack's workspace or episode, oldest first.
// Unlike the audit trail, a pack holds nothing of a tool that its reader may not call.
func (g *collector) events(ctx context.Context, query audit.Query) []audit.Event {
	query.Episode = g.Episode
	if g.Episode == "" {
		query.Workspace = g.who.Workspace
	}
	ctx, losses := store.WatchLosses(ctx)
	events, _, err := g.Events.Find(ctx, g.who, query)
	g.noteFailure("events", err)
	g.noteLosses("events", losses)
	slices.Reverse(events)
	events = slices.DeleteFunc(events, func(e audit.Event) bool { return !g.who.MaySee(e.Source) })
	for _, e := range events { // Most of them end up in the pack, in one form or another.
		label.Note(ctx, e.ToolID, e.Seen)
	}
	return events
}

// decisions adds the recent ones, and returns the strictest of those that bear on the topic.
func (g *collector) decisions(ctx context.Context) (strictest string) {
	recent := func(decisions ...string) []audit.Event {
		return g.events(ctx, audit.Query{
			Governed:  true,
			Decisions: decisions,
			Since:     time.Now().Add(-decisionsFor),
			Limit:     recentDecisions,
		})
	}
	strictness := policy.Decisions()
	topic := lexical.Terms(g.Topic)
	worst := 0
	// Holds and blocks are read separately, so that many passes cannot push them past the limit.
	for _, e := range mergeEvents(recent(), recent(audit.Review), recent(audit.Block)) {
		if e.Type == audit.MemoryReviewed { // It allows and forbids no call.
			continue
		}
		about := lexical.Terms(strings.Join([]string{e.ToolID, e.Args, e.Intent, e.Policy, e.Reason}, " "))
		if len(topic) > 0 && !slices.ContainsFunc(about, func(term string) bool { return slices.Contains(topic, term) }) {
			continue
		}
		worst = max(worst, slices.Index(strictness, e.Decision))
		if g.Purpose != Answer {
			routine := e.Decision == audit.Pass && e.ApprovalID == ""
			g.items = append(g.items, prompt.Item{Kind: prompt.Decision, Text: describeDecision(e), Pinned: !routine})
		}
	}
	return strictness[worst]
}

func describeDecision(e audit.Event) string {
	call := strings.TrimSpace(e.ToolID + " " + e.Args) // A person's decision has no arguments.
	text := fmt.Sprintf("%s %s: %s by %s", e.Time.UTC().Format("2006-01-02 15:04"), e.Decision, call, e.Principal)
	if e.Policy != "" {
		text += fmt.Sprintf("; policy %q v%d", e.Policy, e.PolicyVersion)
	}
	return strings.TrimSuffix(text+"; "+e.Reason, "; ")
}

func (g *collector) policies(ctx context.Context) {
	policies := slices.DeleteFunc(g.Policies(ctx, g.who.Tenant), func(p policy.Policy) bool { return !p.Enabled })
	for _, p := range policies {
		text := fmt.Sprintf(
			"%s (v%d, %s risk): %s %s", p.Name, p.Version, p.Risk, p.Decision, strings.Join(p.Tools, ", "))
		if p.When != "" {
			text += " when " + p.When
		}
		g.items = append(g.items, prompt.Item{
			Kind:   prompt.Policy,
			Text:   strings.TrimSpace(text + ". " + p.Reason),
			Pinned: len(policies) <= fewPolicies,
		})
	}
}

// history adds the notes on the topic, the recent calls, and older ones whose facts
// match it, then the topic as the user's turn.
func (g *collector) history(ctx context.Context) {
	ran := []string{audit.ToolCall, audit.PolicyEvaluation}
	calls := mergeEvents(
		g.events(ctx, audit.Query{Types: ran, Limit: recentCalls}),
		g.events(ctx, audit.Query{Summarized: true, Limit: recentSummaries}),
	)
	maxCalls := len(calls) + recalledCalls
	memoryIDs := map[string]string{} // by a fact's text
	g.addNotes(g.findNotes(ctx, g.Topic), prompt.Fact)
	for i, m := range g.findFacts(ctx, bestMemories) {
		if m.MatchedBy != "" {
			if needsPin(m, i) && g.Episode == "" {
				g.addMemory(m, prompt.Item{Kind: prompt.Fact, Pinned: true})
			}
			continue
		}
		memoryIDs[m.Text] = m.ID
		haveCall := slices.ContainsFunc(calls, func(e audit.Event) bool { return e.ID == m.EventID })
		if haveCall || g.Episode != "" || len(calls) >= maxCalls {
			continue
		}
		switch call, err := g.Events.Get(ctx, g.who, m.EventID); {
		case errors.Is(err, store.ErrNotFound):
			g.addMemory(m, prompt.Item{Kind: prompt.Fact})
		case err != nil:
			g.noteFailure("events", err)
		default:
			calls = append(calls, call)
		}
	}
	for _, e := range mergeEvents(calls) {
		g.addCall(&e, callItems(e), memoryIDs)
	}
	g.items = append(g.items, prompt.Item{Kind: prompt.User, Text: g.Topic})
}

// addCall adds the items of a call, and notes where its facts came from.
func (g *collector) addCall(call *audit.Event, items []prompt.Item, memoryIDs map[string]string) {
	for _, item := range items {
		if item.Kind == prompt.Fact {
			g.origins[len(g.items)] = origin{toolID: call.ToolID, seen: call.Seen, memoryID: memoryIDs[item.Text], call: call}
		}
		g.items = append(g.items, item)
	}
}

// callItems returns a call, its result and that result's facts as items of a
// prompt, or nothing for the gateway's own tools and for calls that did not run.
func callItems(e audit.Event) []prompt.Item {
	if e.Builtin() || e.Status == audit.Refused || e.Status == audit.DryRun {
		return nil
	}
	items := []prompt.Item{
		{Kind: prompt.ToolCall, ID: e.ID, Text: strings.TrimSpace(e.ToolID + " " + e.Args + " " + e.Intent)},
		{
			Kind:   prompt.ToolResult,
			ID:     e.ID + "/result",
			Parent: e.ID,
			Text:   cmp.Or(e.Overview, e.Sent, e.Status),
			Handle: e.Handle,
		},
	}
	for _, fact := range e.Facts {
		items = append(items, prompt.Item{Kind: prompt.Fact, Parent: e.ID + "/result", Text: fact, Handle: e.Handle})
	}
	return items
}
