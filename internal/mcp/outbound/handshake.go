package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/version"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// discoverTimeout is how long a server that has read server/discover may take
// to answer it. Some older servers never do, nor anything after it.
const discoverTimeout = 1500 * time.Millisecond

// ErrDiscoverFailed means that server/discover made the server hang or exit. A fresh
// start that asks for an older version may succeed.
var ErrDiscoverFailed = errors.New("no answer to server/discover")

func (c *Conn) handshake(ctx context.Context) error {
	var discoverErr error
	exchange := func(ctx context.Context, method string, params json.RawMessage, notification bool) (json.RawMessage, error) {
		switch {
		case discoverErr != nil:
			return nil, discoverErr
		case notification:
			return nil, c.Notify(ctx, method, params)
		case method == protocol.Initialize:
			return c.exchange(ctx, method, rawjson.Set(params, "capabilities", c.capabilities(c.opts.Standing)))
		}
		result, err := c.discover(ctx, params)
		if errors.Is(err, ErrDiscoverFailed) {
			discoverErr = err
		}
		return result, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: version.Name, Version: version.Number},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	server, err := protocol.Negotiate(ctx, client, c.opts.ProtocolVersion, exchange)
	if err != nil {
		return c.handshakeError(ctx, err)
	}
	if server.Capabilities == nil {
		server.Capabilities = &mcp.ServerCapabilities{}
	}
	c.Server = server
	return nil
}

func (c *Conn) discover(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if !c.opts.WaitForDiscover {
		c.spawn(func() {
			c.transport.awaitReading(ctx)
			if wait.For(ctx, discoverTimeout) {
				cancel(ErrDiscoverFailed)
			}
		})
	}
	return c.exchange(ctx, protocol.Discover, params)
}

// handshakeError replaces the SDK's error for a failed handshake with its underlying cause.
func (c *Conn) handshakeError(ctx context.Context, err error) error {
	_, refused := errors.AsType[*jsonrpc.Error](err)
	switch {
	case c.Err() != nil && c.opts.ProtocolVersion == "":
		// A server may refuse server/discover properly and exit all the same.
		return fmt.Errorf("%w: %w", ErrDiscoverFailed, c.Err())
	case c.Err() != nil:
		return c.Err()
	case ctx.Err() != nil:
		return c.transport.explain(context.Cause(ctx))
	case refused:
		return fmt.Errorf("it refused to open a session: %w", err)
	}
	return err
}
