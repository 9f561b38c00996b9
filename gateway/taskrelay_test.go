package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/task"
	"contextweaver/internal/store/storetest"
)

// throughTask hands a call to staging over as a task, and returns the reply to a later fetch of its result.
func throughTask(t *testing.T, g *Gateway, audience postcall.Audience, result json.RawMessage) postcall.Reply {
	t.Helper()
	r := g.newRequest(t.Context())
	call := &invocation{
		Call: postcall.Call{Who: r.who, ToolID: "staging.link", Audience: audience},
		task: &task.Task{ID: "7"},
	}
	r.pipeline.Begin(&call.Call)
	handed, err := r.handOver(t.Context(), call)
	storetest.Must(t, err)
	relayed, err := r.findTask(t.Context(), rawjson.GetString(handed.JSON, "taskId"))
	storetest.Must(t, err)
	return r.finishTask(t.Context(), relayed, result, nil)
}

func TestALinkInTheResultOfATaskLeadsToItsServer(t *testing.T) {
	g := openWith(t, "{}", twoDatabases())
	listed(connect(t, g, object{}), resources)
	reply := throughTask(t, g, postcall.Model, []byte(`{"content":[{"type":"resource_link","name":"it","uri":"db://schema"}]}`))
	if !strings.Contains(string(reply.JSON), `"contextweaver://staging/db://schema"`) {
		t.Errorf("got %s", reply.JSON)
	}
}

func TestTheResultOfATaskSuitsTheAudienceOfItsCall(t *testing.T) {
	g := openWith(t, "{}", twoDatabases())
	result := rawjson.Set(content.Text(testbed.LogWithOneFailure(1000)), "structuredContent", []byte(`{"rows":3}`))
	for audience, want := range map[postcall.Audience]struct{ summary, structured bool }{
		postcall.Model:       {summary: true},
		postcall.ModelAndApp: {summary: true, structured: true},
		postcall.App:         {structured: true},
	} {
		reply := throughTask(t, g, audience, result)
		structured := rawjson.Get(reply.JSON, "structuredContent") != nil
		if (reply.Summary != nil) != want.summary || structured != want.structured {
			t.Errorf("audience %q got %.300s", audience, reply.JSON)
		}
	}
}
