package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

// An sdkAgent is the Go SDK's client, connected to a gateway in transparent mode.
type sdkAgent struct {
	*mcp.ClientSession
	t     *testing.T
	heard sync.Map // of strings that describe its notifications
}

// inEveryEra runs a test with a client of each era on each transport that has it, in front of a server.
func inEveryEra(t *testing.T, server object, test func(*sdkAgent)) {
	for _, name := range []string{
		"sse 2024-11-05", "http 2025-03-26", "http " + protocol.LastLegacy, "stdio " + protocol.LastLegacy, "http " + protocol.FirstModern, "stdio " + protocol.FirstModern,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind, protocol, _ := strings.Cut(name, " ")
			a := &sdkAgent{t: t}
			client := mcp.NewClient(&mcp.Implementation{Name: "test"}, a.options())
			client.AddRoots(&mcp.Root{URI: "file:///project"})
			var err error
			a.ClientSession, err = client.Connect(t.Context(), sdkTransport(t, kind, server), &mcp.ClientSessionOptions{ProtocolVersion: protocol})
			a.check(err)
			defer a.Close()
			if got := a.InitializeResult().ProtocolVersion; got != protocol {
				t.Fatalf("the version is %s", got)
			}
			test(a)
		})
	}
}

func sdkTransport(t *testing.T, kind string, server object) mcp.Transport {
	switch kind {
	case "sse":
		return &mcp.SSEClientTransport{Endpoint: serveTransparently(t, server).Base + "/sse"}
	case "http":
		return &mcp.StreamableClientTransport{Endpoint: serveTransparently(t, server).URL}
	}
	config := object{"mcpServers": object{"only": server}, "mode": "transparent"}
	return &mcp.CommandTransport{Command: testbed.Command(t, "serve", t.TempDir(), config)}
}

func (a *sdkAgent) options() *mcp.ClientOptions {
	hear := func(what ...any) { a.heard.Store(strings.TrimSpace(fmt.Sprintln(what...)), true) }
	return &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: object{"name": "Ada", "color": "green"}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "none", Content: &mcp.TextContent{Text: "Paris"}}, nil
		},
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) { hear("log", r.Params.Data) },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			hear(r.Params.ProgressToken, r.Params.Progress)
		},
		ResourceUpdatedHandler:   func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { hear("updated", r.Params.URI) },
		ToolListChangedHandler:   func(context.Context, *mcp.ToolListChangedRequest) { hear("tools") },
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { hear("prompts") },
	}
}

// call calls a tool, asking for its progress and logs.
func (a *sdkAgent) call(name string, args object) testbed.Reply {
	a.t.Helper()
	meta := mcp.Meta{"progressToken": "step"}
	if protocol.IsModern(a.InitializeResult().ProtocolVersion) {
		meta[mcp.MetaKeyLogLevel] = "info"
	} else {
		a.check(a.SetLoggingLevel(a.t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}))
	}
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Meta: meta, Name: name, Arguments: args})
	a.check(err)
	return testbed.NewReply(a.t, testbed.Marshal(a.t, result))
}

func (a *sdkAgent) hears(what string) {
	a.t.Helper()
	testbed.Eventually(a.t, "the client hears "+what, func() bool { _, ok := a.heard.Load(what); return ok })
}

func (a *sdkAgent) check(err error) {
	if err != nil {
		a.t.Helper()
		a.t.Fatal(err)
	}
}

func TestEveryClientWithAnOldServer(t *testing.T) {
	t.Parallel()
	inEveryEra(t, testbed.With(testbed.Mock(t), "prefix", ""), func(a *sdkAgent) {
		ask := func(method string, params object) testbed.Reply {
			return a.call("ask", object{"method": method, "params": params})
		}
		ask(protocol.Elicit, object{"message": "Who?", "requestedSchema": object{"type": "object", "properties": object{}}}).OK(`"name":"Ada"`)
		ask(protocol.Sample, object{"messages": []any{}, "maxTokens": 5}).OK("Paris")
		ask(protocol.ListRoots, nil).OK("file:///project")
		a.call("wait", object{"steps": 2, "progress": true}).OK("waited")
		a.hears("step 1")
		a.call("notify", object{"method": protocol.Log, "params": object{"level": "error", "data": "disk is full"}}).OK()
		a.hears("log disk is full")
		a.heard.Delete("tools")
		a.call("grow", object{}).OK()
		a.hears("tools")
	})
}

func TestEveryClientWithANewServer(t *testing.T) {
	t.Parallel()
	inEveryEra(t, everything(t), func(a *sdkAgent) {
		a.call("test_input_required_result_multi_round", object{}).OK("Ada likes green")
		a.call("test_input_required_result_sampling", object{}).OK("Paris")
		a.call("test_input_required_result_list_roots", object{}).OK("file:///project")
		a.call("test_tool_with_progress", object{}).OK()
		a.hears("step 50")
		a.call("test_tool_with_logging", object{}).OK()
		a.hears("log Tool processing data")
		for _, list := range []string{"tool", "prompt"} {
			a.heard.Delete(list + "s")
			a.call("test_trigger_"+list+"_change", object{}).OK()
			a.hears(list + "s")
		}
	})
}

func TestEveryClientSubscribesInEitherEra(t *testing.T) {
	t.Parallel()
	const uri = "test://watched-resource"
	for _, protocol := range []string{protocol.LastLegacy, protocol.FirstModern} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			inEveryEra(t, testbed.With(everything(t), "protocol_version", protocol), func(a *sdkAgent) {
				a.check(a.Subscribe(a.t.Context(), &mcp.SubscribeParams{URI: uri}))
				a.hears("updated " + uri)
				a.check(a.Unsubscribe(a.t.Context(), &mcp.UnsubscribeParams{URI: uri}))
			})
		})
	}
}

// The conformance server completes nothing, so this server is one that does.
func TestEveryClientGetsCompletionsInEitherEra(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "cities"}, &mcp.ServerOptions{
		CompletionHandler: func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{r.Params.Ref.Name, r.Params.Argument.Value + "is"}}}, nil
		},
	})
	server.AddPrompt(&mcp.Prompt{Name: "visit"}, nil)
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless ", stateless), func(t *testing.T) {
			inEveryEra(t, remoteServer(t, server, stateless), func(a *sdkAgent) {
				result, err := a.Complete(a.t.Context(), &mcp.CompleteParams{
					Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "only__visit"}, Argument: mcp.CompleteParamsArgument{Name: "city", Value: "Par"},
				})
				a.check(err)
				if got := strings.Join(result.Completion.Values, " "); got != "visit Paris" {
					a.t.Errorf("got %q", got)
				}
			})
		})
	}
}

func TestEveryClientCanCancel(t *testing.T) {
	t.Parallel()
	var cancelled sync.Map // of the names of tests
	server := mcp.NewServer(&mcp.Implementation{Name: "slow"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, r *mcp.CallToolRequest, args object) (*mcp.CallToolResult, any, error) {
		_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
		<-ctx.Done()
		cancelled.Store(args["test"], true)
		return nil, nil, ctx.Err()
	})
	inEveryEra(t, testbed.With(remoteServer(t, server, false), "call_timeout", "1h"), func(a *sdkAgent) {
		ctx, cancel := context.WithCancel(a.t.Context())
		defer cancel()
		call := &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "step"}, Name: "only__wait", Arguments: object{"test": a.t.Name()}}
		go func() { _, _ = a.CallTool(ctx, call) }()
		a.hears("step 1")
		cancel()
		testbed.Eventually(a.t, "the server's tool is cancelled", func() bool { _, ok := cancelled.Load(a.t.Name()); return ok })
	})
}

// remoteServer serves a server over HTTP, in the newer era if it is stateless, and returns its config.
func remoteServer(t *testing.T, server *mcp.Server, stateless bool) object {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
	remote := httptest.NewServer(handler)
	t.Cleanup(remote.Close)
	return object{"url": remote.URL}
}
