package testbed

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/mcp/protocol"
)

// waitTimeout bounds every wait, so that a hang fails instead of stalling the run.
const waitTimeout = time.Minute

// A Client is an MCP client on a program's standard input and output, for the
// protocol versions that begin with initialize. It works on raw JSON, in one goroutine.
type Client struct {
	Cmd   *exec.Cmd // nil for a server in this process
	Stdin io.WriteCloser
	// Opening is the result of initialize.
	Opening json.RawMessage
	// Notifications holds those received so far.
	Notifications []protocol.Message
	// Answer answers the server's requests; nil refuses them.
	Answer func(request protocol.Message) json.RawMessage

	agent
	stdout    *os.File
	lines     *bufio.Reader
	logFile   string
	lastID    int
	responses map[string]protocol.Message
}

func newClient(tb testing.TB) *Client {
	c := &Client{responses: map[string]protocol.Message{}}
	c.agent = agent{tb, func(method string, params any) protocol.Message { return c.Await(c.Send(method, params)) }}
	return c
}

// Serve starts contextweaver with a config, on a state folder, and opens a session with it.
func Serve(tb testing.TB, stateDir string, config Object) *Client {
	tb.Helper()
	return Start(tb, Command(tb, "serve", stateDir, config)).Initialize(Object{})
}

// Command returns the command line of one of contextweaver's commands.
func Command(tb testing.TB, verb, stateDir string, config Object, args ...string) *exec.Cmd {
	tb.Helper()
	common := []string{verb, "--config", WriteFile(tb, "config.json", config), "--state-dir", stateDir}
	return exec.Command(Binary(tb), append(common, args...)...)
}

// Start runs a server until the test ends.
func Start(tb testing.TB, cmd *exec.Cmd) *Client {
	tb.Helper()
	c := newClient(tb)
	c.Cmd, c.logFile = cmd, filepath.Join(tb.TempDir(), "stderr")
	stderr, err := os.Create(c.logFile)
	check(c.tb, err)
	defer stderr.Close()
	stdout, output, err := os.Pipe()
	check(c.tb, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, stderr
	c.stdout, c.lines = stdout, bufio.NewReaderSize(stdout, 64<<10)
	c.Stdin, err = cmd.StdinPipe()
	check(c.tb, err)
	check(c.tb, cmd.Start())
	tb.Cleanup(c.Close)
	return c
}

// Connect runs a server in this process, behind pipes, until the client is closed.
func Connect(tb testing.TB, serve func(context.Context, io.Reader, io.Writer) error) *Client {
	tb.Helper()
	c := newClient(tb)
	input, stdin, err := os.Pipe()
	check(c.tb, err)
	stdout, output, err := os.Pipe()
	check(c.tb, err)
	c.Stdin, c.stdout, c.lines = stdin, stdout, bufio.NewReader(stdout)
	go func() {
		_ = serve(tb.Context(), input, output) // the client notices the end of its output
		_ = errors.Join(input.Close(), output.Close(), stdout.Close())
	}()
	return c
}

// Unclaimed returns how many responses came that nobody waited for.
func (c *Client) Unclaimed() int { return len(c.responses) }

// Initialize opens the session, as a client with those capabilities.
func (c *Client) Initialize(capabilities Object) *Client {
	c.tb.Helper()
	c.Opening = c.Request(protocol.Initialize, initializeParams(capabilities))
	c.Write(protocol.Message{Method: protocol.Initialized})
	return c
}

// Close ends the program's input and waits for it.
func (c *Client) Close() {
	_ = c.Stdin.Close()
	if c.Cmd == nil || c.Cmd.ProcessState != nil {
		return
	}
	overdue := time.AfterFunc(waitTimeout, func() { _ = c.Cmd.Process.Kill() })
	_ = c.Cmd.Wait()
	_ = c.stdout.Close()
	if !overdue.Stop() || strings.Contains(c.Log(), "DATA RACE") {
		c.tb.Error("the program hung at end of input, or has a data race")
	}
	if c.tb.Failed() {
		c.tb.Logf("standard error:\n%s", c.Log())
	}
}

// Log returns what the program has written to standard error.
func (c *Client) Log() string {
	log, _ := os.ReadFile(c.logFile)
	return string(log)
}

// Write sends a message.
func (c *Client) Write(m protocol.Message) {
	c.tb.Helper()
	_, err := c.Stdin.Write(append(m.Append(nil), '\n'))
	check(c.tb, err)
}

// Send sends a request, and returns its id.
func (c *Client) Send(method string, params any) json.RawMessage {
	c.tb.Helper()
	c.lastID++
	id := json.RawMessage(strconv.Itoa(c.lastID))
	c.Write(protocol.Message{ID: id, Method: method, Params: rawParams(c.tb, params)})
	return id
}

// Await returns the response with that id, or with none for nil.
func (c *Client) Await(id json.RawMessage) protocol.Message {
	c.tb.Helper()
	for {
		if response, ok := c.responses[string(id)]; ok {
			delete(c.responses, string(id))
			return response
		}
		m, err := protocol.Parse(c.ReadLine())
		check(c.tb, err)
		switch {
		case m.IsResponse():
			if _, twice := c.responses[string(m.ID)]; twice {
				c.tb.Fatalf("request %s was answered twice", m.ID)
			}
			c.responses[string(m.ID)] = m
		case !m.IsRequest():
			c.Notifications = append(c.Notifications, m)
		default:
			c.Write(replyTo(m, c.Answer))
		}
	}
}

// ReadLine returns the next line of the program's output.
func (c *Client) ReadLine() []byte {
	c.tb.Helper()
	_ = c.stdout.SetReadDeadline(time.Now().Add(waitTimeout))
	line, err := c.lines.ReadBytes('\n')
	check(c.tb, err)
	return line
}
