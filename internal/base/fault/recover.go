package fault

import (
	"errors"
	"log/slog"
	"runtime/debug"
)

// ErrPanic is what [Recover] returns for work that panicked. It leaves out the
// panic's value, which may quote data that an agent should not see.
var ErrPanic = errors.New("the gateway failed, and its log has the details")

// Recover runs work and returns its error. If work panics, Recover logs the
// panic with its stack and returns [ErrPanic].
//
// A panic can only be recovered in its own goroutine, so each goroutine that a
// request starts needs this call. Without it, one bad result ends the process.
func Recover(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("recovered from a panic", "panic", cause, "stack", string(debug.Stack()))
			err = ErrPanic
		}
	}()
	return work()
}
