package outbound

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
)

const (
	// maxTimeouts is how many calls in a row may time out, with no word from the
	// server in between, before it is pinged.
	maxTimeouts = 3
	// pingTimeout is how long the server then has to answer.
	pingTimeout = 5 * time.Second
)

// noteTimeout counts a call that timed out, and ends the connection if the server is stuck.
// Slow tools alone do not show that, and a restart would lose its state and its other calls.
// It waits for the verdict, so that the agent's next call is not sent to a stuck server.
func (c *Conn) noteTimeout() {
	if c.timeouts.Add(1) != maxTimeouts {
		return
	}
	if c.answersPing() {
		c.timeouts.Store(0)
		return
	}
	spokeMeanwhile := c.timeouts.Load() < maxTimeouts
	if !spokeMeanwhile {
		c.fail(c.transport.explain(errors.New("it stopped answering")))
	}
}

// answersPing reports whether the server answers a request that costs it nothing. A refusal is an answer.
func (c *Conn) answersPing() bool {
	ctx, cancel := context.WithTimeout(c.life, pingTimeout)
	defer cancel()
	method := protocol.Ping
	if c.Modern() {
		method = protocol.Discover // that era has no ping
	}
	_, err := c.request(ctx, method, nil)
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return err == nil || refused
}
