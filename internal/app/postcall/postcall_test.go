package postcall

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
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
	replace := func(from, to string) Step {
		return func(_ context.Context, _ *Call, result json.RawMessage) (json.RawMessage, error) {
			return bytes.ReplaceAll(result, []byte(from), []byte(to)), nil
		}
	}
	p.Steps = append(p.Steps, replace("hunter2", "first"), replace("first", "second"))
	reply, event := finish(t, p)

	const want = "ERROR bad login second"
	if reply.Summary == nil || !strings.Contains(reply.Text(), want) {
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

func TestAStepCanWithholdAResult(t *testing.T) {
	p := newPipeline(t)
	p.Steps = append(p.Steps, func(context.Context, *Call, json.RawMessage) (json.RawMessage, error) {
		return nil, fault.New(fault.PolicyDenied, "withheld")
	})
	reply, event := finish(t, p)
	if reply.Text() != "POLICY_DENIED: withheld" || reply.Handle != "" {
		t.Errorf("the reply is %.300q, with the handle %q", reply.Text(), reply.Handle)
	}
	if event.Status != audit.Failed || event.Sent != reply.Text() {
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
	reply := p.Answer(func() (Reply, error) { return p.Process(ctx, call, result) })
	p.Record(ctx, call, reply)
	return reply
}
