package outbound

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// A legacy server may ask for roots as it starts, and then only when told that they have changed.
// But a modern agent can be asked only during a call, and tells of no change; and over HTTP
// there is no agent at the start. So before a call to such a server, the gateway asks the agent,
// and if the server has other roots, announces a change and answers for the agent.
const (
	// rootsTimeout bounds the wait for a server to ask, and that for an agent which is sent a request.
	rootsTimeout = 3 * time.Second
	// A server does not say when it has applied roots. It is given settlePings round trips, settlePause apart.
	settlePings = 4
	settlePause = 25 * time.Millisecond
)

var errRootsWithheld = protocol.Errorf(jsonrpc.CodeMethodNotFound,
	"a server that principals share is given no client's roots; per_principal gives each its own connection")

// rootsState is what a connection knows of its server's roots.
type rootsState struct {
	// wanted is set if the server asks on its own account, and not as a part of each call.
	wanted atomic.Bool
	// turn is held while one agent's roots are offered.
	turn sync.Mutex

	mu      sync.Mutex
	given   json.RawMessage // the last answer that the server got
	settled bool            // it has had time to apply that
	offer   *rootsOffer     // the answer to its next request, or nil
}

type rootsOffer struct {
	answer json.RawMessage
	taken  chan struct{} // closed once the answer has been sent
}

func (c *Conn) isShared() bool { return c.opts.Standing.Shared != nil && c.opts.Standing.Shared() }

// HasRoots reports whether the server has been told an agent's roots outside a round of its own.
func (c *Conn) HasRoots() bool { return c.roots.last() != nil }

// syncRoots sees to it that the server has the caller's roots. It fails only if the call must not go on.
func (c *Conn) syncRoots(ctx context.Context, caller *protocol.Caller) error {
	if !c.roots.wanted.Load() || !caller.Has("roots") || c.isShared() {
		return nil
	}
	limit := rootsTimeout
	if caller.Rounds {
		limit = askTimeout
	}
	asking, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := caller.Ask(asking, protocol.ListRoots, nil)
	isSilent := errors.Is(err, context.DeadlineExceeded)
	switch {
	case err == nil:
		c.offerRoots(ctx, answer)
	case isSilent && caller.Rounds: // its request has been answered, so nobody would hear of the call
		return fmt.Errorf("%w: the client did not give its roots", ErrNotSent)
	case isSilent:
		c.roots.wanted.Store(false) // later calls need not wait as well
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, context.Cause(ctx))
	}
	return nil
}

// offerRoots returns once the server has applied an agent's answer to roots/list, or has let it pass.
func (c *Conn) offerRoots(ctx context.Context, answer json.RawMessage) {
	c.roots.turn.Lock()
	defer c.roots.turn.Unlock()
	if !sameRoots(answer, c.roots.last()) && !c.announceRoots(ctx, answer) {
		return
	}
	if c.roots.beginSettling() {
		// Later calls count on this, so it goes on even if this one is cancelled.
		settling, cancel := context.WithTimeout(c.life, time.Second)
		defer cancel()
		for range settlePings {
			_, _ = c.exchange(settling, protocol.Ping, nil) // a refusal is a round trip too
			wait.For(settling, settlePause)
		}
	}
}

// announceRoots tells the server that the roots have changed, and reports whether it fetched them.
func (c *Conn) announceRoots(ctx context.Context, answer json.RawMessage) bool {
	offer := &rootsOffer{answer: answer, taken: make(chan struct{})}
	c.roots.swapOffer(offer)
	defer c.roots.swapOffer(nil)
	c.sendAsync(protocol.Message{Method: protocol.RootsChanged})
	select {
	case <-offer.taken:
		return true
	case <-time.After(rootsTimeout):
		c.opts.Logger.Warn("the server did not ask for the client's roots when told that they had changed")
		c.roots.wanted.Store(false)
	case <-c.Done():
	case <-ctx.Done():
	}
	return false
}

// answerRoots answers a roots/list for which no agent need be asked, and reports whether it was one.
func (c *Conn) answerRoots(id json.RawMessage) bool {
	if c.isShared() {
		c.sendAsync(protocol.Reply(id, nil, errRootsWithheld))
		return true
	}
	offer := c.roots.swapOffer(nil)
	if offer == nil {
		return false
	}
	c.roots.give(offer.answer)
	c.spawn(func() {
		defer close(offer.taken)
		ctx, cancel := context.WithTimeout(c.life, rootsTimeout)
		defer cancel()
		_ = c.transport.send(ctx, protocol.Reply(id, offer.answer, nil)) // the call that follows reports a broken connection
	})
	return true
}

// askForRoots puts a server's roots/list to an agent. Outside a call, the last answer does if there is no new one.
func (c *Conn) askForRoots(ctx context.Context, agent *protocol.Caller, params json.RawMessage) (json.RawMessage, error) {
	outsideCall := agent == c.opts.Standing
	answer, err := agent.Ask(ctx, protocol.ListRoots, params)
	if err == nil {
		c.roots.give(answer)
		return answer, nil
	}
	c.roots.wanted.Store(true)
	if last := c.roots.last(); last != nil && outsideCall {
		return last, nil
	}
	return nil, err
}

// asksForRoots reports whether an input_required result has roots/list among its questions.
func asksForRoots(result json.RawMessage) bool {
	for _, request := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		if rawjson.GetString(request, "method") == protocol.ListRoots {
			return true
		}
	}
	return false
}

func sameRoots(a, b json.RawMessage) bool {
	return bytes.Equal(rawjson.Get(a, "roots"), rawjson.Get(b, "roots"))
}

func (r *rootsState) last() json.RawMessage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.given
}

func (r *rootsState) give(answer json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settled = r.settled && sameRoots(answer, r.given)
	r.given = bytes.Clone(answer)
}

// beginSettling reports whether the server has yet to be given time for its roots, and notes that it now is.
func (r *rootsState) beginSettling() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := !r.settled
	r.settled = true
	return due
}

func (r *rootsState) swapOffer(next *rootsOffer) *rootsOffer {
	r.mu.Lock()
	defer r.mu.Unlock()
	offer := r.offer
	r.offer = next
	return offer
}
