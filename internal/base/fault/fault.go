// Package fault holds the errors that agents see: a code that a program can
// act on, then a message that says what to do next.
//
// Make one with [New] where the cause is known. Any other error that reaches an
// agent is reported as INTERNAL_ERROR.
package fault

import (
	"errors"
	"fmt"
)

// A Code names a kind of fault. Codes are permanent.
type Code string

// The codes, which docs/tools.md explains.
const (
	ToolNotFound        Code = "TOOL_NOT_FOUND"
	ArgsInvalid         Code = "ARGS_INVALID"
	NotReadOnly         Code = "NOT_READ_ONLY"
	UpstreamUnavailable Code = "UPSTREAM_UNAVAILABLE"
	UpstreamTimeout     Code = "UPSTREAM_TIMEOUT"
	UpstreamError       Code = "UPSTREAM_ERROR"
	ResultTooLarge      Code = "RESULT_TOO_LARGE"
	StoreUnavailable    Code = "STORE_UNAVAILABLE"
	ArtifactNotFound    Code = "ARTIFACT_NOT_FOUND"
	ArtifactExpired     Code = "ARTIFACT_EXPIRED"
	ViewFailed          Code = "VIEW_FAILED"
	PolicyDenied        Code = "POLICY_DENIED"
	ApprovalRequired    Code = "APPROVAL_REQUIRED"
	PermissionDenied    Code = "PERMISSION_DENIED"
	RateLimited         Code = "RATE_LIMITED"
	NotFound            Code = "NOT_FOUND"
	Conflict            Code = "CONFLICT"
	Unsupported         Code = "UNSUPPORTED"
	Cancelled           Code = "CANCELLED"
	Internal            Code = "INTERNAL_ERROR"
)

// An Error is a fault with its code.
type Error struct {
	Code Code
	err  error
}

// New returns a fault. The format is that of [fmt.Errorf], so it can wrap a cause.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// From returns the fault in err. An error that has none is taken for a bug, and gets the code [Internal].
func From(err error) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	return &Error{Code: Internal, err: err}
}

// Is reports whether err is a fault with that code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }
