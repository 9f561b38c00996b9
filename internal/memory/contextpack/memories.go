package contextpack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/memory"
	"contextweaver/internal/store"
	"contextweaver/prompt"
)

const (
	bestMemories = 40 // the notes that a pack considers, and likewise the facts
	latestNeeded = 5  // of the kind that a purpose always needs
	// Up to pinnedNotes have the first claim on half of a pack's budget.
	pinnedNotes = 10
	// weakNote is the share of the best score below which a note has no such claim.
	weakNote = 0.3
	// sideFacts are the most observed facts in a pack that is not for an answer.
	sideFacts   = 8
	pinnedFacts = 3 // see needsPin
)

// memories adds the notes that match the topic, the latest of the kind that the
// purpose always needs, and then a few observed facts.
func (g *collector) memories(ctx context.Context) {
	needed := map[string]string{
		Planning:         memory.Workflow,
		ApprovalReview:   memory.Policy,
		RuntimeExecution: memory.Command,
		Verification:     memory.Decision,
	}[g.Purpose]
	latest := g.findMemories(ctx, memory.Query{Kind: needed, Limit: latestNeeded})
	for _, m := range latest {
		g.addMemory(m, prompt.Item{Kind: prompt.Memory, Pinned: true})
	}
	notes := slices.DeleteFunc(g.findNotes(ctx, g.Topic), func(m memory.Match) bool {
		return slices.ContainsFunc(latest, func(other memory.Match) bool { return other.ID == m.ID })
	})
	if allFit := g.addNotes(notes, prompt.Memory); !allFit {
		return
	}
	for i, m := range g.findFacts(ctx, sideFacts) {
		g.addMemory(m, prompt.Item{Kind: prompt.Memory, Pinned: needsPin(m, i)})
	}
}

// needsPin reports whether the fact of that rank is among the best, and has none of
// the words by which package prompt would know that it is relevant.
func needsPin(fact memory.Match, rank int) bool { return fact.MatchedBy != "" && rank < pinnedFacts }

// addNotes adds notes, which come best first, and pins the best. It reports whether those all fitted.
func (g *collector) addNotes(notes []memory.Match, kind prompt.Kind) (allFit bool) {
	room := (g.MaxTokens - headerTokens) / 2
	allFit = true
	for i, m := range notes {
		item := prompt.Item{Kind: kind}
		if i < pinnedNotes && m.Score >= weakNote*notes[0].Score {
			cost := tokens.Count(describeMemory(m))
			item.Pinned = cost <= room || i == 0
			allFit = allFit && item.Pinned
			if item.Pinned {
				room -= cost
			}
		}
		g.addMemory(m, item)
	}
	return allFit
}

func (g *collector) findNotes(ctx context.Context, topic string) []memory.Match {
	return g.findMemories(ctx, memory.Query{Words: topic, Meaning: g.meaning, Deliberate: true, Limit: bestMemories})
}

func (g *collector) findFacts(ctx context.Context, limit int) []memory.Match {
	return g.findMemories(ctx, memory.Query{Words: g.Topic, Meaning: g.meaning, Trust: memory.Observed, Limit: limit})
}

// findMemories returns active ones, the best first.
func (g *collector) findMemories(ctx context.Context, query memory.Query) []memory.Match {
	query.Statuses = []string{memory.Active}
	ctx, losses := store.WatchLosses(ctx)
	found, _, err := g.Memories.Find(ctx, g.who, query)
	g.noteFailure("memory", err)
	g.noteLosses("memory", losses)
	return found
}

func (g *collector) addMemory(m memory.Match, item prompt.Item) {
	item.Text = describeMemory(m)
	g.origins[len(g.items)] = origin{toolID: m.Source.ToolID, seen: m.Seen, memoryID: m.ID}
	g.items = append(g.items, item)
}

func describeMemory(m memory.Match) string {
	label := m.Kind + ", " + m.Trust
	if m.MatchedBy != "" {
		label += ", matched by " + m.MatchedBy
	}
	return strings.TrimSpace(fmt.Sprintf("(%s) %s %s", label, m.Text, m.Artifact))
}
