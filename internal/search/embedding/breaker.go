package embedding

import (
	"sync"
	"time"
)

const (
	firstPause   = 2 * time.Second
	maxDoublings = 6
)

// A breaker is a circuit breaker: it spaces out the attempts at something that fails.
// Its zero value lets every attempt through.
type breaker struct {
	mu       sync.Mutex
	failures int // in a row
	until    time.Time
}

// state reports whether the last attempt failed, and whether the caller may make another. It
// grants one attempt in each pause.
func (b *breaker) state() (failing, try bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures == 0 {
		return false, true
	}
	if time.Now().Before(b.until) {
		return true, false
	}
	b.until = time.Now().Add(firstPause)
	return true, true
}

// record notes how an attempt went, and reports whether that began an outage.
func (b *breaker) record(err error) (opened bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.failures = 0
		return false
	}
	b.until = time.Now().Add(max(firstPause<<min(b.failures, maxDoublings), retryAfter(err)))
	b.failures++
	return b.failures == 1
}
