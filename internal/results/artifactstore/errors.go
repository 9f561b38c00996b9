package artifactstore

import (
	"errors"
	"time"
)

var (
	// ErrNotFound means that the tenant has no artifact with the handle.
	ErrNotFound = errors.New("no such artifact")
	// ErrTooLarge means that one result would not fit an empty store.
	ErrTooLarge = errors.New("larger than the store's whole quota")
)

// ExpiredError means that an artifact's bytes are gone. Thirty days after they
// were swept or evicted, its handle gives ErrNotFound instead.
type ExpiredError struct {
	Handle  string
	Origin  Origin    // the call to repeat
	Stored  time.Time // of the latest Put
	Evicted bool      // by the quota, before its time
}

func (e *ExpiredError) Error() string {
	if e.Evicted {
		return e.Handle + " has expired early, to make room for newer results"
	}
	return e.Handle + " has expired"
}
