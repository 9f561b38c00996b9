package postcall

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/results/view"
	"contextweaver/internal/store/storetest"
)

var (
	owner    = identity.Local("work")
	buildLog = "ERROR bad login hunter2\n" + strings.Repeat("INFO compiled a file\n", 1000)
)

// newPipeline is all that a command needs to set up: no server, catalog or gateway.
func newPipeline(t *testing.T) *Pipeline {
	t.Helper()
	cfg, err := config.Parse("{}")
	storetest.Must(t, err)
	log := slog.New(slog.DiscardHandler)
	opened, err := services.Open(t.Context(), cfg, t.TempDir(), log)
	storetest.Must(t, err)
	t.Cleanup(func() { opened.Close() })
	return New(Options{Config: cfg, Services: opened, Logger: log})
}

// finish takes the build log through the pipeline, and returns the reply and the one event that it left.
func finish(t *testing.T, p *Pipeline) (Reply, audit.Event) {
	t.Helper()
	call := &Call{Who: owner, ToolID: "shell.run", Args: json.RawMessage(`{"command":"make"}`)}
	p.Begin(call)
	reply := p.finishJSON(t.Context(), call, content.Text(buildLog))

	storetest.Must(t, p.services.Events.Flush(t.Context()))
	events, _, err := p.services.Events.Find(t.Context(), owner, audit.Query{})
	storetest.Must(t, err)
	if len(events) != 1 {
		t.Fatalf("got %d events, want 1", len(events))
	}
	return reply, events[0]
}

func TestAResultFromOutsideIsScrubbedStoredSummarizedAndRecorded(t *testing.T) {
	p := newPipeline(t)
	p.masker = masking.New(masking.NewVault(t.TempDir()), []string{"hunter2"})
	reply, event := finish(t, p)

	want := p.masker.Hide("ERROR bad login hunter2")
	if reply.Summary == nil || !strings.Contains(reply.Text(), "ERROR bad login [secret:configured:") {
		t.Errorf("the reply is %.300q", reply.Text())
	}
	if sent := string(content.Split(reply.JSON).Payload); sent != reply.Text() {
		t.Errorf("Text is %q, but the agent gets %q", reply.Text(), sent)
	}
	stored, err := p.services.Artifacts.Open(t.Context(), owner.Tenant, reply.Handle)
	storetest.Must(t, err)
	page, err := view.Render(t.Context(), stored, view.Selector{Lines: "1-1", MaxTokens: 100}, nil, nil)
	storetest.Must(t, err)
	if page.Data != want+"\n" {
		t.Errorf("the artifact starts with %q", page.Data)
	}
	if event.ToolID != "shell.run" || event.Status != audit.OK || event.Handle != reply.Handle {
		t.Errorf("the event is %+v", event)
	}
}

func TestAPanicWhileStoringCostsOnlyTheHandle(t *testing.T) {
	p := newPipeline(t)
	p.services = &services.Services{Events: p.services.Events, Embeddings: p.services.Embeddings, Memories: p.services.Memories} // Put panics on the nil Artifacts
	reply, _ := finish(t, p)
	hasBoth := strings.Contains(reply.Text(), "bad login") &&
		strings.Contains(reply.Text(), "INTERNAL_ERROR: the tool ran")
	if !hasBoth || reply.Handle != "" {
		t.Errorf("the reply is %q, with the handle %q", reply.Text(), reply.Handle)
	}
}

func TestAWarningStandsAboveTheSummaryAndThatOfARepeat(t *testing.T) {
	p := newPipeline(t)
	for range 2 {
		call := &Call{Who: owner, ToolID: "weaver.query_audit_logs", Warning: "Rows are lost."}
		p.Begin(call)
		reply := p.finishJSON(t.Context(), call, content.Text(buildLog))
		if reply.Summary == nil || !strings.HasPrefix(reply.Text(), "Warning: Rows are lost.\n") {
			t.Errorf("the reply is %.300q", reply.Text())
		}
	}
}

// finishJSON takes a server's result through the pipeline, as the gateway does.
func (p *Pipeline) finishJSON(ctx context.Context, call *Call, result json.RawMessage) Reply {
	call.Ran = true
	reply := p.Answer(func() (Reply, error) { return p.Process(ctx, call, result), nil })
	p.Record(ctx, call, reply)
	return reply
}
