package pack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/event"
	"contextweaver/internal/identity"
	"contextweaver/internal/memory"
	"contextweaver/internal/policy"
	"contextweaver/internal/search"
	"contextweaver/prompt"
)

// How far a pack looks.
const (
	recentCalls     = 200
	recentSummaries = 100
	recentDecisions = 100
	decisionsFor    = 7 * 24 * time.Hour
	bestMemories    = 40
	// Up to fewPolicies are all shown; of more, those that bear on the topic.
	fewPolicies = 12
)

// A gathering is the candidates for one pack.
type gathering struct {
	*Builder
	Request
	who *identity.Principal

	items    []prompt.Item
	memoryOf map[int]string // the memory behind an item, by the item's index
	unread   []string
}

// events returns those that match in the pack's workspace or episode, oldest first.
// Unlike the audit trail, a pack holds nothing of a tool that its reader may not call.
func (g *gathering) events(ctx context.Context, query event.Query) []event.Event {
	if query.Episode = g.Episode; g.Episode == "" {
		query.Workspace = g.who.Workspace
	}
	events, _, err := g.Events.Find(ctx, g.who, query)
	g.read("events", err)
	slices.Reverse(events)
	return slices.DeleteFunc(events, func(e event.Event) bool { return !g.who.MaySee(e.Source) })
}

// decisions adds the recent ones, and returns the strictest of those that bear on the topic.
func (g *gathering) decisions(ctx context.Context) (strictest string) {
	strictness := []string{event.Pass, event.Review, event.Block}
	topic, worst := search.Terms(g.Topic), 0
	for _, e := range g.events(ctx, event.Query{Governed: true, Since: time.Now().Add(-decisionsFor), Limit: recentDecisions}) {
		about := search.Terms(strings.Join([]string{e.ToolID, e.Args, e.Intent, e.Policy, e.Reason}, " "))
		if len(topic) > 0 && !slices.ContainsFunc(about, func(term string) bool { return slices.Contains(topic, term) }) {
			continue
		}
		worst = max(worst, slices.Index(strictness, e.Decision))
		if g.Purpose != Answer {
			g.items = append(g.items, prompt.Item{Kind: prompt.Decision, Text: describeDecision(e), Pinned: true})
		}
	}
	return strictness[worst]
}

func describeDecision(e event.Event) string {
	text := fmt.Sprintf("%s %s: %s %s by %s", e.Time.UTC().Format("2006-01-02 15:04"), e.Decision, e.ToolID, e.Args, e.Principal)
	if e.Policy != "" {
		text += fmt.Sprintf("; policy %q v%d", e.Policy, e.PolicyVersion)
	}
	return strings.TrimSuffix(text+"; "+e.Reason, "; ")
}

func (g *gathering) policies(ctx context.Context) {
	policies := slices.DeleteFunc(g.Policies(ctx, g.who.Tenant), func(p policy.Policy) bool { return !p.Enabled })
	for _, p := range policies {
		text := fmt.Sprintf("%s (v%d, %s risk): %s %s", p.Name, p.Version, p.Risk, p.Decision, strings.Join(p.Tools, ", "))
		if p.When != "" {
			text += " when " + p.When
		}
		g.items = append(g.items, prompt.Item{Kind: prompt.Policy, Text: strings.TrimSpace(text + ". " + p.Reason), Pinned: len(policies) <= fewPolicies})
	}
}

// memories adds those that match the topic, and the latest of the kind that the purpose always needs.
func (g *gathering) memories(ctx context.Context) {
	const latest = 5
	needed := map[string]string{Planning: "workflow", ApprovalReview: "policy", RuntimeExecution: "command", Verification: "decision"}[g.Purpose]
	for _, m := range g.findMemories(ctx, memory.Query{Kind: needed, Limit: latest}) {
		g.addMemory(m, prompt.Item{Kind: prompt.Memory, Pinned: true})
	}
	for _, m := range g.findMemories(ctx, memory.Query{Words: g.Topic, Limit: bestMemories}) {
		g.addMemory(m, prompt.Item{Kind: prompt.Memory})
	}
}

// findMemories returns active ones, the best last.
func (g *gathering) findMemories(ctx context.Context, query memory.Query) []memory.Match {
	query.Statuses = []string{"active"}
	found, _, err := g.Memories.Find(ctx, g.who, query)
	g.read("memory", err)
	slices.Reverse(found)
	return found
}

func (g *gathering) addMemory(m memory.Match, item prompt.Item) {
	item.Text = strings.TrimSpace(fmt.Sprintf("(%s, %s) %s %s", m.Kind, m.Trust, m.Text, m.Artifact))
	g.memoryOf[len(g.items)] = m.ID
	g.items = append(g.items, item)
}

// history adds the recent calls, and older ones whose facts match the topic, then the topic as the user's turn.
func (g *gathering) history(ctx context.Context) {
	const mostRecalled = 10
	ran := []string{event.ToolCall, event.PolicyEvaluation}
	calls := append(g.events(ctx, event.Query{Types: ran, Limit: recentCalls}), g.events(ctx, event.Query{Summarized: true, Limit: recentSummaries})...)
	observed := map[string]string{} // the id of each fact's memory
	recalled := 0
	for _, m := range slices.Backward(g.findMemories(ctx, memory.Query{Words: g.Topic, Limit: bestMemories})) {
		if m.EventID == "" {
			g.addMemory(m, prompt.Item{Kind: prompt.Fact})
			continue
		}
		observed[m.Text] = m.ID
		if g.Episode == "" && recalled < mostRecalled && !slices.ContainsFunc(calls, func(e event.Event) bool { return e.ID == m.EventID }) {
			if e, err := g.Events.Get(ctx, g.who, m.EventID); err == nil { // it may have expired
				calls, recalled = append(calls, e), recalled+1
			}
		}
	}
	for _, e := range inOrder(calls) {
		for _, item := range callItems(e) {
			if item.Kind == prompt.Fact {
				g.memoryOf[len(g.items)] = observed[item.Text]
			}
			g.items = append(g.items, item)
		}
	}
	g.items = append(g.items, prompt.Item{Kind: prompt.User, Text: g.Topic})
}

// callItems returns a call, its result and that result's facts as items of a
// prompt, or nothing for the gateway's own tools and for calls that did not run.
func callItems(e event.Event) []prompt.Item {
	if e.Builtin() || e.Status == event.Refused {
		return nil
	}
	items := []prompt.Item{
		{Kind: prompt.ToolCall, ID: e.ID, Text: strings.TrimSpace(e.ToolID + " " + e.Args + " " + e.Intent)},
		{Kind: prompt.ToolResult, ID: e.ID + "/result", Parent: e.ID, Text: cmp.Or(e.Overview, e.Sent, e.Status), Handle: e.Handle},
	}
	for _, fact := range e.Facts {
		items = append(items, prompt.Item{Kind: prompt.Fact, Parent: e.ID + "/result", Text: fact, Handle: e.Handle})
	}
	return items
}
