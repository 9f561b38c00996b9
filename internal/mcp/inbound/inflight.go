package inbound

import (
	"context"
	"sync"
)

// An inFlight counts running requests. Unlike a [sync.WaitGroup], it lets a request
// begin during a wait, and lets a context end the wait. The zero value is ready to use.
type inFlight struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count returns to zero
}

func (f *inFlight) add() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		f.idle = make(chan struct{})
	}
	f.count++
}

func (f *inFlight) done() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count--
	if f.count == 0 {
		close(f.idle)
	}
}

// wait returns when no request is running, or ctx ends.
func (f *inFlight) wait(ctx context.Context) {
	f.mu.Lock()
	idle := f.idle
	f.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-ctx.Done():
	}
}
