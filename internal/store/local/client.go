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

// maxWires bounds a client's connections, and so its requests in flight.
const maxWires = 8

var errOwnerFrozen = errors.New("does not answer; resume or end it")

// client is the role of a process that reaches the database through its owner.
type client struct {
	socket string
	slots  chan struct{}

	mu     sync.Mutex
	idle   []*wire
	owner  string // names it in errors
	closed bool
}

// join returns a client once the owner has greeted it.
func join(ctx context.Context, socket string) (*client, error) {
	c := &client{socket: socket, slots: make(chan struct{}, maxWires), owner: "the process that owns it"}
	w, err := c.dial(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	c.release(w)
	return c, nil
}

func (c *client) do(ctx context.Context, req *request) ([]store.Item, error) {
	// A batch without preconditions can simply be applied again. One with them
	// would conflict with its own first attempt.
	if req.BatchID == "" && slices.ContainsFunc(req.Batch.Ops, func(op store.Op) bool { return op.Kind == store.OpRequire }) {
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
		return nil, c.explain(ctx, err)
	}
	var r reply
	if err := during(ctx, w, func() error { return exchange(w, req, &r) }); err != nil {
		return nil, c.explain(ctx, err)
	}
	c.release(w)
	return r.result()
}

func exchange(w *wire, req *request, r *reply) error {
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

// during runs talk until ctx ends, and closes the wire unless it succeeds.
func during(ctx context.Context, w *wire, talk func() error) error {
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

// explain sorts a failure to talk into those that another owner would cure and
// those that it would not.
func (c *client) explain(ctx context.Context, err error) error {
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

func (c *client) acquire(ctx context.Context) (*wire, error) {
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

func (c *client) release(w *wire) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = w.Close()
		return
	}
	c.idle = append(c.idle, w)
}

func (c *client) dial(ctx context.Context) (*wire, error) {
	dialer := net.Dialer{Timeout: silenceLimit}
	conn, err := dialer.DialContext(ctx, "unix", c.socket)
	if err != nil {
		return nil, err
	}
	w := newWire(impatientConn{conn})
	return w, during(ctx, w, func() error {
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
	c.idle, c.closed = nil, true
	return nil
}

// impatientConn fails any read or write that takes longer than silenceLimit.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Write(p)
}
