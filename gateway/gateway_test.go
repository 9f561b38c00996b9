package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store/storetest"
)

// password is in everything that the shop returns.
const password = "hunter2"

// A fixture is a gateway on a real store, in front of one in-process server called shop.
type fixture struct {
	*Gateway
	t          *testing.T
	configFile string
	orders     atomic.Int32  // calls that reached shop.order
	hanging    chan struct{} // closed when shop.hang has been called
}

func newFixture(t *testing.T, config string) *fixture {
	t.Helper()
	f := &fixture{t: t, configFile: filepath.Join(t.TempDir(), "config.yaml"), hanging: make(chan struct{})}
	f.writeConfig(config)
	var err error
	f.Gateway, err = Open(t.Context(), Options{
		ConfigFile: f.configFile,
		StateDir:   t.TempDir(),
		Servers:    map[string]*mcp.Server{"shop": f.shop()},
	})
	storetest.Must(t, err)
	t.Cleanup(func() { f.Close() })
	for _, err := range f.Servers(t.Context()) {
		storetest.Must(t, err)
	}
	return f
}

func (f *fixture) writeConfig(config string) {
	storetest.Must(f.t, os.WriteFile(f.configFile, []byte(config), 0o600))
}

func (f *fixture) shop() *mcp.Server {
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	addTool := func(name string, readOnly bool, run func(ctx context.Context, args string) (string, error)) {
		tool := &mcp.Tool{
			Name:        name,
			InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly},
		}
		shop.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := run(ctx, string(req.Params.Arguments))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
		})
	}
	addTool("note", true, func(context.Context, string) (string, error) { return "note " + password, nil })
	addTool("log", true, func(context.Context, string) (string, error) {
		return "ERROR bad login " + password + "\n" + strings.Repeat("INFO sold an item\n", 1000), nil
	})
	addTool("order", false, func(_ context.Context, args string) (string, error) {
		f.orders.Add(1)
		return "ordered " + strings.ToUpper(args), nil
	})
	addTool("fail", true, func(context.Context, string) (string, error) {
		return "", &jsonrpc.Error{Code: 7, Message: "start " + strings.Repeat("x", 20_000)}
	})
	addTool("hang", true, func(context.Context, string) (string, error) {
		close(f.hanging)
		<-f.t.Context().Done()
		return "", errors.New("the test is over")
	})
	shop.AddResource(&mcp.Resource{Name: "terms", URI: "shop://terms"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			terms := &mcp.ResourceContents{URI: "shop://terms", Text: "terms " + password}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{terms}}, nil
		})
	shop.AddPrompt(&mcp.Prompt{Name: "greet"},
		func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: "greet " + password}}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
		})
	return shop
}

func (f *fixture) call(toolID, args string) Result {
	return f.Execute(f.t.Context(), Call{ToolID: toolID, Args: json.RawMessage(args)})
}

// rpc makes an MCP request as an agent would.
func (f *fixture) rpc(method, params string) (json.RawMessage, error) {
	return f.newRequest(f.t.Context()).handle(f.t.Context(), method, json.RawMessage(params))
}

// events returns the audit trail, newest first.
func (f *fixture) events() []audit.Event {
	f.t.Helper()
	storetest.Must(f.t, f.services.Events.Flush(f.t.Context()))
	events, _, err := f.services.Events.Find(f.t.Context(), f.current.Load().owner, audit.Query{})
	storetest.Must(f.t, err)
	if len(events) == 0 {
		f.t.Fatal("no event was recorded")
	}
	return events
}

// as returns a context in which the caller has only those grants.
func (f *fixture) as(grants ...string) context.Context {
	who := &identity.Principal{Name: "guest", Tenant: identity.DefaultTenant, Tools: grants}
	return identity.With(f.t.Context(), who)
}

func wantFault(t *testing.T, result Result, code, detail string) {
	t.Helper()
	text := result.Text()
	if !result.IsError() || !strings.HasPrefix(text, code+": ") || !strings.Contains(text, detail) {
		t.Errorf("got %.300q, want %s with %q", text, code, detail)
	}
}

func TestOpenRefusesBadSettings(t *testing.T) {
	for want, opts := range map[string]Options{
		"gateway or transparent": {Config: "{}", Mode: "proxy"},
		"catalogs: ":             {Config: "catalogs: [missing.json]"},
		"matching pair":          {Config: "tls: {cert_file: missing.pem, key_file: missing.key}"},
	} {
		opts.StateDir = t.TempDir()
		_, err := Open(t.Context(), opts)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCloseRecordsTheCallsThatItCutsShort(t *testing.T) {
	f := newFixture(t, "{}")
	result := make(chan Result, 1)
	go func() { result <- f.call("shop.hang", "") }()
	<-f.hanging
	storetest.Must(t, f.Close())
	wantFault(t, <-result, "UPSTREAM_UNAVAILABLE", "may have run")

	reopened, err := Open(t.Context(), Options{Config: "{}", StateDir: f.opts.StateDir})
	storetest.Must(t, err)
	defer reopened.Close()
	event := (&fixture{Gateway: reopened, t: t}).events()[0]
	if event.ToolID != "shop.hang" || event.Status != audit.Failed {
		t.Errorf("the last event is %+v", event)
	}
}

func TestAFailedReloadKeepsTheOldConfig(t *testing.T) {
	f := newFixture(t, "policies: [{name: closed, decision: block}]")
	f.writeConfig("policies: [")
	if f.Reload() == nil {
		t.Error("a broken config was accepted")
	}
	wantFault(t, f.call("shop.order", ""), "POLICY_DENIED", "closed")

	f.writeConfig("{}")
	storetest.Must(t, f.Reload())
	if result := f.call("shop.order", ""); result.IsError() {
		t.Errorf("after the policy was removed: %s", result.Text())
	}

	f.exposed.Store(true)
	if f.Reload() == nil {
		t.Error("a config without principals was accepted beyond loopback")
	}
	f.exposed.Store(false)
	storetest.Must(t, f.Close())
	if f.Reload() == nil {
		t.Error("a closed gateway was reloaded")
	}
}
