// Package contextpack builds context packs: what an agent should know for a purpose, drawn from
// past calls, decisions, policies and memories, within a budget of tokens.
//
// Start with [Builder.Build]. [Builder.Handoff] builds the pack from which another agent takes
// over an episode. Both collect candidates (gather.go), and let package prompt choose among them.
package contextpack

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/prompt"
)

// Purposes.
const (
	Answer           = "answer"
	Planning         = "planning"
	ApprovalReview   = "approval_review"
	RuntimeExecution = "runtime_execution"
	Verification     = "verification"
)

// headerTokens is the most that a pack's first line takes.
const headerTokens = 100

// A Builder makes packs from one store.
type Builder struct {
	Events    *audit.Log
	Memories  *memory.Store
	Artifacts *artifactstore.Store
	// Meanings, if set, let a model in this process find memories that are in other words.
	Meanings *embedding.Providers
	// Policies returns a tenant's policies.
	Policies func(ctx context.Context, tenant string) []policy.Policy
}

// A Request says what a pack is for.
type Request struct {
	Purpose, Topic string
	// Task is what the episode of a handoff is for. The notes on it are included.
	Task string
	// Episode, if set, limits the calls and decisions to that episode's.
	Episode   string
	MaxTokens int
}

// A storedPack is a pack as its artifact holds it.
type storedPack struct {
	Format    int      `json:"format"`
	Purpose   string   `json:"purpose"`
	Topic     string   `json:"topic"`
	Workspace string   `json:"workspace_id"`
	SHA256    string   `json:"sha256"`
	Gate      string   `json:"gate"`
	MemoryIDs []string `json:"memory_ids"`
	Text      string   `json:"text"`
}

// Build returns a pack under a line with its id, SHA-256 and gate. A source that
// cannot be read is left out and named there, and the gate is then at least REVIEW.
func (b *Builder) Build(ctx context.Context, who *identity.Principal, req Request) string {
	g := b.newCollector(ctx, who, req)
	gate := g.decisions(ctx)
	if req.Purpose == Answer {
		g.history(ctx)
	} else {
		g.policies(ctx)
		g.memories(ctx)
	}
	return g.finish(ctx, gate)
}

// finish chooses among the candidates, saves the pack, and returns it under its header line.
func (g *collector) finish(ctx context.Context, gate string) string {
	built := g.build(ctx)
	pack := storedPack{
		Format:    1,
		Purpose:   g.Purpose,
		Topic:     g.Topic,
		Workspace: g.who.Workspace,
		MemoryIDs: []string{},
		SHA256:    fmt.Sprintf("%x", sha256.Sum256([]byte(built.Text))),
		Gate:      g.gate(gate),
		Text:      built.Text,
	}
	for _, i := range built.Kept {
		if id := g.origins[i].memoryID; id != "" {
			pack.MemoryIDs = append(pack.MemoryIDs, id)
		}
		label.Note(ctx, g.origins[i].toolID, g.origins[i].seen)
	}
	id, err := g.save(ctx, g.who, pack)
	if err != nil {
		id = "(not saved)"
	}
	head := fmt.Sprintf("pack %s sha256=%s gate=%s", id, pack.SHA256, pack.Gate)
	if g.unread != nil {
		head += " unread=" + strings.Join(g.unread, ",")
	}
	if g.meaning.IsPartial() {
		head += " meaning=partial"
	}
	return head + "\n" + built.Text
}

// build chooses the items that fit. If a chosen fact is from a call with facts that may not be
// shown, it drops those and chooses again. Checking only the chosen ones saves store reads.
func (g *collector) build(ctx context.Context) prompt.Prompt {
	checked := map[*audit.Event]bool{}
	for {
		built := prompt.Build(g.items, prompt.Options{Budget: g.MaxTokens - headerTokens, Query: g.Topic})
		dropped := false
		for _, i := range built.Kept {
			call := g.origins[i].call
			if call == nil || checked[call] {
				continue
			}
			checked[call] = true
			if facts := g.unusableFacts(ctx, call); len(facts) > 0 {
				g.dropFacts(call, facts)
				dropped = true
			}
		}
		if !dropped {
			return built
		}
	}
}

// unusableFacts returns those of a call that a person has withheld, or that later calls have outdated.
func (g *collector) unusableFacts(ctx context.Context, call *audit.Event) []string {
	withheld, err := g.Memories.Withheld(ctx, g.who, call.Handle, call.Facts...)
	g.noteFailure("memory", err)
	if withheld || err != nil {
		return call.Facts
	}
	outdated, err := g.Memories.Outdated(ctx, g.who.Tenant, call.Workspace, call.Source, call.Facts)
	g.noteFailure("memory", err)
	return outdated
}

func (g *collector) dropFacts(call *audit.Event, facts []string) {
	for i, from := range g.origins {
		if from.call == call && slices.Contains(facts, g.items[i].Text) {
			g.items[i] = prompt.Item{}
		}
	}
}

// gate returns the pack's verdict. A source that could not be read may hide a block, so that never passes.
func (g *collector) gate(strictest string) string {
	if g.unread != nil && strictest == audit.Pass {
		strictest = audit.Review
	}
	return strings.ToUpper(strictest)
}

// save keeps a pack as an artifact of its reader's alone, since others may not see all its sources.
func (b *Builder) save(ctx context.Context, who *identity.Principal, pack storedPack) (string, error) {
	data, err := json.Marshal(pack)
	if err != nil {
		return "", err
	}
	source := identity.Source{ToolID: identity.BuiltinServer + ".get_context_pack", Owner: who.Name}
	from := artifactstore.Origin{Tenant: who.Tenant, Source: source, Args: fmt.Sprintf(`{"purpose":%q}`, pack.Purpose)}
	from.Seen = label.Carried(ctx)
	handle := artifactstore.Handle(from, data)
	return handle, b.Artifacts.Put(ctx, handle, from, data)
}
