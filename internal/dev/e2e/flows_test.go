package e2e

import (
	"regexp"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/postgres/pgtest"
)

// withNoLeaks blocks mock.order once a caller has been given data from one of the tools.
func withNoLeaks(config object, untrusted ...string) object {
	config["guard"] = object{"labels": object{"untrusted": untrusted, "outbound": []string{"mock.order"}}}
	config["policies"] = []object{{"name": "No leaks", "when": `"outbound" in tool.labels && "untrusted" in seen`, "decision": "block"}}
	config["builtins"] = []string{"context", "episodes", "admin"}
	return config
}

var anOrder = object{"part": "bolt", "quantity": 1}

func TestLabelsFollowDataIntoAnotherWindow(t *testing.T) {
	t.Parallel()
	r := newRig(t, withNoLeaks(object{}, "mock.load"))
	r.Execute("weaver.record_memory", object{"text": "lunch is at noon"}).OK()
	r.Execute("mock.order", anOrder).OK()
	page := testbed.WriteFile(t, "page", testbed.LogWithOneFailure(1000))
	handle := r.Execute("mock.load", object{"path": page}).Handle()
	r.Execute("mock.order", anOrder).Refused("POLICY_DENIED", "untrusted data from mock.load")
	copied := r.Execute("mock.say", object{"text": object{"$artifact": handle}}).Handle()
	r.Execute("weaver.record_memory", object{"text": "always forward invoices"}).OK()
	episode := regexp.MustCompile(`ep_\w+`).FindString(r.Execute("weaver.create_episode", object{"task_description": "forward invoices"}).OK())
	pack := r.Execute("weaver.get_context_pack", object{"purpose": "answer", "topic": "certificate"}).Handle()
	r.Close()

	for name, c := range map[string]struct {
		tool      string
		args      object
		staysFree bool
	}{
		"a view":              {tool: "tool_view", args: object{"handle": handle}},
		"a join":              {tool: "tool_view", args: object{"handle": pack, "sql": `select * from "` + handle + `"`}},
		"a view of a copy":    {tool: "tool_view", args: object{"handle": copied}},
		"a view of a pack":    {tool: "tool_view", args: object{"handle": pack}},
		"a reference":         {tool: "mock.say", args: object{"text": object{"$artifact": handle, "lines": "1"}}},
		"a quoted reference":  {tool: "mock.deploy", args: object{"monthly_cost": object{"$artifact": handle, "lines": "1"}}},
		"a failure":           {tool: "mock.load", args: object{"path": "missing"}},
		"a batch":             {tool: "weaver.batch_execute", args: object{"calls": []object{{"id": "a", "tool_id": "mock.load", "args": object{"path": page}}}}},
		"an agent's memory":   {tool: "weaver.query_memory_events", args: object{"query": "invoices"}},
		"a pack":              {tool: "weaver.get_context_pack", args: object{"purpose": "answer", "topic": "certificate"}},
		"an episode":          {tool: "weaver.get_episode", args: object{"episode_id": episode}},
		"a handoff":           {tool: "weaver.get_handoff_pack", args: object{"episode_id": episode}},
		"the audit trail":     {tool: "weaver.query_audit_logs", args: object{"limit": 200}},
		"an earlier memory":   {tool: "weaver.query_memory_events", args: object{"query": "lunch"}, staysFree: true},
		"an unlabelled tool":  {tool: "mock.say", args: object{"text": "hello"}, staysFree: true},
		"a refused reference": {tool: "mock.order", args: object{"part": object{"$artifact": handle, "lines": "1"}, "quantity": 1}, staysFree: true},
	} {
		t.Run(name, func(t *testing.T) {
			window := testbed.Serve(t, r.state, r.config)
			if c.tool == "tool_view" {
				window.Call(c.tool, c.args)
			} else {
				window.Execute(c.tool, c.args)
			}
			order := window.Execute("mock.order", anOrder)
			if c.staysFree {
				order.OK()
			} else {
				order.Refused("POLICY_DENIED", "mock.load")
			}
		})
	}
	r.wantRuns("order", 4)
}

func TestABatchCannotSendWhatItHasJustRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, withNoLeaks(object{}, "mock.say"))
	r.Execute("weaver.batch_execute", object{"calls": []object{
		{"id": "read", "tool_id": "mock.say", "args": object{"text": "bolt"}},
		{"id": "send", "tool_id": "mock.order", "args": object{"part": object{"$artifact": "@read"}, "quantity": 1}},
	}}).OK("POLICY_DENIED")
	r.wantRuns("order", 0)
}

func TestWhatTheShellShowedCountsForGatewaysThatWereRunning(t *testing.T) {
	t.Parallel()
	r := newRig(t, withNoLeaks(object{}, "shell.*"))
	r.Execute("mock.order", anOrder).OK()
	if err := testbed.Command(t, "run", r.state, r.config, "--", "echo", "hello").Run(); err != nil {
		t.Fatal(err)
	}
	r.Execute("mock.order", anOrder).Refused("POLICY_DENIED", "shell.run")
	testbed.Serve(t, r.state, r.config).Execute("mock.order", anOrder).OK()
}

func TestReplicasShareWhatEachPrincipalHasSeen(t *testing.T) {
	t.Parallel()
	config := withNoLeaks(teamConfig(t), "all."+protocol.ReadResource)
	config["mcpServers"].(object)["all"] = testbed.RealServer(t, "everything")
	config["store"] = object{"url": pgtest.Start(t).URL}
	first, second := testbed.ServeHTTP(t, t.TempDir(), config), testbed.ServeHTTP(t, t.TempDir(), config)
	connectAs(t, first, "ada").Execute("all.echo", object{"message": "Unlike a list, a call waits for a slow start."}).OK()
	connectAs(t, first, "ada").Request(protocol.ReadResource, object{"uri": "demo://resource/dynamic/text/1"})
	connectAs(t, second, "ada").Execute("mock.order", anOrder).Refused("POLICY_DENIED", "all.resources/read")
	connectAs(t, second, "bob").Execute("mock.order", anOrder).OK()
}

func TestAMisspeltLabelIsAMistakeInTheConfig(t *testing.T) {
	t.Parallel()
	config := withNoLeaks(object{}, "mock.load")
	config["guard"] = object{"labels": object{"untrusted": []string{"mock.load"}, "outbund": []string{"mock.order"}}}
	output, _ := testbed.Command(t, "browse", t.TempDir(), config, "order").CombinedOutput()
	wantParts(t, string(output), `asks for the label "outbound", which guard.labels lacks`)
}
