package gateway

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

type object = testbed.Object

// openWith opens a gateway in front of servers in this process, and waits for them.
func openWith(t *testing.T, config string, servers map[string]*mcp.Server) *Gateway {
	t.Helper()
	g, err := Open(t.Context(), Options{Config: config, StateDir: t.TempDir(), Servers: servers})
	storetest.Must(t, err)
	t.Cleanup(func() { g.Close() })
	for _, err := range g.Servers(t.Context()) {
		storetest.Must(t, err)
	}
	return g
}

func connect(t *testing.T, g *Gateway, capabilities object) *testbed.Client {
	c := testbed.Connect(t, g.Serve)
	t.Cleanup(c.Close)
	return c.Initialize(capabilities)
}

func addTool(server *mcp.Server, name string, meta mcp.Meta, result func(args json.RawMessage) *mcp.CallToolResult) {
	tool := &mcp.Tool{Name: name, Description: name, InputSchema: json.RawMessage(`{"type":"object"}`), Meta: meta}
	server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result(req.Params.Arguments), nil
	})
}

// newDatabase returns a server that reads any URI, listed or not, as its name and that URI.
func newDatabase(name string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: name}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			read, ok := req.(*mcp.ReadResourceRequest)
			if !ok {
				return next(ctx, method, req)
			}
			contents := &mcp.ResourceContents{URI: read.Params.URI, Text: name + " " + read.Params.URI}
			if strings.HasPrefix(contents.URI, protocol.PageScheme) {
				contents.Text += strings.Repeat("<p>A row</p>\n", 5000)
			}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
		}
	})
	server.AddResource(&mcp.Resource{Name: "schema", URI: "db://schema"}, nil)
	server.AddResource(&mcp.Resource{Name: "own", URI: name + "://own"}, nil)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "rows", URITemplate: "db://rows/{" + name + "}"}, nil)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "own", URITemplate: "db://own/{id}/" + name}, nil)
	addTool(server, "link", nil, func(args json.RawMessage) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{Name: "it", URI: rawjson.GetString(args, "uri")}}}
	})
	return server
}

func twoDatabases() map[string]*mcp.Server {
	return map[string]*mcp.Server{"prod": newDatabase("prod"), "staging": newDatabase("staging")}
}

func listed(c *testbed.Client, kind offerKind) (keys []string) {
	for item := range rawjson.Elements(rawjson.Get(c.Request(kind.list, object{}), kind.member)) {
		keys = append(keys, rawjson.GetString(item, kind.key))
	}
	return keys
}

// wantRead checks that a URI gives contents under that URI whose text begins with want, and returns the text.
func wantRead(t *testing.T, c *testbed.Client, uri, want string) string {
	t.Helper()
	contents := slices.Collect(rawjson.Elements(rawjson.Get(c.Request(protocol.ReadResource, object{"uri": uri}), "contents")))[0]
	text := rawjson.GetString(contents, "text")
	if !strings.HasPrefix(text, want) || rawjson.GetString(contents, "uri") != uri {
		t.Errorf("%s gave %.200s, want %q", uri, contents, want)
	}
	return text
}

func TestOnlyURIsThatCollideAreQualified(t *testing.T) {
	c := connect(t, openWith(t, "{}", twoDatabases()), object{})
	for kind, want := range map[offerKind]string{
		resources: "contextweaver://prod/db://schema prod://own contextweaver://staging/db://schema staging://own",
		templates: "db://own/{id}/prod contextweaver://prod/db://rows/{prod} " +
			"db://own/{id}/staging contextweaver://staging/db://rows/{staging}",
	} {
		if got := strings.Join(listed(c, kind), " "); got != want {
			t.Errorf("%s: got %s", kind.list, got)
		}
	}
	wantRead(t, c, "contextweaver://staging/db://schema", "staging db://schema")
	wantRead(t, c, "contextweaver://staging/db://rows/7", "staging db://rows/7")
	wantRead(t, c, "db://own/7/staging", "staging ")
	wantRead(t, c, "db://schema", "prod ")
}

func TestAQualifiedURINeedsTheGrant(t *testing.T) {
	f := &fixture{Gateway: openWith(t, "{}", twoDatabases()), t: t}
	ctx := f.as("prod.*")
	result, _ := f.newRequest(ctx).readResource(ctx, json.RawMessage(`{"uri":"contextweaver://staging/db://schema"}`))
	if strings.Contains(string(result), `"text":"staging`) {
		t.Errorf("read %s", result)
	}
	if list := string(f.newRequest(ctx).listOffers(ctx, resources)); strings.Contains(list, qualifier) {
		t.Errorf("a URI collides with one that the caller cannot see: %s", list)
	}
}

func TestUpdatesComeUnderTheURIThatWasSubscribed(t *testing.T) {
	const uri = "contextweaver://staging/db://schema"
	servers := twoDatabases()
	c := connect(t, openWith(t, "{}", servers), object{})
	c.Request(protocol.Subscribe, object{"uri": uri})
	testbed.Eventually(t, "an update comes", func() bool {
		_ = servers["staging"].ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "db://schema"})
		c.Request(protocol.Ping, object{})
		return slices.ContainsFunc(c.Notifications, func(m protocol.Message) bool {
			return m.Method == protocol.ResourceUpdated && rawjson.GetString(m.Params, "uri") == uri
		})
	})
}

func TestALinkLeadsToTheServerThatGaveIt(t *testing.T) {
	c := connect(t, openWith(t, "{}", twoDatabases()), object{})
	linkFrom := func(server, uri string) string {
		return rawjson.GetString(c.Execute(server+".link", object{"uri": uri}).Blocks()[0], "uri")
	}
	first, second := linkFrom("staging", "report://1"), linkFrom("prod", "report://1")
	if first != "report://1" {
		t.Errorf("a link that collides with nothing became %s", first)
	}
	wantRead(t, c, first, "staging report://1")
	wantRead(t, c, second, "prod report://1")

	listed(c, resources)
	wantRead(t, c, linkFrom("staging", "db://schema"), "staging db://schema")
	wantRead(t, c, linkFrom("staging", "contextweaver://prod/db://schema"), "staging contextweaver://prod/")
	wantRead(t, c, "note://named/in/a/text", "staging ")

	linkFrom("prod", "https://example.com/a")
	if got := linkFrom("staging", "https://example.com/a"); got != "https://example.com/a" {
		t.Errorf("a web link became %s", got)
	}
}
