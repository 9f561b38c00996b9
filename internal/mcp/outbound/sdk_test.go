package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/mcp/protocol"
)

func TestTheSDKsServerOnEveryTransportAndEra(t *testing.T) {
	for _, c := range []struct{ transport, version string }{
		{"pipe", protocol.LastLegacy},
		{"pipe", protocol.FirstModern},
		{"http", protocol.LastLegacy},
		{"http", protocol.FirstModern},
		{"sse", protocol.LastLegacy},
	} {
		t.Run(c.transport+"/"+c.version, func(t *testing.T) {
			server := newSDKServer()
			standing := newAgent("standing")
			opts := testOptions(c.version, standing)
			server.serve(t, c.transport, &opts)
			conn := open(t, opts)
			wantContains(t, conn.Server.ProtocolVersion, c.version)

			wantContains(t, receive(t, startCall(newAgent("ann").in(t.Context()), conn, "ask")), "hello ann")
			wantContains(t, receive(t, startCall(t.Context(), conn, "unknown")), "unknown tool")

			ctx, cancel := context.WithCancel(t.Context())
			done := startCall(ctx, conn, "block")
			receive(t, server.started)
			cancel()
			wantError(t, receive(t, done).err, context.Canceled)

			must(t, conn.Watch(t.Context(), "test://a", true))
			wantContains(t, receive(t, server.subscribed), "test://a")
			must(t, conn.Watch(t.Context(), "test://a", false))
			wantContains(t, receive(t, server.unsubscribed), "test://a")

			tools, err := conn.List(t.Context(), protocol.ListTools, "tools")
			must(t, err)
			if len(tools) != 2 || !strings.Contains(string(tools[1]), "block") {
				t.Errorf("the two pages of tools are %s", tools)
			}
		})
	}
}

type sdkServer struct {
	*mcp.Server
	started                  chan struct{}
	subscribed, unsubscribed chan string
}

func newSDKServer() *sdkServer {
	s := &sdkServer{started: make(chan struct{}, 1), subscribed: make(chan string, 8), unsubscribed: make(chan string, 8)}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{
		PageSize:     1,
		Capabilities: &mcp.ServerCapabilities{Resources: &mcp.ResourceCapabilities{Subscribe: true}},
		SubscribeHandler: func(_ context.Context, r *mcp.SubscribeRequest) error {
			s.subscribed <- r.Params.URI
			return nil
		},
		UnsubscribeHandler: func(_ context.Context, r *mcp.UnsubscribeRequest) error {
			s.unsubscribed <- r.Params.URI
			return nil
		},
	})
	object := map[string]any{"type": "object"}
	s.AddTool(&mcp.Tool{Name: "ask", InputSchema: object}, askName)
	s.AddTool(&mcp.Tool{Name: "block", InputSchema: object}, s.block)
	return s
}

// askName asks in the modern way. The SDK turns that into a request for a legacy client.
func askName(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, ok := r.Params.InputResponses["name"].(*mcp.ElicitResult)
	if !ok {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"name": &mcp.ElicitParams{Message: "Who?"}}}, nil
	}
	name, _ := answer.Content["name"].(string)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello " + name}}}, nil
}

func (s *sdkServer) block(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.started <- struct{}{}
	<-ctx.Done()
	return nil, ctx.Err()
}

// serve starts the server on a transport, and points opts at it.
func (s *sdkServer) serve(t *testing.T, transport string, opts *Options) {
	if transport == "pipe" {
		opts.Dial = func(ctx context.Context) (io.ReadWriteCloser, error) {
			ours, theirs := net.Pipe()
			_, err := s.Connect(ctx, &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil)
			return ours, err
		}
		return
	}
	getServer := func(*http.Request) *mcp.Server { return s.Server }
	var handler http.Handler = mcp.NewSSEHandler(getServer, nil)
	if transport == "http" {
		handler = mcp.NewStreamableHTTPHandler(getServer, &mcp.StreamableHTTPOptions{
			Stateless:                    protocol.IsModern(opts.ProtocolVersion),
			PropagateRequestCancellation: true,
		})
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	opts.URL = server.URL
}
