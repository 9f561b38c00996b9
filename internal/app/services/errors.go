package services

import (
	"context"
	"errors"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
)

// storeFailures are the errors that come from the state of the store, not from a bug.
var storeFailures = []error{
	store.ErrUnavailable,
	store.ErrNewerFormat,
	store.ErrConflict,
	artifactstore.ErrTooLarge,
	// Every backend returns these unwrapped when its caller stops waiting.
	context.DeadlineExceeded,
	context.Canceled,
}

// ErrorCode returns the code for an error of a service that its caller has no
// better code for: STORE_UNAVAILABLE if the store failed, or else INTERNAL_ERROR.
func ErrorCode(err error) fault.Code {
	if slices.ContainsFunc(storeFailures, func(failure error) bool { return errors.Is(err, failure) }) {
		return fault.StoreUnavailable
	}
	return fault.Internal
}

// Fault gives such an error its code, and advises a retry only where one may help.
func Fault(err error) error {
	code := ErrorCode(err)
	isLasting := errors.Is(err, store.ErrNewerFormat) || errors.Is(err, store.ErrDamaged)
	if code == fault.Internal || isLasting {
		return fault.New(code, "%w.", err)
	}
	return fault.New(code, "%w. Try again shortly.", err)
}
