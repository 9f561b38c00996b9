package inbound

import (
	"sync"
	"sync/atomic"
)

// maxIdleWorkers bounds the goroutines that a session keeps between requests.
const maxIdleWorkers = 64

// workers runs each task at once, on a goroutine that an earlier task has left
// idle if there is one. Growing a fresh goroutine's stack is a fifth of a small call.
type workers struct {
	tasks   chan func()
	retired <-chan struct{} // closed when idle workers should end
	idle    atomic.Int32
	running sync.WaitGroup
}

func newWorkers(retired <-chan struct{}) *workers {
	return &workers{tasks: make(chan func()), retired: retired}
}

// Go starts a task.
func (w *workers) Go(task func()) {
	w.running.Add(1)
	select {
	case w.tasks <- task:
	default:
		go w.work(task)
	}
}

// Wait waits for the tasks that were started.
func (w *workers) Wait() { w.running.Wait() }

func (w *workers) work(task func()) {
	for ; task != nil; task = w.next() {
		task()
		w.running.Done()
	}
}

func (w *workers) next() func() {
	defer w.idle.Add(-1)
	if w.idle.Add(1) > maxIdleWorkers {
		return nil
	}
	select {
	case task := <-w.tasks:
		return task
	case <-w.retired:
		return nil
	}
}
