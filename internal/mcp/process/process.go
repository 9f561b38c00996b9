// Package process runs a server's program so that nothing it starts outlives
// this process, however this process ends.
//
// [Start] finds the program and connects pipes to it, [Process.Explain] says why
// it failed, and [Process.Stop] ends it with all its descendants.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"contextweaver/internal/mcp/confine"
)

const (
	// exitGrace is how long a program has to end by itself at end of input, and
	// again after it is asked to terminate.
	exitGrace = 700 * time.Millisecond
	// pollEvery paces [Process.AwaitReading]. No system call waits for a pipe to become empty.
	pollEvery = 25 * time.Millisecond
)

// Options describe a program to start.
type Options struct {
	Command string
	Args    []string
	// Env is the whole environment; nil inherits this process's.
	Env []string
	// Dir is the working directory; "" inherits this process's.
	Dir string
	// Sandbox confines the program and its descendants; nil leaves them free.
	Sandbox *confine.Policy
	// OnStderr is given each line that the program writes to standard error.
	OnStderr func(line string)
}

// A Process is a running program and its descendants.
type Process struct {
	// Stdin and Stdout are this side's ends of the program's pipes.
	Stdin, Stdout *os.File

	unread *os.File // the program's end of Stdin, held to see when it starts reading
	group  *group
	stderr *tail
	exited chan struct{}
	status error // set before exited closes

	policy  *confine.Policy  // nil unless it is confined
	sandbox *confine.Sandbox // likewise
}

// Start starts a program.
func Start(opts Options) (*Process, error) {
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	if opts.Dir != "" && !isDir(opts.Dir) {
		return nil, fmt.Errorf("its cwd %q is not a folder", opts.Dir)
	}
	cmd, err := command(opts)
	if err != nil {
		return nil, err
	}
	p := &Process{stderr: &tail{onLine: opts.OnStderr}, exited: make(chan struct{}), policy: opts.Sandbox}
	if p.policy != nil {
		if p.sandbox, err = confine.Apply(cmd, p.policy); err != nil {
			return nil, err
		}
	}
	if err := p.start(cmd); err != nil {
		p.release()
		return nil, fmt.Errorf("cannot start %q: %w", opts.Command, err)
	}
	go func() {
		// A descendant that holds standard error open only delays Wait by WaitDelay.
		_ = cmd.Wait()
		p.status = errors.New(cmd.ProcessState.String())
		_ = p.unread.Close()
		close(p.exited)
	}()
	return p, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (p *Process) start(cmd *exec.Cmd) (err error) {
	if p.unread, p.Stdin, err = os.Pipe(); err != nil {
		return err
	}
	var output *os.File
	if p.Stdout, output, err = os.Pipe(); err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.unread, output, p.stderr
	cmd.WaitDelay = 100 * time.Millisecond
	tempDir := ""
	if p.sandbox != nil {
		tempDir = p.sandbox.TempDir
	}
	p.group, err = startGroup(cmd, tempDir)
	return err
}

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Explain returns the program's exit status if it ends within a moment, and the
// given error otherwise. It adds the last lines of standard error to either;
// [WithoutOutput] takes them out again.
func (p *Process) Explain(otherwise error) error {
	if p.endsWithin(200 * time.Millisecond) {
		otherwise = fmt.Errorf("the process ended (%w)", p.status)
	}
	if p.policy != nil {
		otherwise = fmt.Errorf("%w; %s", otherwise, p.policy.Hint())
	}
	if last := p.stderr.String(); last != "" {
		return &outputError{cause: otherwise, output: "; its last output: " + last}
	}
	return otherwise
}

// AwaitReading returns when the program has read what was written to it so
// far. That tells a server that is ignoring a message from a launcher that is
// still installing it.
func (p *Process) AwaitReading(ctx context.Context) {
	for waited := time.Duration(0); ctx.Err() == nil && !p.endsWithin(pollEvery); waited += pollEvery {
		if hasRead(p.unread, waited) {
			return
		}
	}
}

// Stop ends the program and its descendants: by end of input, then by asking, then by force.
func (p *Process) Stop() {
	_ = p.Stdin.Close()
	p.endsWithin(exitGrace)
	p.group.terminate()
	p.endsWithin(exitGrace)
	p.group.kill()
	<-p.exited
	p.release()
}

func (p *Process) endsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

func (p *Process) release() {
	p.sandbox.Close()
	for _, file := range []*os.File{p.Stdin, p.Stdout, p.unread} {
		_ = file.Close() // some are closed already, or nil
	}
}
