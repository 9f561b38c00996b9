package postcall

import (
	"context"
	"strings"
	"testing"

	"contextweaver/internal/mcp/content"
	"contextweaver/internal/results/membudget"
	"contextweaver/internal/store/storetest"
)

func TestAResultIsKeptIfTheWaitForItsSummaryIsCancelled(t *testing.T) {
	p := newPipeline(t)
	release, err := membudget.Reserve(t.Context(), membudget.Total)
	storetest.Must(t, err)
	defer release()

	if small, _ := finish(t, p); !strings.Contains(small.Summary.Text, "bad login") {
		t.Errorf("a small result got %q", small.Summary.Text)
	}

	manifest := strings.Repeat("- name: web\n  port: 80\n", 10_000)
	call := &Call{Who: owner, ToolID: "cluster.get"}
	p.Begin(call)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	reply := p.Process(ctx, call, content.Text(manifest))
	if text := reply.Summary.Text; !strings.Contains(text, "not summarized") || !strings.Contains(text, reply.Handle) {
		t.Errorf("got %q", text)
	}
	if referenced(t, p, reply.Handle) != manifest {
		t.Error("the result was not stored whole")
	}
}
