// Package inflight counts running operations, so that a shutdown can wait for them.
//
// Unlike a [sync.WaitGroup], a [Counter] can be read, lets operations start
// during a wait, and stops waiting when a context ends.
package inflight

import (
	"context"
	"sync"
)

// A Counter counts the operations that have started and not finished.
// The zero value is ready, and safe for concurrent use.
type Counter struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count falls to zero; nil unless someone waits
}

// Start counts one more operation.
func (c *Counter) Start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
}

// Done ends an operation that Start counted.
func (c *Counter) Done() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count--
	if c.count == 0 && c.idle != nil {
		close(c.idle)
		c.idle = nil
	}
}

// Count returns how many operations are running.
func (c *Counter) Count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count
}

// Wait returns when no operation is running, or when ctx ends.
func (c *Counter) Wait(ctx context.Context) {
	c.mu.Lock()
	if c.count == 0 {
		c.mu.Unlock()
		return
	}
	if c.idle == nil {
		c.idle = make(chan struct{})
	}
	idle := c.idle
	c.mu.Unlock()

	select {
	case <-idle:
	case <-ctx.Done():
	}
}
