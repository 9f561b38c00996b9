package supervisor

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/outbound"
	"contextweaver/internal/mcp/protocol"
)

// standingCaller returns the receiver of messages that belong to no call. The supervisor
// handles changes of tools, and passes the rest to the agent, if there is one.
func (s *Server) standingCaller(agent *protocol.Caller) *protocol.Caller {
	if agent == nil {
		agent = &protocol.Caller{
			Capabilities: func() json.RawMessage { return protocol.Empty },
			Notify:       func(string, json.RawMessage) {},
			Ask: func(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
				return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "this client does not answer %s", method)
			},
		}
	}
	standing := *agent
	standing.Notify = func(method string, params json.RawMessage) {
		if method == protocol.ToolsChanged {
			wait.Wake(s.stale)
		} else {
			agent.Notify(method, params)
		}
	}
	return &standing
}

// send passes a message on. Subscriptions and notifications differ between the eras.
func (s *Server) send(ctx context.Context, conn *outbound.Conn, method string, params json.RawMessage) (json.RawMessage, error) {
	switch {
	case method == protocol.Subscribe:
		uri := rawjson.GetString(params, "uri")
		if err := conn.Watch(ctx, uri, true); err != nil {
			return nil, err
		}
		s.subscriptions.Store(uri, true)
		return protocol.Empty, nil
	case method == protocol.Unsubscribe:
		return protocol.Empty, conn.Watch(ctx, rawjson.GetString(params, "uri"), false)
	case !strings.HasPrefix(method, "notifications/"):
		return conn.Call(ctx, method, params)
	case conn.Modern():
		return nil, nil // a modern server keeps no state about its client to update
	}
	return nil, conn.Notify(ctx, method, params)
}

func (s *Server) resubscribe(ctx context.Context, conn *outbound.Conn) {
	for uri := range s.subscriptions.Range {
		if err := conn.Watch(ctx, uri.(string), true); err != nil {
			s.opts.Logger.Warn("a subscription was lost in the restart", "error", err)
		}
	}
}
