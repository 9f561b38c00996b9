// Package inbound is the side of the gateway that agents talk to. It speaks both
// eras of MCP over each transport, and hands every request on as raw JSON.
//
// Make a [Server] with [NewServer], then call [Server.ServeStream] for stdio or
// [Server.NewHTTP] for HTTP. On every transport a message goes through
// session.accept and session.serve to [Options.Handle].
//
// A "standing" stream or caller carries the messages that belong to no request,
// such as a notice that the tools changed.
package inbound

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/version"
	"contextweaver/internal/mcp/protocol"
)

// MaxRequestBytes bounds one message from an agent.
const MaxRequestBytes = 32 << 20

// Options say what a [Server] serves. Every context given to them holds the values of the agent's request.
type Options struct {
	// Handle answers a request. Its context holds the request's [protocol.Caller].
	Handle func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)
	// Instructions tells a connecting agent how to use the server. See [protocol.Caller] for the conversation.
	Instructions func(ctx context.Context, conversation int64) string
	// ExpectAgent says that [Server.ServeStream] is about to be called.
	ExpectAgent bool
	// Subscribe has updated called with each update of a resource, until stop is.
	Subscribe func(ctx context.Context, uri string, updated func(params json.RawMessage)) (stop func(), err error)
	// RootsChanged is called when the stdio agent's roots become known or change.
	RootsChanged func()
	// InputSchema returns a listed tool's schema, or nil. It says which arguments HTTP headers must mirror.
	InputSchema func(ctx context.Context, tool string) json.RawMessage
	// Owner names who makes a request. A session or a waiting call is its owner's alone.
	Owner  func(ctx context.Context) string
	Logger *slog.Logger
}

// A Server serves any number of agents.
type Server struct {
	opts         Options
	parked       parkedCalls
	stdioSession atomic.Pointer[session] // the agent on standard input and output, if there is one
	// introduced is closed, by markIntroduced, once that agent's capabilities are known or none is expected.
	introduced     chan struct{}
	markIntroduced func()
	conversations  atomic.Int64

	mu        sync.Mutex
	listeners map[*listener]bool
}

// NewServer returns a server that is not yet connected to anyone.
func NewServer(opts Options) *Server {
	s := &Server{opts: opts, introduced: make(chan struct{}), listeners: map[*listener]bool{}}
	s.markIntroduced = sync.OnceFunc(func() { close(s.introduced) })
	if !opts.ExpectAgent {
		s.markIntroduced()
	}
	return s
}

// Broadcast tells every agent that wants to know that a list has changed.
func (s *Server) Broadcast(method string) {
	s.mu.Lock()
	listeners := slices.Collect(maps.Keys(s.listeners))
	s.mu.Unlock()
	for _, l := range listeners {
		if slices.Contains(l.changes, method) {
			l.notify(method, nil)
		}
	}
}

// Standing returns the caller for messages that belong to no call. It reaches only
// the agent on stdio, because with several agents there is no telling
// which one a server means.
func (s *Server) Standing() *protocol.Caller {
	agent := func() *protocol.Caller {
		if session := s.stdioSession.Load(); session != nil {
			return session.standingCaller()
		}
		return nil
	}
	return &protocol.Caller{
		Expected: s.introduced,
		Capabilities: func() json.RawMessage {
			if a := agent(); a != nil {
				return a.Capabilities()
			}
			return nil
		},
		Notify: func(method string, params json.RawMessage) {
			if a := agent(); a != nil {
				a.Notify(method, params)
			}
		},
		Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			if a := agent(); a != nil {
				return a.Ask(ctx, method, params)
			}
			return nil, cannotAnswer(method)
		},
	}
}

// sdk returns an SDK server to answer one handshake. It declares every capability
// that an upstream might have, because the handshake cannot wait for them to start.
func (s *Server) sdk(ctx context.Context, conversation int64) *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: version.Name, Version: version.Number}, &mcp.ServerOptions{
		Instructions: s.opts.Instructions(ctx, conversation),
		Capabilities: &mcp.ServerCapabilities{
			Tools:       &mcp.ToolCapabilities{ListChanged: true},
			Prompts:     &mcp.PromptCapabilities{ListChanged: true},
			Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Completions: &mcp.CompletionCapabilities{},
			Logging:     &mcp.LoggingCapabilities{},
			Extensions:  map[string]any{protocol.TasksExtension: struct{}{}},
		},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
}
