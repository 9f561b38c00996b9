package contextpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/prompt"
)

const (
	// EpisodeHold is how long an open episode keeps its artifacts after the call
	// that made them, or after its last checkpoint.
	EpisodeHold  = 30 * 24 * time.Hour
	handoffSteps = 300 // the latest steps that a handoff draws on
	handoffNotes = 50  // likewise, checkpoints
	pinnedSteps  = 5   // the latest notes, and failures, that are shown whatever they are about
)

// Handoff returns the pack from which another agent resumes the episode of req:
// its task, notes, what failed, what was tried, and facts with handles that open.
func (b *Builder) Handoff(ctx context.Context, who *identity.Principal, task string, req Request) string {
	req.Purpose = "handoff"
	g := b.newCollector(ctx, who, req)
	g.items = append(g.items, prompt.Item{Kind: prompt.User, Text: task})
	gate := g.decisions(ctx)
	steps := mergeEvents(
		g.events(ctx, audit.Query{Limit: handoffSteps}),
		g.events(ctx, audit.Query{Summarized: true, Limit: recentSummaries}),
		g.events(ctx, audit.Query{Types: []string{audit.Checkpoint}, Limit: handoffNotes}),
	)
	// Notes stand among the facts, which are the first section, and at their head.
	g.addLatestPinned(checkpointNotes(steps))
	if req.Task != "" {
		g.addNotes(g.findNotes(ctx, req.Task), prompt.Fact)
	}
	var failures []prompt.Item
	for _, e := range steps {
		switch {
		case e.Type == audit.Checkpoint, e.Status == audit.DryRun:
		case e.Status != audit.OK && e.Handle == "":
			why := safetext.Clip(cmp.Or(e.Sent, e.Code, "its outcome is not known"), 200)
			failures = append(failures, prompt.Item{
				Kind: prompt.Fact,
				Text: fmt.Sprintf("%s: %s %s: %s", outcomeLabel(e.Status), e.ToolID, safetext.Clip(e.Args, 200), why),
			})
		default:
			g.addCall(&e, callItems(g.withOpenHandle(ctx, e)), nil)
		}
	}
	g.addLatestPinned(failures)
	return g.finish(ctx, gate)
}

// outcomeLabel names a step that did not succeed. One that was cancelled or has not ended may have had its effect.
func outcomeLabel(status string) string {
	switch status {
	case audit.Cancelled:
		return "Cancelled"
	case audit.Started:
		return "Unfinished"
	}
	return "Failed"
}

func checkpointNotes(steps []audit.Event) (notes []prompt.Item) {
	for _, e := range steps {
		if e.Type == audit.Checkpoint && e.Intent != "" {
			notes = append(notes, prompt.Item{Kind: prompt.Fact, Text: "Note by " + e.Principal + ": " + e.Intent})
		}
	}
	return notes
}

func (g *collector) addLatestPinned(items []prompt.Item) {
	for i := range items {
		items[i].Pinned = i >= len(items)-pinnedSteps
	}
	g.items = append(g.items, items...)
}

// withOpenHandle returns a step without its handle if that no longer opens.
func (g *collector) withOpenHandle(ctx context.Context, e audit.Event) audit.Event {
	if e.Handle != "" {
		if _, err := g.Artifacts.Open(ctx, g.who.Tenant, e.Handle); err != nil {
			e.Handle = ""
			e.Overview += " It is no longer stored; repeat the call to see it."
		}
	}
	return e
}

// KeepArtifacts holds an episode's latest artifacts for [EpisodeHold] from now.
func (b *Builder) KeepArtifacts(ctx context.Context, who *identity.Principal, episodeID string) error {
	steps, _, err := b.Events.Find(ctx, who, audit.Query{Episode: episodeID, Summarized: true, Limit: handoffSteps})
	for _, e := range steps {
		err := b.Artifacts.Keep(ctx, who.Tenant, e.Handle, time.Now().Add(EpisodeHold))
		// An artifact that has already expired, or is damaged, is no failure.
		if errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrDamaged) {
			return err
		}
	}
	return err
}

// mergeEvents merges lists of events, oldest first and each once.
func mergeEvents(lists ...[]audit.Event) []audit.Event {
	events := slices.Concat(lists...)
	slices.SortFunc(events, func(a, b audit.Event) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(events, func(a, b audit.Event) bool { return a.ID == b.ID })
}
