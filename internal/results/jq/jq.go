// Package jq runs jq filters that nobody has vetted, on exact numbers.
//
// A single builtin can take minutes and gigabytes without looking at a context,
// so each filter runs in a process of its own. That process is this executable
// again, which the package's initializer takes over before main.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"contextweaver/internal/base/safetext"
)

const (
	maxFilterBytes = 8 << 10
	maxInputBytes  = 320 << 20
	maxFaultBytes  = 300
	maxRunning     = 3
	maxWait        = 15 * time.Second // for a turn to run

	// Both leave room to notice and stop, within 5 s and 512 MB.
	timeLimit   = 4800 * time.Millisecond
	memoryLimit = 440 << 20
)

// A Fault is the failure of a filter, or a limit that it hit, in one short line.
type Fault string

func (f Fault) Error() string { return string(f) }

const (
	narrow = `narrow it, or go row by row as in ".[] | select(…)" and "map(…)"`

	errTime   Fault = "the filter was stopped at the time limit of 5 s; " + narrow
	errMemory Fault = "the filter was stopped at the memory limit of 512 MB; " + narrow
	errBusy   Fault = "too many filters are running; try again shortly"
)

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
	Text []byte `json:"-"`
	// More reports that the output goes on after Text.
	More bool
}

var running = sync.OnceValue(func() chan struct{} { return make(chan struct{}, maxRunning) })

// Run applies q to the JSON value that load returns. It calls load only when
// the query's turn has come, so that those who wait hold no memory. An error is
// a [Fault] unless it is that of load or ctx.
func Run(ctx context.Context, q Query, load func() ([]byte, error)) (Output, error) {
	if len(q.Filter) > maxFilterBytes {
		return Output{}, Fault(fmt.Sprintf("the filter has %d bytes; shorten it to %d", len(q.Filter), maxFilterBytes))
	}
	select {
	case running() <- struct{}{}:
		defer func() { <-running() }()
	case <-time.After(maxWait):
		return Output{}, errBusy
	case <-ctx.Done():
		return Output{}, ctx.Err()
	}
	input, err := load()
	if err != nil {
		return Output{}, err
	}
	if len(input) > maxInputBytes {
		return Output{}, Fault(fmt.Sprintf("the data is %d bytes of JSON and the limit is %d; use grep or search", len(input), maxInputBytes))
	}

	limited, cancel := context.WithTimeoutCause(ctx, timeLimit, errTime)
	defer cancel()
	out, err := runChild(limited, q, input)
	if err != nil && limited.Err() != nil {
		return Output{}, context.Cause(limited)
	}
	return out, err
}

func runChild(ctx context.Context, q Query, input []byte) (Output, error) {
	cmd, err := childCommand(ctx)
	if err != nil {
		return Output{}, cannotStart(err)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// The pipe stays open until Wait returns: its end tells the child that we died.
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return Output{}, cannotStart(err)
	}
	// A write fails only if the child has ended, and Wait tells why.
	_ = json.NewEncoder(stdin).Encode(request{q, len(input)})
	_, _ = stdin.Write(input)
	if err := cmd.Wait(); err != nil {
		return Output{}, crash(err, stderr.String())
	}
	return readReply(stdout.Bytes())
}

func childCommand(ctx context.Context) (*exec.Cmd, error) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(build.Settings, isLibrary) {
		return nil, errors.New("this code is a library inside another program")
	}
	// Unlike the executable's name, this link survives an upgrade.
	path := "/proc/self/exe"
	if _, err := os.Stat(path); err != nil {
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args = []string{"contextweaver-jq"}
	// With cgo, glibc would otherwise reserve 64 MB of the limit for each thread.
	cmd.Env = []string{childVariable + "=1", "MALLOC_ARENA_MAX=1"}
	cmd.WaitDelay = time.Second
	return cmd, nil
}

// isLibrary spots a build whose executable would start without our initializer.
func isLibrary(s debug.BuildSetting) bool {
	return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
}

func cannotStart(err error) Fault {
	return Fault(fmt.Sprintf("the filter's process did not start (%v); use grep or search", err))
}

// crash explains the death of a child by what it, or its runtime, said last.
func crash(err error, stderr string) Fault {
	for _, sign := range []string{outOfMemory, "cannot allocate memory", "stack overflow", "pthread_create failed"} {
		if strings.Contains(stderr, sign) {
			return errMemory
		}
	}
	cause, _, _ := strings.Cut(stderr, "\n")
	return Fault(safetext.Clip(fmt.Sprintf("the filter's process failed (%v) %s", err, cause), maxFaultBytes))
}
