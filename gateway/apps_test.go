package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

const chartPage = "ui://charts/view"

var appHost = object{"extensions": object{protocol.AppsExtension: object{}}}

// newCharts returns a server with an app. All its results are large.
func newCharts(name string) *mcp.Server {
	server := newDatabase(name)
	rows := func(json.RawMessage) *mcp.CallToolResult {
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: testbed.LogWithOneFailure(1000)}},
			StructuredContent: object{"from": name},
		}
	}
	addTool(server, "chart", mcp.Meta{"ui": object{"resourceUri": chartPage}}, rows)
	addTool(server, "refresh", mcp.Meta{"ui": object{"visibility": []string{"app"}}}, rows)
	addTool(server, "rows", nil, rows)
	return server
}

func toolsOf(c *testbed.Client) map[string][]byte {
	tools := map[string][]byte{}
	for tool := range rawjson.Elements(rawjson.Get(c.Request(protocol.ListTools, object{}), "tools")) {
		tools[rawjson.GetString(tool, "name")] = tool
	}
	return tools
}

func TestAnAppWorksInEitherMode(t *testing.T) {
	for _, mode := range []string{"gateway", "transparent"} {
		servers := map[string]*mcp.Server{"bank": newDatabase("bank"), "charts": newCharts("charts")}
		c := connect(t, openWith(t, "mode: "+mode, servers), appHost)
		tools := toolsOf(c)
		if rawjson.GetString(tools["charts__chart"], "_meta", "ui", "resourceUri") != chartPage || tools["refresh"] == nil {
			t.Errorf("%s mode listed %s", mode, tools)
		}
		if page := wantRead(t, c, chartPage, "charts "); strings.Count(page, "<p>") != 5000 {
			t.Errorf("the page has only %d bytes", len(page))
		}
		drawn := c.Call("charts__chart", object{})
		if drawn.Handle() == "" || rawjson.GetString(drawn.JSON, "structuredContent", "from") != "charts" {
			t.Errorf("the model needs a summary, and the page its data: %.300s", drawn.JSON)
		}
		for _, name := range []string{"refresh", "rows"} {
			c.Call(name, object{}).OK(testbed.LogWithOneFailure(1000))
		}
	}
}

func TestAToolForAppsOnlyDoesNotReachTheModel(t *testing.T) {
	g := openWith(t, "pinned: ['charts.*']", map[string]*mcp.Server{"charts": newCharts("charts")})
	host, plain := connect(t, g, appHost), connect(t, g, object{})
	if cards := host.Browse("refresh").Text(); strings.Contains(cards, "charts.refresh") {
		t.Errorf("browsed %s", cards)
	}
	host.Execute("charts.refresh", nil).Refused("TOOL_NOT_FOUND")
	for name := range toolsOf(plain) {
		if strings.Contains(name, "refresh") {
			t.Errorf("a client without apps got %s", name)
		}
	}
	if plain.Await(plain.Send(protocol.CallTool, object{"name": "refresh"})).Error == nil {
		t.Error("a client without apps could call it")
	}
}

func TestTwoServersWithTheSameApp(t *testing.T) {
	c := connect(t, openWith(t, "{}", map[string]*mcp.Server{"a": newCharts("a"), "b": newCharts("b")}), appHost)
	page := rawjson.GetString(toolsOf(c)["b__chart"], "_meta", "ui", "resourceUri")
	if !strings.HasPrefix(page, protocol.PageScheme) || len(wantRead(t, c, page, "b "+chartPage)) < 50_000 {
		t.Errorf("the page %s is not whole, or not a page", page)
	}
	refusal := c.Await(c.Send(protocol.CallTool, object{"name": "refresh"})).Error
	if refusal == nil || !strings.Contains(refusal.Message, "a.refresh or b.refresh") {
		t.Errorf("a name that both use got %v", refusal)
	}
}
