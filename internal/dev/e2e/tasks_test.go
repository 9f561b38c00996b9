package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

const taskServer = "contextweaver/internal/dev/testbed/taskserver"

// A taskAgent is a client of the modern era that declares the tasks extension.
type taskAgent struct {
	t          *testing.T
	url, token string
}

func (a taskAgent) exchange(method string, params object) protocol.Message {
	a.t.Helper()
	request := protocol.Message{ID: []byte("1"), Method: method}
	request.Params = testbed.Marshal(a.t, testbed.With(params, "_meta", object{
		mcp.MetaKeyProtocolVersion:    protocol.FirstModern,
		mcp.MetaKeyClientCapabilities: protocol.WithTasks(nil, true),
	}))
	post, _ := http.NewRequestWithContext(a.t.Context(), http.MethodPost, a.url, strings.NewReader(string(request.Append(nil))))
	post.Header = protocol.MirrorHeaders(request, nil)
	post.Header.Set(protocol.HeaderVersion, protocol.FirstModern)
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json, text/event-stream")
	post.Header.Set("Authorization", "Bearer "+a.token)
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	var body json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		a.t.Fatal(err)
	}
	m, _ := protocol.Parse(body)
	return m
}

func (a taskAgent) execute(toolID string, args object) json.RawMessage {
	return a.exchange(protocol.CallTool, object{"name": "tool_execute", "arguments": object{"tool_id": toolID, "args": args}}).Result
}

// start returns the parameters that name the task with which a tool answers.
func (a taskAgent) start(toolID string, args object) object {
	a.t.Helper()
	result := a.execute(toolID, args)
	if rawjson.GetString(result, "resultType") != "task" {
		a.t.Fatalf("%s is no task", result)
	}
	return object{"taskId": rawjson.GetString(result, "taskId")}
}

func TestATaskIsItsPrincipalsAndOutlivesItsGateway(t *testing.T) {
	t.Parallel()
	jobs := testbed.StartHTTP(t, exec.Command(testbed.Build(t, taskServer), "-http"))
	state := t.TempDir()
	config := teamConfig(t)
	config["mcpServers"] = object{"jobs": object{"url": jobs.URL}}
	config["policies"] = []object{{"name": "no deleting", "tools": []string{"jobs.confirm_delete"}, "decision": "block"}}
	first := testbed.ServeHTTP(t, state, config)
	ada := taskAgent{t, first.URL, token("ada")}
	testbed.NewReply(t, ada.execute("jobs.confirm_delete", nil)).Refused("POLICY_DENIED")
	large := ada.start("jobs.slow_compute", object{"seconds": 0, "label": "ERROR lost a parcel\n" + parcels()})
	endless := ada.start("jobs.slow_compute", object{"seconds": 3600})
	broken := ada.start("jobs.protocol_error_job", nil)
	first.Terminate()
	first.Wait()

	second := testbed.ServeHTTP(t, state, config)
	for _, name := range []string{"bob", "rival"} {
		for _, method := range []string{protocol.GetTask, protocol.UpdateTask, protocol.CancelTask} {
			m := taskAgent{t, second.URL, token(name)}.exchange(method, large)
			if m.Error == nil || m.Error.Code != jsonrpc.CodeInvalidParams {
				t.Errorf("%s for %s: %s", method, name, m.Append(nil))
			}
		}
	}
	ada.url = second.URL
	fetch := func() testbed.Reply {
		return testbed.NewReply(t, rawjson.Get(ada.exchange(protocol.GetTask, large).Result, "result"))
	}
	summary := fetch()
	if again := fetch(); again.Text() != summary.OK("lost a parcel") {
		t.Errorf("the second fetch gives %s", again.Text())
	}
	ada.exchange(protocol.CancelTask, endless)
	if got := ada.exchange(protocol.GetTask, broken).Result; rawjson.GetString(got, "error", "message") != "the job broke" {
		t.Errorf("the failed task is %s", got)
	}

	session := connectAs(t, second, "ada")
	session.View(summary.Handle(), "lines", "1-1").OK("computed ERROR lost a parcel")
	trail := session.Call("tool_execute", object{"tool_id": "weaver.get_recent_traces", "max_tokens": 8000}).
		OK(summary.Handle(), `"status":"cancelled"`, `"status":"error"`)
	if strings.Count(trail, `"jobs.`) != 4 || strings.Contains(trail, `"started"`) {
		t.Errorf("want one finished event for each call, got %s", trail)
	}
}

func TestTheGatewayWaitsForAnAgentWithoutTasks(t *testing.T) {
	t.Parallel()
	config := object{"mcpServers": object{"jobs": object{"command": testbed.Build(t, taskServer)}}}
	agent := testbed.Start(t, testbed.Command(t, "serve", t.TempDir(), config))
	agent.Answer = func(protocol.Message) json.RawMessage {
		return json.RawMessage(`{"action":"accept","content":{"name":"Ada"}}`)
	}
	agent.Initialize(object{"elicitation": object{}})
	agent.Execute("jobs.multi_input", nil).OK("both answered")
	agent.Execute("jobs.test_tool_with_task", nil).OK("Hello, Ada!")
	agent.Execute("jobs.protocol_error_job", nil).Refused("UPSTREAM_ERROR", "the job broke")
	if failed := agent.Execute("jobs.failing_job", nil); string(failed.JSON) != `{"content":[{"type":"text","text":"the job failed"}],"isError":true}` {
		t.Errorf("got %s", failed.JSON)
	}
}

// The official everything-server has a tool that requires a task of the legacy era, and takes four seconds.
func TestLegacyTasks(t *testing.T) {
	t.Parallel()
	const research = "simulate-research-query"
	server := object{
		"command": "node", "prefix": "",
		"args": []string{testbed.NodeModule(t, "@modelcontextprotocol/server-everything/dist/index.js")},
	}
	config := object{"mcpServers": object{"all": server}, "pinned": []string{"all." + research}}
	t.Run("relayed", func(t *testing.T) {
		t.Parallel()
		gateway := testbed.ServeHTTP(t, t.TempDir(), testbed.With(config, "firewall", object{"threshold_bytes": 500, "budget_tokens": 150}))
		gateway.Client(t, "").Initialize(object{}).Execute("all.echo", object{"message": "up"}).OK()
		seen := runStrictClient(t, gateway.URL, research, `{"topic":"python","ambiguous":true}`)
		if seen.Steps[0] != "taskCreated" || rawjson.Get(seen.Result, "_meta", protocol.RelatedTask) == nil {
			t.Errorf("the client saw %v, then %s", seen.Steps, seen.Result)
		}
		handle := testbed.NewReply(t, seen.Result).Handle()
		gateway.Client(t, "").Initialize(object{}).View(handle, "grep", "Clarification").OK("the snake")
	})
	t.Run("awaited", func(t *testing.T) {
		t.Parallel()
		reply := testbed.Serve(t, t.TempDir(), config).Execute("all."+research, object{"topic": "tides"})
		reply.OK("Research Report: tides")
		if strings.Contains(string(reply.JSON), protocol.RelatedTask) {
			t.Errorf("the result names a task that the agent never had: %s", reply.JSON)
		}
	})
}
