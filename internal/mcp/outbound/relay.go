package outbound

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

const (
	// askTimeout is how long a person may take to answer a server.
	askTimeout = 10 * time.Minute
	maxAsks    = 64
	// abandonedFor is how long a server is given to notice that a call was cancelled.
	abandonedFor = 5 * time.Second
	// stillRunning is the event that restarts a call's timeout, and tells its agent nothing. It is no method of MCP.
	stillRunning = "still running"
)

// receive routes a message from the server. On is the id of the call on whose
// own stream it came, or nil on a transport that has one stream for all.
func (c *Conn) receive(m protocol.Message, on json.RawMessage) {
	c.timeouts.Store(0)
	switch {
	case m.IsResponse():
		c.callWithID(m.ID).deliver(event{Message: m})
	case m.Method == protocol.Ping && m.IsRequest():
		c.sendAsync(protocol.Reply(m.ID, protocol.Empty, nil))
	case m.IsRequest():
		c.relayRequest(m, on)
	case m.Method == protocol.Progress:
		c.callWithID(rawjson.Get(m.Params, "progressToken")).deliver(event{Message: m})
	case m.Method == protocol.Cancelled:
		c.endAsk(rawjson.Get(m.Params, "requestId"))
	case m.Method == protocol.Log && on == nil && c.users.several.Load():
		// It names no call, and may quote one that another principal made at any time before.
		c.opts.Standing.Notify(m.Method, m.Params)
	case m.Method == protocol.Log || m.Method == protocol.ElicitationDone:
		calls, certain := c.candidateCalls(on)
		if len(calls) == 0 {
			c.opts.Standing.Notify(m.Method, m.Params)
		} else if certain {
			calls[0].deliver(event{Message: m})
		}
	default:
		c.opts.Standing.Notify(m.Method, m.Params)
	}
}

// candidateCalls returns the calls that may have caused a message, and whether they
// are all one agent's. A message on a shared stream does not name its call.
func (c *Conn) candidateCalls(on json.RawMessage) (calls []*call, certain bool) {
	if own := c.callWithID(on); own != nil && own.caller != c.opts.Standing {
		return []*call{own}, own.caller != nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		if call.caller != c.opts.Standing {
			calls = append(calls, call)
		}
	}
	c.forgetAbandoned()
	for client := range c.abandoned {
		if len(calls) > 0 && calls[0].caller != nil && calls[0].caller.Client != client {
			return calls, false
		}
	}
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(b.number, a.number) })
	return calls, !slices.ContainsFunc(calls, func(call *call) bool {
		return call.caller == nil || call.caller.Client != calls[0].caller.Client
	})
}

// abandon notes that an agent no longer waits for a call, which may yet ask something.
func (c *Conn) abandon(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetAbandoned()
	if call.caller != nil && call.caller != c.opts.Standing {
		c.abandoned[call.caller.Client] = time.Now()
	}
}

func (c *Conn) forgetAbandoned() {
	maps.DeleteFunc(c.abandoned, func(_ any, at time.Time) bool { return time.Since(at) > abandonedFor })
}

// relayRequest puts a server's request to the agent that caused it, and to no other.
func (c *Conn) relayRequest(m protocol.Message, on json.RawMessage) {
	if m.Method == protocol.ListRoots && c.answerRoots(m.ID) {
		return
	}
	calls, certain := c.candidateCalls(on)
	if m.Method == protocol.ListRoots && (len(calls) == 0 || !certain) {
		c.roots.wanted.Store(true)
	}
	agent := c.opts.Standing
	switch {
	case len(calls) == 0:
	case m.Method == protocol.ListRoots && agent.Capabilities() != nil && !certain:
		calls = nil
	case certain:
		agent = calls[0].caller
	default:
		c.sendAsync(protocol.Reply(m.ID, nil, protocol.Errorf(jsonrpc.CodeInternalError,
			"the gateway cannot tell which client %s is meant for; per_principal gives each its own connection", m.Method)))
		return
	}
	ctx, ok := c.beginAsk(m.ID)
	if !ok {
		c.sendAsync(protocol.Reply(m.ID, nil, protocol.Errorf(jsonrpc.CodeInternalError, "%d requests to clients are open already", maxAsks)))
		return
	}
	for _, call := range calls {
		call.asking.Add(1)
	}
	// Servers ask for roots on their own account, whatever calls happen to be running.
	if m.Method != protocol.ListRoots && len(calls) > 0 {
		go c.abandonAsk(ctx, m.ID, calls)
	}
	c.spawn(func() {
		result, err := c.ask(ctx, agent, m)
		for _, call := range calls {
			call.asking.Add(-1)
			call.deliver(event{Message: protocol.Message{Method: stillRunning}})
		}
		c.endAsk(m.ID) // first, since a server that has its reply may ask again at once
		c.sendAsync(protocol.Reply(m.ID, result, err))
	})
}

func (c *Conn) ask(ctx context.Context, agent *protocol.Caller, m protocol.Message) (json.RawMessage, error) {
	if m.Method == protocol.ListRoots {
		return c.askForRoots(ctx, agent, m.Params)
	}
	return agent.Ask(ctx, m.Method, m.Params)
}

func (c *Conn) beginAsk(id json.RawMessage) (context.Context, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.asks) >= maxAsks || c.asks[string(id)] != nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(c.life, askTimeout)
	c.asks[string(id)] = cancel
	return ctx, true
}

func (c *Conn) endAsk(id json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.asks[string(id)]; cancel != nil {
		cancel()
		delete(c.asks, string(id))
	}
}

// abandonAsk withdraws a question once no call is left that could need its answer.
func (c *Conn) abandonAsk(ctx context.Context, id json.RawMessage, calls []*call) {
	for _, call := range calls {
		select {
		case <-call.ended:
		case <-ctx.Done():
			return
		}
	}
	c.endAsk(id)
}

// askForLogs has the server send all its logs. Each agent's own level filters them.
func (c *Conn) askForLogs(ctx context.Context) {
	if c.Server.Capabilities.Logging == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := c.exchange(ctx, protocol.SetLevel, json.RawMessage(`{"level":"debug"}`)); err != nil {
		c.opts.Logger.Debug("the server's logs could not be switched on", "error", err)
	}
}
