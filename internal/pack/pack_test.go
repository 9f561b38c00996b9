package pack

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"contextweaver/internal/artifact"
	"contextweaver/internal/event"
	"contextweaver/internal/identity"
	"contextweaver/internal/memory"
	"contextweaver/internal/policy"
	"contextweaver/internal/store/storetest"
	"contextweaver/internal/tokens"
)

// history returns a builder over that many calls and memories.
func history(tb testing.TB, who *identity.Principal, calls, memories int) *Builder {
	kv := storetest.Open(tb, tb.TempDir())
	b := &Builder{
		Events: event.NewLog(kv, event.Options{}), Memories: memory.New(kv, memory.Options{}), Artifacts: artifact.New(kv, artifact.Options{}),
		Policies: func(context.Context, string) []policy.Policy { return nil },
	}
	for n := range calls {
		b.Events.Record(event.Event{
			Type: event.ToolCall, Tenant: who.Tenant, Workspace: who.Workspace, Principal: who.Name, Decision: event.Pass, Status: event.OK,
			Source: identity.Source{ToolID: fmt.Sprintf("crm.get%d", n%2)}, Args: fmt.Sprintf(`{"account":%d}`, n), Sent: fmt.Sprintf("account %d renews in week %d", n, n%52),
		})
		if n%1000 == 0 {
			if err := b.Events.Flush(tb.Context()); err != nil {
				tb.Fatal(err)
			}
		}
	}
	for n := range memories {
		if _, err := b.Memories.Record(tb.Context(), who, memory.Memory{Kind: "decision", Text: fmt.Sprintf("account %d renews at discount %d", n, n%30)}); err != nil {
			tb.Fatal(err)
		}
	}
	return b
}

func TestEveryPackKeepsToItsBudgetAndItsReadersGrants(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 60, 60)
	who.Tools = []string{"crm.get0"}
	for _, purpose := range []string{Answer, Planning, ApprovalReview, RuntimeExecution, Verification} {
		for _, budget := range []int{150, 400, 4000} {
			pack := b.Build(t.Context(), who, Request{Purpose: purpose, Topic: "which account renews?", MaxTokens: budget})
			if tokens.Count(pack) > budget || !strings.Contains(pack, "renews") || strings.Contains(pack, "crm.get1") {
				t.Errorf("%s in %d tokens took %d:\n%s", purpose, budget, tokens.Count(pack), pack)
			}
		}
	}
	who.Workspace = "another"
	if pack := b.Build(t.Context(), who, Request{Purpose: Planning, Topic: "renews", MaxTokens: 4000}); strings.Contains(pack, "account") {
		t.Errorf("another workspace's memory:\n%s", pack)
	}
}

func BenchmarkPackOverALongHistory(b *testing.B) {
	who := identity.Local("w")
	builder := history(b, who, 1_000_000, 100_000)
	for _, purpose := range []string{Answer, Planning} {
		b.Run(purpose, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				builder.Build(b.Context(), who, Request{Purpose: purpose, Topic: fmt.Sprintf("when does account %d renew?", n), MaxTokens: 4000})
			}
		})
	}
}
