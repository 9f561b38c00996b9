package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

func TestProgressComesInOrderAndKeepsACallAlive(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"mock": object{"call_timeout": "1s"}})
	call := object{"tool_id": "mock.wait", "args": object{"steps": 30, "progress": true}}
	meta := json.RawMessage(`{"progressToken":9007199254740993,"trace":"t1"}`)
	testbed.NewReply(t, r.Request(protocol.CallTool, object{"name": "tool_execute", "arguments": call, "_meta": meta})).OK("waited")
	for i, note := range r.Notifications {
		if want := fmt.Sprintf(`{"progress":%d,"progressToken":9007199254740993}`, i+1); string(note.Params) != want {
			t.Errorf("notification %d is %s", i, note.Params)
		}
	}
	if sent := r.received(protocol.CallTool)[0].Params; len(r.Notifications) != 30 || rawjson.GetString(sent, "_meta", "trace") != "t1" {
		t.Errorf("%d notifications, after sending %s", len(r.Notifications), sent)
	}
	r.Execute("mock.wait", object{"steps": 100}).Refused("UPSTREAM_TIMEOUT")
}

func TestCancellationReachesTheServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	id := r.Send(protocol.CallTool, object{"name": "tool_execute", "arguments": object{"tool_id": "mock.wait", "args": object{"steps": 1000}}})
	testbed.Eventually(t, "the call arrives", func() bool { return len(r.received(protocol.CallTool)) == 1 })
	r.Write(protocol.Cancellation(id, "bored"))
	testbed.Eventually(t, "the cancellation arrives", func() bool { return len(r.received(protocol.Cancelled)) == 1 })
	if got, want := rawjson.Get(r.received(protocol.Cancelled)[0].Params, "requestId"), r.received(protocol.CallTool)[0].ID; string(got) != string(want) {
		t.Errorf("cancelled %s, not %s", got, want)
	}
}

func TestAQuestionGetsAnAnswerOrAPromptError(t *testing.T) {
	t.Parallel()
	r := prepareRig(t, object{"mock": object{"call_timeout": "1s"}})
	r.Client = testbed.Start(t, testbed.Command(t, "serve", r.state, r.config)).Initialize(object{"elicitation": object{}, "roots": object{}})
	r.Answer = func(request protocol.Message) json.RawMessage {
		if request.Method == protocol.Elicit {
			time.Sleep(1500 * time.Millisecond) // a person may take longer than a server may
		}
		return json.RawMessage(`{"n":9007199254740993}`)
	}
	for _, method := range []string{protocol.Elicit, protocol.ListRoots} {
		r.Execute("mock.ask", object{"method": method, "params": object{}}).OK(`"result":{"n":9007199254740993}`)
	}
	r.Execute("mock.ask", object{"method": protocol.Sample, "params": object{}}).OK(`"error"`, "does not answer")
	r.Write(protocol.Message{Method: protocol.RootsChanged})
	testbed.Eventually(t, "the server hears of new roots", func() bool { return len(r.received(protocol.RootsChanged)) > 0 })
}

func TestLogsPassFromTheAgentsLevelUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.Request(protocol.SetLevel, object{"level": "warning"})
	for _, level := range []string{"info", "error"} {
		r.Execute("mock.notify", object{"method": protocol.Log, "params": object{"level": level}}).OK()
	}
	if len(r.Notifications) != 1 || string(r.Notifications[0].Params) != `{"level":"error"}` {
		t.Errorf("got %s", r.Notifications)
	}
}

func listedTools(c *testbed.Client) map[string][]byte {
	tools := map[string][]byte{}
	for tool := range rawjson.Elements(rawjson.Get(c.Request(protocol.ListTools, object{}), "tools")) {
		tools[rawjson.GetString(tool, "name")] = tool
	}
	return tools
}

func TestTransparentModeListsEveryToolAndFollowsChanges(t *testing.T) {
	t.Parallel()
	extra := `[{"name":"typed","inputSchema":{"type":"object"},"outputSchema":{"type":"object"},"title":"T"},{"name":"exempt","outputSchema":{"type":"object"}}]`
	r := newRig(t, object{"mode": "transparent", "firewall": object{"exempt": []string{"mock.exempt"}}}, "-extra-tools", testbed.WriteFile(t, "tools.json", extra))
	tools := listedTools(r.Client)
	if string(tools["mock__typed"]) != `{"name":"mock__typed","inputSchema":{"type":"object"},"title":"T"}` ||
		rawjson.Get(tools["mock__exempt"], "outputSchema") == nil || tools["tool_view"] == nil || tools["tool_browse"] != nil {
		t.Errorf("listed %s", tools)
	}
	r.View(r.Call("mock__load", object{"path": testbed.WriteFile(t, "log", testbed.LogWithOneFailure(1000))}).Handle(), "grep", "FATAL").OK(fatal)
	fault := r.Await(r.Send(protocol.CallTool, object{"name": "mock__fail", "arguments": object{"message": "no", "data": []int{1}}})).Error
	if fault == nil || fault.Code != -32003 || fault.Message != "no" || string(fault.Data) != "[1]" {
		t.Errorf("the server's error became %+v", fault)
	}

	r.Notifications = nil
	r.Call("mock__grow", nil).OK()
	testbed.Eventually(t, "the agent hears of the new tool", func() bool {
		return listedTools(r.Client)["mock__feed_cat"] != nil &&
			slices.ContainsFunc(r.Notifications, func(m protocol.Message) bool { return m.Method == protocol.ToolsChanged })
	})
}

func TestAPinnedToolIsListedBesideTheFive(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"pinned": []string{"mock.say"}, "mock": object{"trust_annotations": false}})
	if tools := listedTools(r.Client); len(tools) != 6 || !strings.Contains(string(tools["mock__say"]), `"readOnlyHint":false`) {
		t.Errorf("listed %s", tools)
	}
	r.Call("mock__say", object{"text": "hi"}).OK("hi")
}

func TestARealServersResourcesAndPrompts(t *testing.T) {
	t.Parallel()
	c := testbed.Serve(t, t.TempDir(), object{
		"mcpServers": object{"all": testbed.RealServer(t, "everything"), "mock": testbed.Mock(t)},
		"firewall":   object{"threshold_bytes": 3000},
	})
	c.Execute("all.echo", object{"message": "up"}).OK()
	for _, step := range []struct {
		method string
		params object
		want   string
	}{
		{protocol.ListPrompts, object{}, `"name":"all__args-prompt"`},
		{protocol.GetPrompt, object{"name": "all__args-prompt", "arguments": object{"city": "Tromsø"}}, "Tromsø"},
		{protocol.Complete, object{"ref": object{"type": "ref/prompt", "name": "all__completable-prompt"}, "argument": object{"name": "department", "value": "Eng"}}, "Engineering"},
		{protocol.ListTemplates, object{}, "demo://resource/dynamic/text/{resourceId}"},
		{protocol.ReadResource, object{"uri": "demo://resource/dynamic/text/7"}, "Resource 7"},
		{protocol.ListResources, object{}, "demo://resource/static/document/features.md"},
		{protocol.ReadResource, object{"uri": "demo://resource/static/document/features.md"}, `"mimeType":"text/plain","text":"artifact:`},
		{protocol.Subscribe, object{"uri": "demo://resource/dynamic/text/7"}, "{}"},
	} {
		if got := string(c.Request(step.method, step.params)); !strings.Contains(got, step.want) {
			t.Errorf("%s lacks %s: %.600s", step.method, step.want, got)
		}
	}
	c.Execute("all.toggle-subscriber-updates", nil).OK()
	testbed.Eventually(t, "an update comes", func() bool {
		c.Request(protocol.Ping, object{})
		return slices.ContainsFunc(c.Notifications, func(m protocol.Message) bool { return m.Method == protocol.ResourceUpdated })
	})
}
