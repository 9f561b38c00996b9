package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/mcp/outbound"
	"contextweaver/internal/mcp/protocol"
)

const (
	listTimeout = time.Minute
	// maxInstructionBytes is how much of a server's instructions is kept. It is more than an agent is shown.
	maxInstructionBytes = 16 << 10
)

// listTools reads every page of the server's tools. A tool that cannot be read
// is left out alone, and one that has not changed keeps its compiled schema.
func (s *Server) listTools(ctx context.Context, conn *outbound.Conn) (_ []*catalog.Tool, err error) {
	defer s.recoverPanic(&err)
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	definitions, err := conn.List(ctx, protocol.ListTools, "tools")
	if err != nil && conn.Server.Capabilities.Tools == nil && conn.Err() == nil {
		return nil, nil // it never claimed to have any
	}
	if err != nil {
		return nil, err
	}
	earlier := s.state.Load().tools
	unchanged := func(tool *catalog.Tool, definition json.RawMessage) bool { return bytes.Equal(tool.Raw, definition) }
	if slices.EqualFunc(earlier, definitions, unchanged) {
		return earlier, nil
	}
	known := map[string]*catalog.Tool{}
	for _, tool := range earlier {
		known[string(tool.Raw)] = tool
	}
	tools := make([]*catalog.Tool, 0, len(definitions))
	for _, definition := range definitions {
		tool := known[string(definition)]
		if tool == nil {
			if tool, err = catalog.ParseTool(s.opts.Name, definition); err != nil {
				s.opts.Logger.Warn("skipping a tool", "error", err)
				continue
			}
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// describe returns what a server says that it is for.
func describe(server *mcp.InitializeResult) string {
	firstParagraph, _, _ := strings.Cut(strings.TrimLeft(server.Instructions, "# \t\r\n"), "\n\n")
	if server.ServerInfo == nil {
		return firstParagraph
	}
	return cmp.Or(server.ServerInfo.Description, firstParagraph, server.ServerInfo.Title)
}

func instructionsOf(server *mcp.InitializeResult) string {
	text := strings.TrimSpace(server.Instructions)
	return strings.ToValidUTF8(text[:min(len(text), maxInstructionBytes)], "")
}

func (s *Server) inputSchema(name string) json.RawMessage {
	for _, tool := range s.state.Load().tools {
		if tool.Name == name {
			return tool.InputSchema
		}
	}
	return nil
}
