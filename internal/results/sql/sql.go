// Package sql answers queries that nobody has vetted, in SQLite's dialect, about
// the rows of a result. Start at [Run].
//
// All the work is done in a child process that package sandbox limits. There a
// result is split into tables (table.go, jsonrows.go), their columns are typed
// (column.go), and those that the query reads are copied into a
// database in memory (database.go), on which the query can do nothing but read.
package sql

import (
	"context"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"

	"contextweaver/internal/results/membudget"
	"contextweaver/internal/results/sandbox"
)

const (
	maxQueryBytes = 8 << 10
	maxJoined     = 4
	maxInputBytes = 160 << 20 // of all results together
)

// A Query is one statement and the part of its output that is wanted. The output
// is CSV with a header.
type Query struct {
	Text string
	// Offset is how many bytes of the output to skip.
	Offset int64
	// Lossless refuses to output a column that has lost text, for a reader who gets no remarks.
	Lossless bool
	// MaxBytes bounds what is returned. The query stops once it has gone past.
	MaxBytes int
}

// A Source is a result that a query can read.
type Source struct {
	Size int64
	Read func(context.Context) ([]byte, error) `json:"-"`

	// Handle is set by Run, and is empty for the result that is asked.
	Handle string
}

// Output is a part of a query's answer.
type Output struct {
	CSV []byte
	// More reports that the output goes on after CSV.
	More bool
	// StartsInQuotes reports that CSV starts within a quoted cell.
	StartsInQuotes bool
	// Remarks are sentences on how the data that the query used was read.
	Remarks []string
}

// A QueryError is a failure that the author of the query can mend.
type QueryError struct {
	Cause string
	// Tables describes what there is to query, if that is known.
	Tables string
}

func (e *QueryError) Error() string {
	if e.Tables == "" {
		return e.Cause
	}
	return e.Cause + ". " + e.Tables
}

// A request goes to the child, whose input is the sources one after another.
type request struct {
	Query
	Sources []Source
}

// A reply comes from the child, whose output is the CSV. A failure is a part of
// it, since a sandbox.Fault has no room for the tables.
type reply struct {
	More           bool
	StartsInQuotes bool
	Remarks        []string
	Failure        *QueryError
}

var runner = sandbox.Register(sandbox.Job[request, reply]{
	Name: "sql",
	Wording: sandbox.Wording{
		Noun:   "query",
		Plural: "queries",
		Advice: "name fewer columns, filter before joining, or add a limit",
	},
	Work: func(r request, input []byte) (reply, []byte, error) {
		// The heap is mostly the input. Letting garbage double it would leave SQLite no room.
		debug.SetGCPercent(gcPercent(len(input)))
		// A job runs in an initializer, whose goroutine is locked to its thread. The
		// driver yields often, and there each yield would be a switch of threads.
		var answer reply
		var csv []byte
		var worker sync.WaitGroup
		worker.Go(func() { answer, csv = evaluate(r, input) })
		worker.Wait()
		return answer, csv, nil
	},
})

// gcPercent allows about 16 MB of garbage beside an input of this size.
func gcPercent(inputBytes int) int {
	const garbageBytes = 16 << 20
	return min(100, 100*garbageBytes/(inputBytes+1))
}

// Run answers q about a result, and about those that q names by their handles,
// which it gets from open. Sources are read only when the query's turn has come.
// An error is a [QueryError] or a [sandbox.Fault], unless it is that of open, of
// a source or of ctx.
func Run(ctx context.Context, q Query, asked Source, open func(handle string) (Source, error)) (Output, error) {
	if len(q.Text) > maxQueryBytes {
		return Output{}, failuref("the query has %d bytes; shorten it to %d", len(q.Text), maxQueryBytes)
	}
	handles := handlesIn(q.Text)
	if len(handles) > maxJoined {
		return Output{}, failuref("the query names %d results by handle; join at most %d", len(handles), maxJoined)
	}
	sources, size := []Source{asked}, asked.Size
	for _, handle := range handles {
		joined, err := open(handle)
		if err != nil {
			return Output{}, err
		}
		joined.Handle = handle
		sources = append(sources, joined)
		size += joined.Size
	}
	if size > maxInputBytes {
		return Output{}, failuref("the data is %d bytes and the limit is %d; use grep or search", size, maxInputBytes)
	}
	release, err := membudget.Reserve(ctx, membudget.WeighSandboxed(size))
	if err != nil {
		return Output{}, err
	}
	defer release()

	answer, csv, err := runner.Run(ctx, request{q, sources}, func() ([]byte, error) {
		return readAll(ctx, sources, size)
	})
	switch {
	case err != nil:
		return Output{}, err
	case answer.Failure != nil:
		return Output{}, answer.Failure
	}
	return Output{CSV: csv, More: answer.More, StartsInQuotes: answer.StartsInQuotes, Remarks: answer.Remarks}, nil
}

func failuref(format string, args ...any) *QueryError {
	return &QueryError{Cause: fmt.Sprintf(format, args...)}
}

// quotedHandle matches a handle at the start of a quoted name. It also matches
// strings and comments, so that a handle within one is passed over.
var quotedHandle = regexp.MustCompile(`'[^']*'|--.*|/\*(?s:.*?)\*/|` +
	"[\"`[](artifact:\\w+)?[^\"`\\]]*[\"`\\]]")

// handlesIn returns the distinct handles that a query uses as names.
func handlesIn(query string) (handles []string) {
	for _, match := range quotedHandle.FindAllStringSubmatch(query, -1) {
		handle := match[1]
		if handle != "" && !slices.Contains(handles, handle) {
			handles = append(handles, handle)
		}
	}
	return handles
}

func readAll(ctx context.Context, sources []Source, size int64) ([]byte, error) {
	if len(sources) == 1 {
		return sources[0].Read(ctx)
	}
	input := make([]byte, 0, size)
	for _, source := range sources {
		data, err := source.Read(ctx)
		if err != nil {
			return nil, err
		}
		input = append(input, data...)
	}
	return input, nil
}
