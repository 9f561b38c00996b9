// Package jq runs jq filters that nobody has vetted, on exact numbers. Start at [Run].
//
// Filters run on gojq, in a child process that package sandbox limits. Decoding
// a large input whole would pass the memory limit, so a filter is split at its
// pipes (stage.go), and its first stages work on the JSON text itself for as
// long as they can (pipeline.go).
package jq

import (
	"context"
	"fmt"

	"contextweaver/internal/results/sandbox"
)

const maxFilterBytes = 8 << 10

// A Query is a filter and the part of its output that is wanted. The output has
// one compact result to a line, strings unquoted.
type Query struct {
	Filter string
	// Single asks for the filter's only result instead, as JSON with no newline.
	Single bool
	// Offset is how many bytes of the output to skip.
	Offset int64
	// MaxBytes bounds what is returned. The filter stops once it has gone past.
	MaxBytes int
}

// Output is a part of what a filter yields.
type Output struct {
	Text []byte
	// More reports that the output goes on after Text.
	More bool
	// Hint tells the author of the filter what it was given. It is also set
	// beside an error, if the data had been converted by then.
	Hint string
}

var runner = sandbox.Register(sandbox.Job[Query, bool]{
	Name: "jq",
	Wording: sandbox.Wording{
		Noun:   "filter",
		Plural: "filters",
		Advice: `narrow it, or go row by row as in ".[] | select(…)" and "map(…)"`,
	},
	Prepare: asJSON,
	Work: func(q Query, input []byte) (more bool, text []byte, err error) {
		out, err := evaluate(q, input)
		return out.More, out.Text, err
	},
})

// Run applies q to the JSON form of the data that load returns, or else to the
// array of its lines. It calls load only when the query's turn has come, so that
// callers who wait hold no memory. An error is a [sandbox.Fault] unless it is
// that of load or ctx.
func Run(ctx context.Context, q Query, load func() ([]byte, error)) (Output, error) {
	if len(q.Filter) > maxFilterBytes {
		fault := fmt.Sprintf("the filter has %d bytes; shorten it to %d", len(q.Filter), maxFilterBytes)
		return Output{}, sandbox.Fault(fault)
	}
	result, err := runner.RunWithNote(ctx, q, load)
	return Output{Text: result.Output, More: result.Reply, Hint: result.Note}, err
}
