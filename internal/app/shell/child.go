package shell

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"time"
)

// The statuses with which a shell reports a command that it could not start.
const (
	statusCannotRun = 126
	statusNotFound  = 127
)

// A child is a running command. It stays in our process group, so that it keeps
// the terminal, and whoever ends the group ends it too.
type child struct {
	cmd   *exec.Cmd
	pipes []*pipe
	// output is closed once the command has ended and all that it wrote has been read.
	output chan *chunk
}

// A pipe carries one of the command's streams to one of ours.
type pipe struct {
	from, to *os.File
	// isHeld says that the command has left a process behind that may still write.
	isHeld bool
}

func start(args []string) (*child, error) {
	c := &child{cmd: exec.Command(args[0], args[1:]...), output: make(chan *chunk, 1)}
	if errors.Is(c.cmd.Err, exec.ErrDot) {
		c.cmd.Err = nil // The user's PATH says so, and a shell would obey.
	}
	c.cmd.Stdin = os.Stdin
	c.cmd.SysProcAttr = endWithParent()
	stdout, err := c.pipeTo(os.Stdout)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	c.cmd.Stdout, c.cmd.Stderr = stdout, stdout
	// Two pipes lose the order of lines, so one serves where the streams meet anyway.
	if !isSameFile(os.Stdout, os.Stderr) {
		stderr, err := c.pipeTo(os.Stderr)
		if err != nil {
			return nil, err
		}
		defer stderr.Close()
		c.cmd.Stderr = stderr
	}

	signals := make(chan os.Signal, len(relayedSignals))
	for _, s := range relayedSignals {
		if !signal.Ignored(s) { // as under nohup, which the command is to inherit
			signal.Notify(signals, s)
		}
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	go c.relay(signals)
	go c.collect()
	return c, nil
}

// pipeTo returns the command's end of a new pipe.
func (c *child) pipeTo(ours *os.File) (*os.File, error) {
	from, theirs, err := os.Pipe()
	c.pipes = append(c.pipes, &pipe{from: from, to: ours})
	return theirs, err
}

func isSameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func statusOfStartError(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotRun
}

func (c *child) relay(signals <-chan os.Signal) {
	for s := range signals {
		if !isFromKeyboard(s) { // The terminal has sent that to the command too.
			_ = c.cmd.Process.Signal(s) // It fails once the command has ended.
		}
	}
}

// collect reads the pipes until the command ends, and not until they do: a
// process that it has put in the background may hold them for ever.
func (c *child) collect() {
	var readers sync.WaitGroup
	for _, p := range c.pipes {
		readers.Go(func() { p.read(c.output) })
	}
	_ = c.cmd.Wait() // ProcessState says how it went.
	for _, p := range c.pipes {
		_ = p.from.SetReadDeadline(time.Now()) // Windows has none, and there we wait.
	}
	readers.Wait()
	close(c.output)
}

func (p *pipe) read(output chan<- *chunk) {
	buffer := make([]byte, chunkBytes)
	send := func(data []byte) { output <- &chunk{stream: p.to, data: bytes.Clone(data)} }
	for {
		n, err := p.from.Read(buffer)
		if n > 0 {
			send(buffer[:n])
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			p.isHeld = drain(p.from, buffer, send)
		}
		if err != nil {
			return
		}
	}
}

// relayRest leaves a process to pass on what the command's background jobs go
// on to write. With no reader, their next write would end them.
func (c *child) relayRest(command []string) {
	for _, p := range c.pipes {
		if !p.isHeld {
			continue
		}
		relay := exec.Command(command[0], command[1:]...)
		relay.Stdin, relay.Stdout = p.from, p.to
		relay.Stderr = p.to
		if err := relay.Start(); err != nil {
			warn("a background job has lost its output: %v", err)
		}
	}
}

// An exit is how a command ended.
type exit struct {
	// status is as a shell reports it.
	status int
	// signal is what ended the command, or nil.
	signal os.Signal
}

// exit is known once output is closed.
func (c *child) exit() exit { return exitOf(c.cmd.ProcessState) }

func (e exit) String() string {
	if e.signal != nil {
		return fmt.Sprintf("Exit status %d (signal: %v), so the output may be incomplete", e.status, e.signal)
	}
	return fmt.Sprintf("Exit status %d", e.status)
}
