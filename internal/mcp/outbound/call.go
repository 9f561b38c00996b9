package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

const (
	// maxBacklog is how many notifications may wait for an agent that is not reading.
	maxBacklog = 10000
	// doubtFor is how long a doubtful answer waits for a certain one to replace it.
	doubtFor = 500 * time.Millisecond
)

// errEnded is the cause with which a call's context ends when the call returns normally.
var errEnded = errors.New("the call has ended")

// A call is a request in flight. The connection's reader queues what concerns
// it, and the goroutine that made it takes that in order: so progress never
// follows the result, and a slow agent never holds up the reader.
type call struct {
	number int64
	id     json.RawMessage
	caller *protocol.Caller // nil if no agent is behind it
	limit  int64            // of its answer, in bytes
	ended  <-chan struct{}
	asking atomic.Int32 // questions to the agent that it may be waiting for
	wake   chan struct{}
	// posting counts the HTTP request that carries the call, until its outcome is known.
	posting sync.WaitGroup

	mu     sync.Mutex
	events []event
}

// An event is a message about a call, or the reason why there will be none.
type event struct {
	protocol.Message
	err error
	// doubtful marks an answer that may be a debug print.
	doubtful bool
}

// deliver queues an event. A nil call is one that has ended, and ignores it.
func (call *call) deliver(e event) {
	if call == nil {
		return
	}
	call.mu.Lock()
	isFinal := e.IsResponse() && !e.doubtful
	if isFinal || len(call.events) < maxBacklog {
		call.events = append(call.events, e)
	}
	call.mu.Unlock()
	wait.Wake(call.wake)
}

func (call *call) take() []event {
	call.mu.Lock()
	defer call.mu.Unlock()
	events := call.events
	call.events = nil
	return events
}

// Call sends a request and returns its result as the server wrote it, less what
// describes this hop. Params must be an object without _meta. What the server
// says and asks meanwhile goes to the context's [protocol.Caller].
func (c *Conn) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	c.users.add(identity.From(ctx))
	caller := protocol.CallerFrom(ctx)
	if c.Modern() {
		return c.callInRounds(ctx, caller, method, params)
	}
	if caller != nil && caller.LogLevel != "" {
		c.logging.Do(func() { c.askForLogs(ctx) })
	}
	if protocol.MayAsk(method) {
		if err := c.syncRoots(ctx, caller); err != nil {
			return nil, err
		}
	}
	return c.callOnce(ctx, caller, method, params)
}

// callOnce sends one request, and fails if the server is silent for CallTimeout.
func (c *Conn) callOnce(
	ctx context.Context, caller *protocol.Caller, method string, params json.RawMessage,
) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(errEnded)
	call := c.begin(ctx, caller)
	call.limit = c.opts.MaxResultBytes
	defer c.end(call)
	silence := time.AfterFunc(c.opts.CallTimeout, func() {
		if call.asking.Load() > 0 {
			return // the answer restarts the timer
		}
		cancel(fmt.Errorf("%w for %s", ErrTimeout, c.opts.CallTimeout))
	})
	defer silence.Stop()

	result, err := c.await(ctx, call, method, c.withMeta(params, call), func(m protocol.Message) {
		if m.Method == protocol.Progress || m.Method == stillRunning {
			silence.Reset(c.opts.CallTimeout)
		}
		if m.Method != stillRunning && caller != nil {
			caller.Notify(m.Method, m.Params)
		}
	})
	if err != nil && errors.Is(context.Cause(ctx), ErrTimeout) {
		c.noteTimeout()
	}
	if err == nil && rawjson.Kind(result) != '{' {
		return nil, errors.New("its result is not a JSON object")
	}
	return result, err
}

// exchange sends a request as it is, and waits as long as ctx allows.
func (c *Conn) exchange(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(errEnded)
	call := c.begin(ctx, c.opts.Standing)
	defer c.end(call)
	return c.await(ctx, call, method, params, func(protocol.Message) {})
}

func (c *Conn) begin(ctx context.Context, caller *protocol.Caller) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	call := &call{
		number: c.lastID,
		id:     strconv.AppendInt(nil, c.lastID, 10),
		caller: caller,
		limit:  maxPageBytes,
		ended:  ctx.Done(),
		wake:   make(chan struct{}, 1),
	}
	c.calls[call.number] = call
	return call
}

func (c *Conn) end(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, call.number)
}

// await sends a call's request and waits for the response. Progress and other
// messages about the call go to onMessage.
func (c *Conn) await(
	ctx context.Context, call *call, method string, params json.RawMessage, onMessage func(protocol.Message),
) (json.RawMessage, error) {
	if err := c.transport.send(ctx, protocol.Message{ID: call.id, Method: method, Params: params}); err != nil {
		return nil, err
	}
	var fallback *event // the best doubtful answer so far
	var doubtOver <-chan time.Time
	for lost, due := false, false; !lost && !due; {
		select {
		case <-call.wake:
		case <-doubtOver:
			due = true
		case <-c.life.Done():
			call.posting.Wait()
			lost = true // but the response may have come just before
		case <-ctx.Done():
			if fallback != nil {
				return call.outcome(*fallback)
			}
			if c.Server != nil { // MCP forbids cancelling the handshake
				c.abandon(call)
				c.sendAsync(protocol.Cancellation(call.id, context.Cause(ctx).Error()))
			}
			return nil, context.Cause(ctx)
		}
		for _, e := range call.take() {
			switch {
			case e.doubtful && fallback == nil:
				fallback, doubtOver = &e, time.After(doubtFor)
			case e.doubtful:
				if e.err == nil {
					fallback = &e
				}
			case e.err != nil || e.IsResponse():
				return call.outcome(e)
			default:
				onMessage(e.Message)
			}
		}
	}
	if fallback != nil {
		return call.outcome(*fallback)
	}
	return nil, fmt.Errorf("%w: %w", ErrLost, c.Err())
}

// outcome returns the result or the error in the event that ends a call.
func (call *call) outcome(e event) (json.RawMessage, error) {
	size := len(e.Result)
	if e.Error != nil {
		size = len(e.Error.Message) + len(e.Error.Data)
	}
	switch {
	case int64(size) > call.limit || errors.Is(e.err, ErrTooLarge):
		return nil, fmt.Errorf("%w: over the limit of %d bytes", ErrTooLarge, call.limit)
	case e.err != nil:
		return nil, e.err
	}
	return e.Outcome()
}

// withMeta completes a request's parameters. It always asks for progress,
// since that is what keeps a long call from timing out.
func (c *Conn) withMeta(params json.RawMessage, call *call) json.RawMessage {
	var meta rawjson.Object
	if call.caller != nil {
		meta = protocol.EndToEnd(call.caller.Meta)
	}
	meta = meta.Raw("progressToken", call.id)
	if c.Modern() {
		meta = c.withClientMeta(meta, call.caller)
	}
	return rawjson.Extend(params).Raw("_meta", meta.Bytes()).Bytes()
}
