package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

const rule = "Open a session first."

func instructing(instructions string) map[string]*mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, &mcp.ServerOptions{Instructions: instructions})
	addTool(server, "page", nil, func(json.RawMessage) *mcp.CallToolResult {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "no session"}}}
	})
	return map[string]*mcp.Server{"wiki": server}
}

func TestInstructionsComeOnceWithWhateverShowsAToolFirst(t *testing.T) {
	g := openWith(t, "{}", instructing("A wiki.\n\n"+rule))
	for name, first := range map[string]func(*testbed.Client) testbed.Reply{
		"search":  func(c *testbed.Client) testbed.Reply { return c.Browse("page") },
		"hydrate": func(c *testbed.Client) testbed.Reply { return c.Call(hydrateTool, object{"tool_id": "wiki.page"}) },
		"failure": func(c *testbed.Client) testbed.Reply { return c.Execute("wiki.page", nil) },
	} {
		c := connect(t, g, object{})
		if text := first(c).Text(); !strings.Contains(text, "from the server wiki") || !strings.Contains(text, "> "+rule) {
			t.Errorf("%s gave %s", name, text)
		}
		if text := first(c).Text() + c.Browse("page").OK("path /wiki"); strings.Contains(text, rule) {
			t.Errorf("after %s they came again: %s", name, text)
		}
		c.Call(browseTool, object{"path": "/wiki"}).OK(rule)
	}
}

func TestInstructionsAreBoundedAndListedOnce(t *testing.T) {
	for _, more := range []string{"", strings.Repeat("é", 9000), strings.Repeat("\nx", 500)} {
		c := connect(t, openWith(t, "mode: transparent", instructing(rule+more)), object{})
		opening := rawjson.GetString(c.Opening, "instructions")
		description := rawjson.GetString(toolsOf(c)["wiki__page"], "description")
		all := opening + description
		if strings.Count(all, "> "+rule) != 1 || strings.Contains(all, "left out") != (more != "") {
			t.Errorf("got %.500s", all)
		}
		if len(opening) > maxHandshakeBytes || len(description) > len("page\n\n")+maxInstructionBytes {
			t.Errorf("%d and %d bytes", len(opening), len(description))
		}
	}
}

func TestInstructionsNeedAGrant(t *testing.T) {
	f := &fixture{Gateway: openWith(t, "mode: transparent", instructing(rule)), t: t}
	for grant, want := range map[string]bool{"wiki.*": true, "other.*": false} {
		if got := f.newRequest(f.as(grant)).handshakeInstructions(0); strings.Contains(got, rule) != want {
			t.Errorf("with %s: %s", grant, got)
		}
	}
}

func TestARealServersInstructionsAreKnownBeforeItStarts(t *testing.T) {
	config := testbed.Marshal(t, object{"mcpServers": object{"all": testbed.RealServer(t, "everything")}})
	opts := Options{Config: string(config), StateDir: t.TempDir(), ExpectAgent: true}
	first, err := Open(t.Context(), opts)
	storetest.Must(t, err)
	defer first.Close()
	c := connect(t, first, object{})
	c.Execute("all.echo", object{"message": "up"}).OK()
	c.Browse("echo").OK("Instructions from the server all")
	c.Request(protocol.Ping, object{})

	testbed.Eventually(t, "another gateway knows them", func() bool {
		second, err := Open(t.Context(), opts) // its server waits for an agent, and so is not up
		storetest.Must(t, err)
		defer second.Close()
		r := second.newRequest(t.Context())
		return r.serverInstructions("all") != "" && r.fleet.Server("all").Err() != nil
	})
}
