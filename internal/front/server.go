// Package front is the side of the gateway that agents talk to. It speaks both
// eras of MCP over each transport, and hands every request on as raw JSON.
package front

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/version"
)

// MaxRequestBytes bounds one message from an agent.
const MaxRequestBytes = 32 << 20

// Options say what a [Server] serves.
type Options struct {
	// Handle answers a request. Its context holds the request's [wire.Caller].
	Handle func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	// Instructions tells a connecting agent how to use the server.
	Instructions func(ctx context.Context) string
	Logger       *slog.Logger
}

// A Server serves any number of agents.
type Server struct {
	opts Options
}

// NewServer returns a server that is not yet connected to anyone.
func NewServer(opts Options) *Server {
	return &Server{opts: opts}
}

// sdk returns the SDK's server that opens one conversation.
func (s *Server) sdk(ctx context.Context) *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: version.Name, Version: version.Number}, &mcp.ServerOptions{
		Instructions: s.opts.Instructions(ctx),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
}
