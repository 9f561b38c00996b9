package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/rawjson"
	"contextweaver/internal/wire"
)

const (
	// maxSilences is how many calls in a row may time out, with no word from the
	// server in between, before it counts as hung.
	maxSilences = 3
	// maxBacklog is how many notifications may wait for an agent that is not reading.
	maxBacklog = 10000
)

// A call is a request in flight. The connection's reader queues what concerns
// it, and the goroutine that made it takes that in order: so progress never
// follows the result, and a slow agent never holds up the reader.
type call struct {
	number int64
	id     json.RawMessage
	wake   chan struct{}

	mu     sync.Mutex
	events []event
}

// An event is a message about a call, or the reason why there will be none.
type event struct {
	wire.Message
	err error
}

// deliver queues an event. A nil call is one that has ended, and ignores it.
func (call *call) deliver(e event) {
	if call == nil {
		return
	}
	call.mu.Lock()
	if e.IsResponse() || len(call.events) < maxBacklog {
		call.events = append(call.events, e)
	}
	call.mu.Unlock()
	select {
	case call.wake <- struct{}{}:
	default:
	}
}

func (call *call) take() []event {
	call.mu.Lock()
	defer call.mu.Unlock()
	events := call.events
	call.events = nil
	return events
}

// Call sends a request and returns its result as the server wrote it, less what
// describes this hop. Params must be an object without _meta.
func (c *Conn) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.opts.CallTimeout, func() {
		if c.silences.Add(1) == maxSilences {
			c.fail(c.transport.explain(errors.New("it stopped answering")))
		}
		cancel(fmt.Errorf("%w for %s", ErrTimeout, c.opts.CallTimeout))
	})
	defer silence.Stop()

	call := c.begin()
	defer c.end(call)
	result, err := c.await(ctx, call, method, c.withMeta(params, call), func(wire.Message) {
		silence.Reset(c.opts.CallTimeout)
	})
	if err == nil && rawjson.Kind(result) != '{' {
		return nil, errors.New("its result is not a JSON object")
	}
	return result, err
}

// exchange sends a request as it is, and waits as long as ctx allows.
func (c *Conn) exchange(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	call := c.begin()
	defer c.end(call)
	return c.await(ctx, call, method, params, func(wire.Message) {})
}

func (c *Conn) begin() *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	call := &call{number: c.lastID, id: strconv.AppendInt(nil, c.lastID, 10), wake: make(chan struct{}, 1)}
	c.calls[call.number] = call
	return call
}

func (c *Conn) end(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, call.number)
}

// await sends a call's request and waits for the response, giving meanwhile
// whatever else the server sends about it.
func (c *Conn) await(ctx context.Context, call *call, method string, params json.RawMessage, meanwhile func(wire.Message)) (json.RawMessage, error) {
	if err := c.transport.send(ctx, wire.Message{ID: call.id, Method: method, Params: params}); err != nil {
		return nil, err
	}
	for lost := false; !lost; {
		select {
		case <-call.wake:
		case <-c.life.Done():
			lost = true // but the response may have come just before
		case <-ctx.Done():
			if c.Server != nil { // the opening may not be cancelled
				c.post(wire.Cancellation(call.id, context.Cause(ctx).Error()))
			}
			return nil, context.Cause(ctx)
		}
		for _, e := range call.take() {
			if e.err != nil {
				return nil, e.err
			}
			if e.IsResponse() {
				return e.Outcome()
			}
			meanwhile(e.Message)
		}
	}
	return nil, fmt.Errorf("%w: %w", ErrLost, c.Err())
}

// withMeta completes a request's parameters. It always asks for progress,
// since that is what keeps a long call from timing out.
func (c *Conn) withMeta(params json.RawMessage, call *call) json.RawMessage {
	meta := rawjson.Object{}.Raw("progressToken", call.id)
	if c.Modern() {
		meta = c.introduce(meta)
	}
	return rawjson.Extend(params).Raw("_meta", meta.Bytes()).Bytes()
}

// introduce adds what every request must say about its client in the era without sessions.
func (c *Conn) introduce(meta rawjson.Object) rawjson.Object {
	return meta.String(mcp.MetaKeyProtocolVersion, c.Server.ProtocolVersion).
		Raw(mcp.MetaKeyClientInfo, wire.Self()).
		Raw(mcp.MetaKeyClientCapabilities, wire.Empty)
}
