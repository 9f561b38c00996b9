package contextpack

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store/storetest"
)

// history returns a builder over that many calls and memories.
func history(tb testing.TB, who *identity.Principal, calls, memories int) *Builder {
	kv := storetest.Open(tb, tb.TempDir())
	b := &Builder{
		Events: audit.NewLog(kv, audit.Options{}), Memories: memory.New(kv, memory.Options{}), Artifacts: artifactstore.New(kv, artifactstore.Options{}),
		Policies: func(context.Context, string) []policy.Policy { return nil },
	}
	for n := range calls {
		b.Events.Record(audit.Event{
			Type: audit.ToolCall, Tenant: who.Tenant, Workspace: who.Workspace, Principal: who.Name, Decision: audit.Pass, Status: audit.OK,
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

func TestTheReviewOfAMemoryIsNoDecisionInAPack(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 0, 0)
	m, err := b.Memories.Record(t.Context(), who, memory.Memory{Kind: "decision", Text: "we deploy on Fridays"})
	storetest.Must(t, err)
	_, err = b.Memories.Block(t.Context(), who, m.ID)
	storetest.Must(t, err)
	if pack := b.Build(t.Context(), who, Request{Purpose: Planning, MaxTokens: 4000}); strings.Contains(pack, m.ID) {
		t.Errorf("the pack tells of the blocked memory:\n%s", pack)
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

// call puts an event of who's on record, as a step of the episode "ep".
func call(t *testing.T, b *Builder, who *identity.Principal, e audit.Event) audit.Event {
	t.Helper()
	e.Type, e.Status, e.ToolID = cmp.Or(e.Type, audit.ToolCall), cmp.Or(e.Status, audit.OK), cmp.Or(e.ToolID, "crm.get")
	e.Tenant, e.Workspace, e.Principal, e.Episode = who.Tenant, who.Workspace, who.Name, "ep"
	storetest.Must(t, b.Events.Commit(t.Context(), &e))
	return e
}

func find(t *testing.T, b *Builder, who *identity.Principal, words string) memory.Match {
	t.Helper()
	found, _, err := b.Memories.Find(t.Context(), who, memory.Query{Words: words})
	if len(found) != 1 {
		t.Fatalf("%q found %v, %v", words, found, err)
	}
	return found[0]
}

func TestABlockedFactReachesNoPack(t *testing.T) {
	who, ctx := identity.Local("w"), t.Context()
	b := history(t, who, 0, 0)
	const blocked = "the merger closes in May"
	// Neither artifact is still stored, and of the second the fact is too far down to be a memory.
	for i, facts := range [][]string{{blocked}, {"a1", "b2", "c3", "d4", "e5", blocked}} {
		e := call(t, b, who, audit.Event{Handle: fmt.Sprint("artifact:", i), Overview: "Minutes.", Facts: facts})
		observe(t, b, who, e)
	}
	req := Request{Purpose: Answer, Topic: "merger", Episode: "ep", MaxTokens: 2000}
	packs := func() []string { return []string{b.Build(ctx, who, req), b.Handoff(ctx, who, "merger", req)} }
	for _, pack := range packs() {
		if !strings.Contains(pack, blocked) {
			t.Errorf("the fact is missing before it is blocked:\n%s", pack)
		}
	}
	_, err := b.Memories.Block(ctx, who, find(t, b, who, "merger").ID)
	storetest.Must(t, err)
	for _, pack := range packs() {
		if strings.Contains(pack, blocked) {
			t.Errorf("the fact is still there:\n%s", pack)
		}
	}
}

func TestAVerifiedFactOutlivesItsEvent(t *testing.T) {
	who, ctx := identity.Local("w"), t.Context()
	b := history(t, who, 0, 0)
	observe(t, b, who, audit.Event{ID: "expired", Handle: "artifact:1", Facts: []string{"the merger closes in May"}})
	_, err := b.Memories.Verify(ctx, who, find(t, b, who, "merger").ID)
	storetest.Must(t, err)
	if pack := b.Build(ctx, who, Request{Purpose: Answer, Topic: "merger", MaxTokens: 2000}); !strings.Contains(pack, "closes in May") {
		t.Errorf("the fact is missing:\n%s", pack)
	}
}

func TestLaterCallsBuryNeitherABlockNorANote(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 0, 0)
	call(t, b, who, audit.Event{Type: audit.ExecutionBlocked, Decision: audit.Block, Status: audit.Refused, Policy: "freeze"})
	call(t, b, who, audit.Event{Type: audit.Checkpoint, Intent: "ask finance first"})
	for range handoffSteps {
		call(t, b, who, audit.Event{Type: audit.PolicyEvaluation, Decision: audit.Pass, Policy: "allowed"})
	}
	pack := b.Handoff(t.Context(), who, "deploy", Request{Episode: "ep", MaxTokens: 2000})
	if !strings.Contains(pack, "gate=BLOCK") || !strings.Contains(pack, `policy "freeze"`) || !strings.Contains(pack, "ask finance first") {
		t.Errorf("the block or the note is missing:\n%.600s", pack)
	}
}

func TestAHandoffCallsOnlyAFailureFailed(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 0, 0)
	labels := map[string]string{audit.Failed: "Failed", audit.Cancelled: "Cancelled", audit.Started: "Unfinished"}
	for status := range labels {
		call(t, b, who, audit.Event{Status: status, Source: identity.Source{ToolID: "crm." + status}})
	}
	pack := b.Handoff(t.Context(), who, "deploy", Request{Episode: "ep", MaxTokens: 2000})
	for status, label := range labels {
		if !strings.Contains(pack, label+": crm."+status) {
			t.Errorf("the %s step is not listed as %s:\n%s", status, label, pack)
		}
	}
}

// observe has memory learn from the call of an event.
func observe(t *testing.T, b *Builder, who *identity.Principal, e audit.Event) {
	t.Helper()
	args := cmp.Or(e.Args, fmt.Sprintf(`{"page":%q}`, e.Handle))
	o := memory.Observation{Who: who, Source: e.Source, Args: []byte(args), Artifact: e.Handle, EventID: e.ID}
	for _, text := range e.Facts {
		o.Facts = append(o.Facts, memory.Fact{Text: text})
	}
	storetest.Must(t, b.Memories.Observe(t.Context(), o))
}

// everyPack returns a pack of each kind on a topic, by purpose.
func everyPack(t *testing.T, b *Builder, who *identity.Principal, topic string, budget int) map[string]string {
	packs := map[string]string{
		"handoff": b.Handoff(t.Context(), who, "Take over", Request{Task: topic, Episode: "ep", MaxTokens: budget}),
	}
	for _, purpose := range []string{Answer, Planning, ApprovalReview, RuntimeExecution, Verification} {
		packs[purpose] = b.Build(t.Context(), who, Request{Purpose: purpose, Topic: topic, MaxTokens: budget})
	}
	return packs
}

func TestANoteComesFirstInEveryPack(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 0, 0)
	_, err := b.Memories.Record(t.Context(), who, memory.Memory{Text: "Only finance may touch an invoice"})
	storetest.Must(t, err)
	for n := range 60 {
		facts := []string{fmt.Sprint("overdue invoice reminder ", n)}
		observe(t, b, who, call(t, b, who, audit.Event{Handle: fmt.Sprint("artifact:", n), Overview: "Rows.", Facts: facts}))
	}
	for _, budget := range []int{160, 4000} {
		for purpose, pack := range everyPack(t, b, who, "send the overdue invoice reminders", budget) {
			before, after, found := strings.Cut(pack, "Only finance")
			hasFacts := strings.Contains(after, "invoice reminder ")
			if !found || strings.Contains(before, "reminder") || (budget == 4000 && !hasFacts) {
				t.Errorf("%s in %d tokens:\n%.600s", purpose, budget, pack)
			}
		}
	}
}

func TestAContradictedFactReachesNoPack(t *testing.T) {
	who := identity.Local("w")
	b := history(t, who, 0, 0)
	for _, month := range []string{"May", "June"} {
		e := audit.Event{Args: `{"deal":7}`, Handle: "artifact:" + month, Facts: []string{"the merger closes in " + month}}
		observe(t, b, who, call(t, b, who, e))
	}
	for purpose, pack := range everyPack(t, b, who, "merger", 2000) {
		if strings.Contains(pack, "closes in May") || !strings.Contains(pack, "closes in June") {
			t.Errorf("%s:\n%s", purpose, pack)
		}
	}
}
