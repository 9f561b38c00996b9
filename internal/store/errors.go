package store

import (
	"context"
	"errors"
	"fmt"
)

// The errors that callers decide on. Test for them with [errors.Is].
var (
	// ErrNotFound means that the key has no value.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that a precondition failed and nothing was written.
	ErrConflict = errors.New("changed by another writer")
	// ErrUnavailable means that the store cannot be used now; the message has
	// the cause. A commit that fails so may still have been applied, whole.
	ErrUnavailable = errors.New("store unavailable")
	// ErrDamaged means that stored data cannot be read, and that trying again will
	// not help. It matches ErrUnavailable too.
	ErrDamaged = fmt.Errorf("%w: it is damaged", ErrUnavailable)
	// ErrNewerFormat means that a later version wrote the data, which was left alone.
	ErrNewerFormat = errors.New("written by a newer version of contextweaver")
	// ErrInvalid means that a key, value or batch is outside the limits.
	ErrInvalid = errors.New("cannot be stored")
)

// Unavailable marks the failure of a backend as ErrUnavailable. A nil cause
// gives nil.
func Unavailable(cause error) error {
	if cause == nil || errors.Is(cause, ErrUnavailable) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// Damaged marks cause as ErrDamaged, and adds the next step.
func Damaged(cause error) error {
	return fmt.Errorf("%w: %w; run `contextweaver doctor --repair`", ErrDamaged, cause)
}

// ContextError returns the error for a call whose context has ended, or nil if
// it has not. A missed deadline is ErrUnavailable too, since the store was too
// slow; a cancellation is the caller's own choice.
func ContextError(ctx context.Context) error {
	err := ctx.Err()
	if errors.Is(err, context.DeadlineExceeded) {
		return Unavailable(err)
	}
	return err
}

// RefuseNewer returns ErrNewerFormat if what has a format above the known one.
func RefuseNewer(what string, found, known int) error {
	if found <= known {
		return nil
	}
	return fmt.Errorf("%s was %w (format %d, and this one reads %d); upgrade to use it", what, ErrNewerFormat, found, known)
}
