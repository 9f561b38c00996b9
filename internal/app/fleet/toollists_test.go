package fleet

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
	m := NewManager(ctx, Options{KV: storetest.Open(t, t.TempDir()), Logger: slog.New(slog.DiscardHandler)})
	// rewrites starts a server with one tool as a new run would, and reports whether its row was written.
	rewrites := func(tool string) bool {
		local := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
		local.AddTool(&mcp.Tool{Name: tool, InputSchema: map[string]any{"type": "object"}}, nil)
		s := &Server{Fingerprint: "shop"}
		m.loadToolLists(ctx, []*Server{s})
		before := s.storedAt
		running := supervisor.Start(ctx, supervisor.Options{Name: "shop", Dial: dialInProcess(local), Memory: s.stored})
		defer running.Close()
		storetest.Must(t, running.Wait(ctx))
		s.pool = &pool{shared: &Connection{Server: running}}
		m.saveToolList(ctx, s)

		next := &Server{Fingerprint: "shop"}
		m.loadToolLists(ctx, []*Server{next})
		if string(next.stored) != string(running.Memory()) {
			t.Fatalf("the next run recalls %s, want %s", next.stored, running.Memory())
		}
		return !next.storedAt.Equal(before)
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
	lists := toolLists(m.opts.KV)
	storetest.Must(t, lists.Update(ctx, identity.DefaultTenant, "shop", func(list *toolList, _ bool) error {
		list.Seen = time.Now().Add(-renewAfter - time.Hour)
		return nil
	}))
	if !rewrites("refund") {
		t.Error("a list in use was not renewed, and would be forgotten")
	}
}
