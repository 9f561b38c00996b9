package supervisor_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

// A flavour is one way of serving MCP over HTTP.
type flavour struct {
	name string
	sse  bool
	opts mcp.StreamableHTTPOptions
}

var (
	stateful  = flavour{name: "stateful"}
	stateless = flavour{name: "stateless", opts: mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}}
	plainJSON = flavour{name: "json", opts: mcp.StreamableHTTPOptions{JSONResponse: true}}
	olderSSE  = flavour{name: "sse", sse: true}
)

func each(t *testing.T, test func(*testing.T, *fixture), flavours ...flavour) {
	for _, flavour := range flavours {
		t.Run(flavour.name, func(t *testing.T) {
			t.Parallel()
			test(t, serve(t, flavour))
		})
	}
}

// A fixture is a server of the SDK on loopback.
type fixture struct {
	*httptest.Server
	flavour
	sdk       atomic.Pointer[mcp.Server]
	handler   atomic.Pointer[http.Handler]
	onCall    atomic.Pointer[http.HandlerFunc] // if set, takes the POSTs of tools/call
	runs      atomic.Int32
	cancelled atomic.Int32
}

func serve(t *testing.T, flavour flavour) *fixture {
	f := &fixture{flavour: flavour}
	f.forget()
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if onCall := f.onCall.Load(); onCall != nil && r.Header.Get(protocol.HeaderMethod) == protocol.CallTool {
			(*onCall)(w, r)
			return
		}
		(*f.handler.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(func() { f.CloseClientConnections(); f.Close() })
	return f
}

// forget puts a new server, which knows no session, behind the same address.
func (f *fixture) forget() {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixture"}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	server.AddResource(&mcp.Resource{Name: "r", URI: "test://r"}, nil)
	for name, handler := range map[string]mcp.ToolHandler{
		"echo": f.echo, "hang": f.hang, "steps": steps, "elicit": elicit, "rounds": rounds, "detach": f.detach,
	} {
		addTool(server, name, handler)
	}
	get := func(*http.Request) *mcp.Server { return server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(get, &f.opts)
	if f.sse {
		handler = mcp.NewSSEHandler(get, nil)
	}
	f.sdk.Store(server)
	f.handler.Store(&handler)
}

func (f *fixture) intercept(handler http.HandlerFunc) { f.onCall.Store(&handler) }

func addTool(server *mcp.Server, name string, handler mcp.ToolHandler) {
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, handler)
}

func structured(value any) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: value}
}

func (f *fixture) echo(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.runs.Add(1)
	return structured(r.Params.Arguments), nil
}

func (f *fixture) hang(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.runs.Add(1)
	select {
	case <-ctx.Done():
		f.cancelled.Add(1)
	case <-time.After(3 * time.Second):
	}
	return structured(nil), nil
}

func (f *fixture) detach(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	r.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 20 * time.Millisecond})
	return f.echo(ctx, r)
}

func steps(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	for step := range 3 {
		progress := &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: float64(step + 1)}
		if err := r.Session.NotifyProgress(ctx, progress); err != nil {
			return nil, err
		}
	}
	return structured(nil), nil
}

func question() *mcp.ElicitParams {
	return &mcp.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)}
}

func elicit(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, err := r.Session.Elicit(ctx, question())
	return structured(answer), err
}

func rounds(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if state := r.Params.RequestState; len(state) < 2 {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": question()}, RequestState: state + "x"}, nil
	}
	return structured(r.Params.InputResponses["who"]), nil
}

// An agent accepts every question, and records what it is told and asked.
type agent struct {
	mu    sync.Mutex
	heard []protocol.Message
}

func (a *agent) context(t *testing.T) context.Context {
	hear := func(method string, params json.RawMessage) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.heard = append(a.heard, protocol.Message{Method: method, Params: params})
	}
	return protocol.WithCaller(context.WithoutCancel(t.Context()), &protocol.Caller{
		Client:       a,
		Capabilities: func() json.RawMessage { return json.RawMessage(`{"elicitation":{"form":{}}}`) },
		Notify:       hear,
		Ask: func(_ context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			hear(method, params)
			return json.RawMessage(`{"action":"accept","content":{"name":"Ada"}}`), nil
		},
	})
}

// values returns one member of the parameters of each message heard with that method.
func (a *agent) values(method, key string) (values []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.heard {
		if m.Method == method {
			values = append(values, string(rawjson.Get(m.Params, key)))
		}
	}
	return values
}

func start(ctx context.Context, t *testing.T, opts supervisor.Options) *supervisor.Server {
	if opts.HTTPClient == nil { // closing any httptest server closes the default transport's idle connections, under parallel tests
		opts.HTTPClient = &http.Client{Transport: &http.Transport{}}
		t.Cleanup(opts.HTTPClient.CloseIdleConnections)
	}
	opts.Name = "test"
	server := supervisor.Start(ctx, opts)
	t.Cleanup(server.Close)
	return server
}

func connect(ctx context.Context, t *testing.T, opts supervisor.Options) *supervisor.Server {
	t.Helper()
	server := start(ctx, t, opts)
	if err := server.Wait(ctx); err != nil {
		t.Fatal(err)
	}
	return server
}

func call(ctx context.Context, server *supervisor.Server, tool, arguments string) (json.RawMessage, error) {
	return server.Call(ctx, protocol.CallTool, rawjson.Object{}.String("name", tool).Raw("arguments", []byte(arguments)).Bytes())
}

func expect(ctx context.Context, t *testing.T, server *supervisor.Server, tool, arguments, want string) {
	t.Helper()
	if result, err := call(ctx, server, tool, arguments); err != nil || !strings.Contains(string(result), want) {
		t.Fatalf("%s: %.300s, %v; want %s", tool, result, err, want)
	}
}

func (a *agent) expect(t *testing.T, method, key string, want ...string) {
	t.Helper()
	if got := a.values(method, key); !slices.Equal(got, want) {
		t.Errorf("%s: %q, want %q", method, got, want)
	}
}
