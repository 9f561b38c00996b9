package builtin

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestRepliesSayThatRowsAreLost(t *testing.T) {
	kv, who := storetest.OpenLossy(t), identity.Local("shop")
	s := &Services{
		Events:   audit.NewLog(kv, audit.Options{}),
		Memories: memory.New(kv, memory.Options{}),
		Hide:     func(text string) string { return text },
	}
	s.Packs = &contextpack.Builder{
		Events:    s.Events,
		Memories:  s.Memories,
		Artifacts: artifactstore.New(kv, artifactstore.Options{}),
		Policies:  func(context.Context, string) []policy.Policy { return nil },
	}
	set := New(s, []string{"context"})
	want := func(tool, args, text string) {
		t.Helper()
		reply, _, err := set.Run(t.Context(), who, tool, json.RawMessage(args))
		if err != nil || !strings.Contains(reply, text) {
			t.Errorf("%s gave %s and %v, want %s", tool, reply, err, text)
		}
	}
	block := audit.Event{Type: audit.ExecutionBlocked, Workspace: who.Workspace, Decision: audit.Block, Reason: "freeze"}
	storetest.Must(t, s.Events.Commit(t.Context(), &block))
	want("get_context_pack", `{"purpose":"planning"}`, "gate=BLOCK\n")

	kv.Lose(t, store.Key("row", "events"), "freeze")
	want("query_audit_logs", `{}`, `"warning":"This may be incomplete: damage to the store has lost 1 of`)
	want("query_memory_events", `{}`, `{"items":[],"next_cursor":null}`)
	want("get_context_pack", `{"purpose":"planning"}`, "gate=REVIEW unread=events")
}
