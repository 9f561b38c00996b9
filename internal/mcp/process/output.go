package process

import (
	"errors"
	"strings"
)

// An outputError is a failure, followed by the end of the program's standard error.
type outputError struct {
	cause  error
	output string
}

func (e *outputError) Error() string { return e.cause.Error() + e.output }

func (e *outputError) Unwrap() error { return e.cause }

// WithoutOutput returns the text of err, less the lines of standard error that [Process.Explain]
// put into it or into an error that it wraps. Those may quote whatever anyone sent the program.
func WithoutOutput(err error) string {
	failure, ok := errors.AsType[*outputError](err)
	if !ok {
		return err.Error()
	}
	return strings.ReplaceAll(err.Error(), failure.output, "; the gateway's log has its last output")
}
