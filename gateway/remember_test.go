package gateway

import (
	"log/slog"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/internal/store/storetest"
)

func TestAToolListIsRewrittenOnlyWhenChangedOrOld(t *testing.T) {
	ctx := t.Context()
	g := &Gateway{kv: storetest.Open(t, t.TempDir()), log: slog.New(slog.DiscardHandler)}
	// rewrites starts a server with one tool as a new run would, and reports whether its row was written.
	rewrites := func(tool string) bool {
		local := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
		local.AddTool(&mcp.Tool{Name: tool, InputSchema: map[string]any{"type": "object"}}, nil)
		s := &server{fingerprint: "shop"}
		g.recallTools(ctx, []*server{s})
		before := s.rememberedAt
		running := supervisor.Start(ctx, supervisor.Options{Name: "shop", Dial: dialLocal(local), Memory: s.remembered})
		defer running.Close()
		storetest.Must(t, running.Wait(ctx))
		s.pool = &pool{shared: &connection{Server: running}}
		g.rememberTools(ctx, s)

		next := &server{fingerprint: "shop"}
		if g.recallTools(ctx, []*server{next}); string(next.remembered) != string(running.Memory()) {
			t.Fatalf("the next run recalls %s, want %s", next.remembered, running.Memory())
		}
		return !next.rememberedAt.Equal(before)
	}

	if !rewrites("order") {
		t.Error("a new list was not written")
	}
	if rewrites("order") {
		t.Error("an unchanged list was written again")
	}
	if !rewrites("refund") {
		t.Error("a changed list was not written")
	}
	storetest.Must(t, toolLists(g.kv).Update(ctx, identity.DefaultTenant, "shop", func(list *toolList, _ bool) error {
		list.Seen = time.Now().Add(-renewAfter - time.Hour)
		return nil
	}))
	if !rewrites("refund") {
		t.Error("a list in use was not renewed, and would be forgotten")
	}
}
