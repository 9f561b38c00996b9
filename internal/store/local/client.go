package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"contextweaver/internal/store"
)

// maxConnections bounds a client's connections, and so its requests in flight.
const maxConnections = 8

var errOwnerFrozen = errors.New("does not answer; resume or end it")

// client is the role of a process that reaches the database through its owner.
type client struct {
	socket string
	slots  chan struct{} // holds a token for each request in flight

	mu     sync.Mutex
	idle   []*connection
	owner  string // how errors refer to the owner
	closed bool
}

// join returns a client once the owner has greeted it.
func join(ctx context.Context, socket string) (*client, error) {
	c := &client{socket: socket, slots: make(chan struct{}, maxConnections), owner: "the process that owns it"}
	w, err := c.dial(ctx)
	if err != nil {
		return nil, c.classify(ctx, err)
	}
	c.release(w)
	return c, nil
}

func (c *client) do(ctx context.Context, req *request) ([]store.Item, error) {
	// A batch without preconditions can simply be applied again. One with them
	// would conflict with its own first attempt, so it needs an id.
	if req.BatchID == "" && hasPreconditions(req.Batch) {
		req.BatchID = rand.Text()
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, store.ContextError(ctx)
	}
	w, err := c.acquire(ctx)
	if err != nil {
		return nil, c.classify(ctx, err)
	}
	var r reply
	if err := untilDone(ctx, w, func() error { return exchange(w, req, &r) }); err != nil {
		return nil, c.classify(ctx, err)
	}
	c.release(w)
	return r.result()
}

func hasPreconditions(b store.Batch) bool {
	return slices.ContainsFunc(b.Ops, func(op store.Op) bool { return op.Kind == store.OpRequire })
}

// exchange sends a request and reads its reply into r, skipping heartbeats.
func exchange(w *connection, req *request, r *reply) error {
	if err := w.Encode(req); err != nil {
		return err
	}
	for {
		*r = reply{}
		if err := w.Decode(r); err != nil || !r.Working {
			return err
		}
	}
}

// untilDone runs talk, and interrupts it if ctx ends. It closes the connection
// unless talk succeeds.
func untilDone(ctx context.Context, w *connection, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = w.Close() })
	err := talk()
	if !stop() {
		return store.ContextError(ctx)
	}
	if err != nil {
		_ = w.Close()
	}
	return err
}

// classify says what a failed exchange means. Only errOwnerGone is worth a retry,
// with whichever process owns the database next.
func (c *client) classify(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return store.ContextError(ctx)
	case errors.Is(err, store.ErrNewerFormat):
		return store.Unavailable(err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.mu.Lock()
		defer c.mu.Unlock()
		return store.Unavailable(fmt.Errorf("%s %w", c.owner, errOwnerFrozen))
	}
	return store.Unavailable(fmt.Errorf("%w: %w", errOwnerGone, err))
}

// acquire returns an idle connection, or a new one.
func (c *client) acquire(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil, net.ErrClosed
	}
	if last := len(c.idle) - 1; last >= 0 {
		w := c.idle[last]
		c.idle = c.idle[:last]
		c.mu.Unlock()
		return w, nil
	}
	c.mu.Unlock()
	return c.dial(ctx)
}

func (c *client) release(w *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = w.Close()
		return
	}
	c.idle = append(c.idle, w)
}

func (c *client) dial(ctx context.Context) (*connection, error) {
	dialer := net.Dialer{Timeout: silenceLimit}
	conn, err := dialer.DialContext(ctx, "unix", c.socket)
	if err != nil {
		return nil, err
	}
	w := newConnection(deadlineConn{conn})
	return w, untilDone(ctx, w, func() error {
		var hello greeting
		if err := w.Decode(&hello); err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.owner = fmt.Sprintf("process %d, which owns it,", hello.PID)
		return store.RefuseNewer("the store", hello.Format, format)
	})
}

func (c *client) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.idle {
		_ = w.Close()
	}
	c.idle = nil
	c.closed = true
	return nil
}

// deadlineConn fails any read or write that takes longer than silenceLimit.
type deadlineConn struct{ net.Conn }

func (c deadlineConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Read(p)
}

func (c deadlineConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Write(p)
}
