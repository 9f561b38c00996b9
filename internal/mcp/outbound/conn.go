// Package outbound is one connection to one MCP server: its transport, its handshake
// in either era of the protocol, and calls whose JSON passes through untouched.
//
// Start with [Open] and [Conn.Call]. A transport (stdio.go, http.go) hands each
// incoming message to Conn.receive, which routes it to the call that it concerns.
// A broken connection stays broken; package supervisor opens the next one.
package outbound

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/mcp/process"
	"contextweaver/internal/mcp/protocol"
)

// Why a call has no result. Only after ErrNotSent is it safe to send it again.
var (
	ErrNotSent  = errors.New("the request was not sent")
	ErrLost     = errors.New("the connection was lost during the call")
	ErrTimeout  = errors.New("no answer or progress")
	ErrTooLarge = errors.New("the result is too large")
)

const (
	// maxPendingSends bounds the messages waiting for a server that asks without reading the replies.
	maxPendingSends = 1024
	// envelopeBytes is room for what surrounds a result in its message.
	envelopeBytes = 1 << 10
	// idBase keeps the ids of calls apart from those of a server's own requests, which count from 0 or 1.
	// A server that prints the replies that it gets would otherwise seem to answer a call.
	idBase = 100_000
)

var (
	errClosed   = errors.New("the connection was closed")
	errPanicked = errors.New("an internal error ended the connection; the log has the details")
)

// Options say where a server is and how to treat it. Set Process, Dial or URL.
type Options struct {
	// Process is a program that speaks MCP on its standard input and output.
	Process process.Options
	// Dial opens a stream of newline-delimited messages.
	Dial func(context.Context) (io.ReadWriteCloser, error)
	// URL is the endpoint of a remote server, and Headers go with each request to it.
	URL     string
	Headers map[string]string
	// Transport is "http" for Streamable HTTP, "sse" for the older transport, or "" to find out.
	Transport string
	// HTTPClient reaches URL; nil is [http.DefaultClient].
	HTTPClient *http.Client
	// InputSchema returns a listed tool's schema, or nil. It says which arguments go into headers.
	InputSchema func(tool string) json.RawMessage

	// ProtocolVersion is the version to ask for; "" negotiates the newest.
	ProtocolVersion string
	// WaitForDiscover lifts the short timeout on server/discover, for a server known to answer it.
	WaitForDiscover bool
	// CallTimeout is how long a call may go without an answer or progress.
	CallTimeout time.Duration
	// MaxResultBytes bounds the answer to a [Conn.Call]. Lists and the handshake have a limit of their own.
	MaxResultBytes int64
	Logger         *slog.Logger
	// Standing receives the notifications and requests that belong to no call.
	// Its Notify must not block for long.
	Standing *protocol.Caller
}

// A transport moves messages, and hands those that arrive to its [Conn].
type transport interface {
	// send fails with ErrNotSent if the server cannot have seen the message.
	send(ctx context.Context, m protocol.Message) error
	// opened is called once, when the conversation has opened and Conn.Server is set.
	opened()
	// awaitReading returns when the server has begun to read.
	awaitReading(ctx context.Context)
	// explain adds to an error what the transport knows of its cause.
	explain(err error) error
	close()
}

// A Conn is an open conversation with a server. It is safe for concurrent use.
type Conn struct {
	opts      Options
	transport transport
	// Server is what the server offered when the conversation opened.
	Server *mcp.InitializeResult

	life context.Context // ends, with a cause, when the connection does
	fail context.CancelCauseFunc

	timeouts     atomic.Int32 // calls that timed out since the server last spoke
	pendingSends atomic.Int32 // messages that sendAsync has yet to deliver

	logging sync.Once // asks a server of the older era for its logs
	watch   watch
	users   users
	roots   rootsState

	mu     sync.Mutex
	lastID int64
	calls  map[int64]*call
	// abandoned has when each agent last gave up a call, which the server may still be running.
	abandoned map[any]time.Time
	asks      map[string]context.CancelFunc // the server's requests that an agent is answering, by id
}

// Open starts or reaches a server, and opens the conversation.
func Open(ctx context.Context, opts Options) (*Conn, error) {
	c := &Conn{
		opts:      opts,
		lastID:    idBase,
		calls:     map[int64]*call{},
		abandoned: map[any]time.Time{},
		asks:      map[string]context.CancelFunc{},
	}
	c.life, c.fail = context.WithCancelCause(context.Background())
	if err := c.connect(ctx); err != nil {
		c.fail(err)
		return nil, err
	}
	c.awaitAgent(ctx)
	if err := c.handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	c.transport.opened()
	c.startListening()
	return c, nil
}

func (c *Conn) connect(ctx context.Context) error {
	switch {
	case c.opts.URL != "":
		return dialHTTP(ctx, c)
	case c.opts.Dial != nil:
		return dialStream(ctx, c)
	}
	return startProcess(c)
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err says why the connection ended, or is nil while it lasts.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close ends the connection, and the server's process if it has one. Call it once.
func (c *Conn) Close() {
	c.fail(errClosed)
	c.transport.close()
}

// Modern reports whether the conversation is in the era without sessions.
func (c *Conn) Modern() bool { return c.Server != nil && protocol.IsModern(c.Server.ProtocolVersion) }

// Notify sends the server a notification.
func (c *Conn) Notify(ctx context.Context, method string, params json.RawMessage) error {
	return c.transport.send(ctx, protocol.Message{Method: method, Params: params})
}

// spawn runs work on a new goroutine, under recoverPanic.
func (c *Conn) spawn(work func()) {
	go func() {
		defer c.recoverPanic()
		work()
	}()
}

// recoverPanic, when deferred, makes a panic end this connection instead of the process.
func (c *Conn) recoverPanic() {
	if cause := recover(); cause != nil {
		c.opts.Logger.Error("panic in a connection", "panic", cause, "stack", string(debug.Stack()))
		c.fail(errPanicked)
	}
}

// sendAsync sends a message that nobody waits for.
func (c *Conn) sendAsync(m protocol.Message) {
	if c.pendingSends.Add(1) > maxPendingSends {
		c.pendingSends.Add(-1)
		c.opts.Logger.Debug("message dropped, since the server is not reading", "method", m.Method)
		return
	}
	c.spawn(func() {
		defer c.pendingSends.Add(-1)
		ctx, cancel := context.WithTimeout(c.life, c.opts.CallTimeout)
		defer cancel()
		if err := c.transport.send(ctx, m); err != nil {
			c.opts.Logger.Debug("message not delivered", "method", m.Method, "error", err)
		}
	})
}

// reject fails the call, if any, that an unreadable message was the answer to.
func (c *Conn) reject(m protocol.Message, err error) {
	if m.IsRequest() {
		c.sendAsync(protocol.Reply(m.ID, nil, err))
	} else {
		c.callWithID(m.ID).deliver(event{err: err})
	}
}

// unreadable keeps only the text of a parser's error, whose JSON-RPC code is ours and not the server's.
func unreadable(err error) error {
	if err == nil {
		return nil
	}
	if _, tooLarge := errors.AsType[*protocol.TooLargeError](err); tooLarge {
		return ErrTooLarge
	}
	return fmt.Errorf("its answer cannot be read: %s", err.Error())
}

// readLimit bounds any message. Which call's own limit applies is known only once it has been read.
func (c *Conn) readLimit() int64 { return max(c.opts.MaxResultBytes, maxPageBytes) + envelopeBytes }

// callWithID returns the call in flight with that id, or nil. Some servers send a number back as a string.
func (c *Conn) callWithID(id json.RawMessage) *call {
	number, err := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[number]
}
