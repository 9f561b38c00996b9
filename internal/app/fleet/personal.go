package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
)

// A firstUser is the client for which a principal's own connection was opened. The server is told its capabilities.
type firstUser struct {
	once         sync.Once
	known        chan struct{}
	capabilities json.RawMessage // set before known is closed; nil if no agent is behind the request
}

func newFirstUser() *firstUser { return &firstUser{known: make(chan struct{})} }

// note takes the caller of ctx as the first user, unless there is one or u is nil.
func (u *firstUser) note(ctx context.Context) {
	if u == nil {
		return
	}
	u.once.Do(func() {
		if caller := protocol.CallerFrom(ctx); caller != nil {
			u.capabilities = bytes.Clone(caller.Capabilities())
		}
		close(u.known)
	})
}

// standing returns the connection's standing caller. It asks the local owner's agent nothing,
// since the answer would go to another principal's server.
func (u *firstUser) standing(owner *protocol.Caller) *protocol.Caller {
	return &protocol.Caller{
		Expected: u.known,
		Capabilities: func() json.RawMessage {
			select {
			case <-u.known:
				return u.capabilities
			default:
				return nil
			}
		},
		Notify: owner.Notify,
		Ask: func(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
			return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "the client does not answer %s outside a call", method)
		},
	}
}

// Call sends a request, once the server is up, and returns its result.
func (c *Connection) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	c.firstUser.note(ctx)
	return c.Server.Call(ctx, method, params)
}
