// Package sandbox runs work that nobody has vetted, such as a model's jq filter,
// within limits of time and memory. It limits nothing else: a job must itself
// keep its input away from files and the network.
//
// One call inside an interpreter can take minutes and gigabytes without looking
// at a context, so each run gets a process that can be killed. That process is
// this executable again. [Register] takes it over before main starts, so a
// program that embeds our packages needs no set-up and no second binary.
//
// Describe the work as a [Job], register it, and call [Runner.Run]:
//
//	var runner = sandbox.Register(sandbox.Job[Query, Stats]{Name: "sql", …})
package sandbox

import (
	"context"
	"fmt"
	"os"
	"time"
)

// MaxFaultBytes bounds the text of a [Fault].
const MaxFaultBytes = 300

const (
	maxInputBytes = 320 << 20
	maxRunning    = 3                // of all jobs together
	maxWait       = 15 * time.Second // for a turn to run

	// Users are promised 5 s and 512 MB. These leave room to notice and stop.
	timeLimit   = 4800 * time.Millisecond
	memoryLimit = 440 << 20
	// bytesPerSecond is how slowly a job may read its input.
	bytesPerSecond = 5 << 20
)

var (
	// slots holds a token for each run in progress.
	slots = make(chan struct{}, maxRunning)
	// registered has the jobs' names. It is written only before main starts.
	registered = map[string]bool{}
)

// A Fault says in one short line, for the author of a request, why it failed or
// which limit it hit.
type Fault string

func (f Fault) Error() string { return string(f) }

// A Job is a kind of work. Its Request and Reply cross between the processes as
// JSON, and should be small; its input and output cross as they are.
type Job[Request, Reply any] struct {
	// Name tells the job from all others, and shows in the name of its process.
	Name string
	// Wording is how faults speak of the job.
	Wording Wording
	// Prepare, if set, turns the input into that of Work. It runs in the child
	// under wider limits of its own, so that the work has all of its time and
	// memory. Its note reaches the caller even if the work is then killed.
	Prepare func(input []byte) (prepared []byte, note string)
	// Work runs in the child process, with an empty environment. Its error
	// reaches the caller as a [Fault].
	Work func(request Request, input []byte) (reply Reply, output []byte, err error)
}

// Wording holds the parts of a fault's text that depend on the job.
type Wording struct {
	Noun   string // what a user calls one request, such as "filter"
	Plural string
	Advice string // what to do about a request that ran out of time or memory
}

// A Runner runs a registered job. It is safe for concurrent use.
type Runner[Request, Reply any] struct {
	job Job[Request, Reply]
}

// Register makes a job ready to run. It must be called to initialize a
// package-level variable: in the job's child process it does the work and exits,
// and a child that got as far as main would run the whole program instead.
//
// It panics if the job has no name, or that of another.
func Register[Request, Reply any](job Job[Request, Reply]) *Runner[Request, Reply] {
	if job.Name == "" || registered[job.Name] {
		panic(fmt.Sprintf("sandbox: a job needs a name of its own, not %q", job.Name))
	}
	registered[job.Name] = true
	if os.Getenv(jobVariable) == job.Name {
		serveAndExit(job)
	}
	return &Runner[Request, Reply]{job: job}
}

// Run does the job in a new process, on the input that load returns. It calls
// load only when its turn has come, so that callers who wait hold no memory.
// What goes wrong in the child, or with a limit, is a [Fault]; the errors of
// load and ctx are returned as they are.
func (r *Runner[Request, Reply]) Run(
	ctx context.Context, request Request, load func() ([]byte, error),
) (reply Reply, output []byte, err error) {
	result, err := r.RunWithNote(ctx, request, load)
	return result.Reply, result.Output, err
}

// A Result is all that a job returns.
type Result[Reply any] struct {
	Reply  Reply
	Output []byte
	// Note is that of the job's Prepare. It alone may be set beside an error.
	Note string
}

// RunWithNote is [Runner.Run] for a job that has a Prepare.
func (r *Runner[Request, Reply]) RunWithNote(
	ctx context.Context, request Request, load func() ([]byte, error),
) (Result[Reply], error) {
	var none Result[Reply]
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-time.After(maxWait):
		return none, r.job.Wording.busy()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	input, err := load()
	if err != nil {
		return none, err
	}
	if len(input) > maxInputBytes {
		return none, inputTooLarge(len(input))
	}
	return r.runLimited(ctx, request, input)
}
