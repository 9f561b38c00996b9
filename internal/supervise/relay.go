package supervise

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/link"
	"contextweaver/internal/rawjson"
	"contextweaver/internal/sleep"
	"contextweaver/internal/wire"
)

// standIn returns who hears the server outside calls: the supervisor for changes
// of tools, and for all else the agent, if there is one.
func (s *Server) standIn(agent *wire.Caller) *wire.Caller {
	if agent == nil {
		agent = &wire.Caller{
			Capabilities: func() json.RawMessage { return wire.Empty },
			Notify:       func(string, json.RawMessage) {},
			Ask: func(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
				return nil, wire.Errorf(jsonrpc.CodeMethodNotFound, "this client does not answer %s", method)
			},
		}
	}
	standing := *agent
	standing.Notify = func(method string, params json.RawMessage) {
		if method == wire.ToolsChanged {
			sleep.Wake(s.stale)
		} else {
			agent.Notify(method, params)
		}
	}
	return &standing
}

// send passes a message on, seeing to those whose form depends on the era.
func (s *Server) send(ctx context.Context, conn *link.Conn, method string, params json.RawMessage) (json.RawMessage, error) {
	switch {
	case method == wire.Subscribe:
		uri := rawjson.GetString(params, "uri")
		if err := conn.Watch(ctx, uri, true); err != nil {
			return nil, err
		}
		s.subscriptions.Store(uri, true)
		return wire.Empty, nil
	case method == wire.Unsubscribe:
		return wire.Empty, conn.Watch(ctx, rawjson.GetString(params, "uri"), false)
	case !strings.HasPrefix(method, "notifications/"):
		return conn.Call(ctx, method, params)
	case conn.Modern():
		return nil, nil // it asks afresh in each call
	}
	return nil, conn.Notify(ctx, method, params)
}

func (s *Server) resubscribe(ctx context.Context, conn *link.Conn) {
	for uri := range s.subscriptions.Range {
		if err := conn.Watch(ctx, uri.(string), true); err != nil {
			s.opts.Logger.Warn("a subscription was lost in the restart", "error", err)
		}
	}
}
