package wait

import (
	"sync"
	"sync/atomic"
)

// A Group runs goroutines on behalf of its caller. A panic in one of them would end the
// process, whatever the caller recovers from, so [Group.Wait] raises it in the caller instead.
// The zero value is ready to use.
type Group struct {
	running  sync.WaitGroup
	panicked atomic.Pointer[any] // the first panic
}

// Go runs f in a new goroutine.
func (g *Group) Go(f func()) {
	g.running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				g.panicked.CompareAndSwap(nil, &cause)
			}
		}()
		f()
	})
}

// Wait returns when all the goroutines have, and panics if one of them did.
func (g *Group) Wait() {
	g.running.Wait()
	if cause := g.panicked.Load(); cause != nil {
		panic(*cause)
	}
}
