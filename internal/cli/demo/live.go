package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/firewall"
	"contextweaver/gateway"
	"contextweaver/internal/mcp/content"
)

// runOverMCP runs the first scenario again, with the SDK's client on the other end of two pipes.
func runOverMCP(ctx context.Context, s *session) error {
	gatewayIn, clientOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer gatewayIn.Close()
	clientIn, gatewayOut, err := os.Pipe()
	if err != nil {
		return err
	}
	go func() {
		defer gatewayOut.Close()
		_ = s.Serve(ctx, gatewayIn, gatewayOut) // the client reports what goes wrong
	}()
	client := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil)
	connection, err := client.Connect(ctx, &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		return err
	}
	defer connection.Close()

	var names []string
	for tool, err := range connection.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		names = append(names, tool.Name)
	}
	version := connection.InitializeResult().ProtocolVersion
	s.step(fmt.Sprintf("An MCP client connects (protocol %s) and lists the tools", version), strings.Join(names, ", "))
	return runRevenueDrop(ctx, s, mcpTools{connection})
}

// mcpTools is the gateway seen through an MCP session.
type mcpTools struct{ session *mcp.ClientSession }

type arguments = map[string]any

func (t mcpTools) Browse(ctx context.Context, query gateway.Query) gateway.Result {
	return t.call(ctx, "tool_browse", arguments{"query": query.Text})
}

func (t mcpTools) Hydrate(ctx context.Context, toolID string) gateway.Result {
	return t.call(ctx, "tool_hydrate", arguments{"tool_id": toolID})
}

func (t mcpTools) View(ctx context.Context, view gateway.View) gateway.Result {
	return t.call(ctx, "tool_view", arguments{"handle": view.Handle, "max_tokens": view.MaxTokens})
}

// Execute reads the handle and the facts from the summary's text, which is all that a client gets.
func (t mcpTools) Execute(ctx context.Context, call gateway.Call) gateway.Result {
	reply := t.call(ctx, "tool_execute", arguments{"tool_id": call.ToolID, "args": call.Args, "intent": call.Intent})
	text := reply.Text()
	if head := regexp.MustCompile(`^(artifact:\w+) (.*)`).FindStringSubmatch(text); head != nil {
		reply.Handle, reply.Summary = head[1], &firewall.Summary{Text: text, Overview: head[2]}
		for _, fact := range regexp.MustCompile(`(?m)^(?:line|row) \d+: (.*)`).FindAllStringSubmatch(text, -1) {
			reply.Summary.Facts = append(reply.Summary.Facts, firewall.Fact{Text: fact[1]})
		}
	}
	return reply
}

func (t mcpTools) call(ctx context.Context, name string, args arguments) gateway.Result {
	reply, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	var raw []byte
	if err == nil {
		raw, err = json.Marshal(reply)
	}
	if err != nil {
		raw = content.Error(err.Error())
	}
	return gateway.Result{JSON: raw}
}
