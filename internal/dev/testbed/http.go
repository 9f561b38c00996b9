package testbed

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"contextweaver/internal/mcp/protocol"
)

// An HTTPServer is a program serving MCP on a free loopback port.
type HTTPServer struct {
	// Base is its address with no path, and URL its Streamable HTTP endpoint.
	Base, URL string

	process *Client
}

// ServeHTTP starts contextweaver with a config and more flags, on a state folder, until the test ends.
func ServeHTTP(tb testing.TB, stateDir string, config Object, flags ...string) *HTTPServer {
	tb.Helper()
	return StartHTTP(tb, Command(tb, "serve", stateDir, config, append([]string{"--http", "127.0.0.1:0"}, flags...)...))
}

// StartHTTP runs a server that logs its URL, until the test ends.
func StartHTTP(tb testing.TB, cmd *exec.Cmd) *HTTPServer {
	tb.Helper()
	s := &HTTPServer{process: Start(tb, cmd)}
	tb.Cleanup(s.Terminate) // before the cleanup that waits for it
	serving := regexp.MustCompile(`(https?://(127\.0\.0\.1:\d+))/mcp`)
	Eventually(tb, "the server listens where it says", func() bool {
		match := serving.FindStringSubmatch(s.Log())
		if match == nil {
			if !Alive(s.PID()) {
				tb.Fatal("the server ended without serving")
			}
			return false
		}
		s.Base, s.URL = match[1], match[1]+"/mcp"
		probe, err := net.Dial("tcp", match[2])
		return err == nil && probe.Close() == nil
	})
	return s
}

// PID returns the id of its process.
func (s *HTTPServer) PID() int { return s.process.Cmd.Process.Pid }

// Log returns what it has written to standard error.
func (s *HTTPServer) Log() string { return s.process.Log() }

// Terminate sends it SIGTERM, and does not wait.
func (s *HTTPServer) Terminate() { _ = s.process.Cmd.Process.Signal(syscall.SIGTERM) }

// Signal sends it a signal.
func (s *HTTPServer) Signal(signal os.Signal) { _ = s.process.Cmd.Process.Signal(signal) }

// ConfigFile returns the path of its config.
func (s *HTTPServer) ConfigFile() string {
	args := s.process.Cmd.Args
	return args[slices.Index(args, "--config")+1]
}

// Wait returns its exit status once it has ended.
func (s *HTTPServer) Wait() int {
	s.process.Close()
	return s.process.Cmd.ProcessState.ExitCode()
}

// An HTTPClient is an MCP client of the older era over Streamable HTTP. It works
// on raw JSON. Once initialized, it is safe for concurrent use.
type HTTPClient struct {
	// Header goes with every request. Initialize adds the session to it.
	Header http.Header
	// Notified gets the notifications that come with a response; nil drops them.
	Notified func(notification protocol.Message)
	// Answer answers the server's requests; nil refuses them.
	Answer func(request protocol.Message) json.RawMessage

	agent
	url    string
	http   *http.Client
	lastID atomic.Int64
}

// Client returns a client that has no session yet. It sends a bearer token unless that is empty.
func (s *HTTPServer) Client(tb testing.TB, token string) *HTTPClient {
	c := &HTTPClient{
		Header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}},
		url:    s.URL, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: waitTimeout},
	}
	c.agent = agent{tb, c.Exchange}
	if token != "" {
		c.Header.Set("Authorization", "Bearer "+token)
	}
	tb.Cleanup(c.http.CloseIdleConnections)
	return c
}

// Initialize opens the session, as a client with those capabilities.
func (c *HTTPClient) Initialize(capabilities Object) *HTTPClient {
	c.tb.Helper()
	c.Request(protocol.Initialize, initializeParams(capabilities))
	c.Write(protocol.Message{Method: protocol.Initialized})
	return c
}

// Do sends an HTTP request with the client's headers. The caller closes the response's body.
func (c *HTTPClient) Do(method string, body io.Reader) *http.Response {
	c.tb.Helper()
	request, err := http.NewRequest(method, c.url, body)
	check(c.tb, err)
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	response, err := c.http.Do(request)
	check(c.tb, err)
	return response
}

// Status sends an HTTP request, and returns the status and body of its response.
func (c *HTTPClient) Status(method string, body io.Reader) (status int, text string) {
	c.tb.Helper()
	response := c.Do(method, body)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(c.tb, err)
	return response.StatusCode, string(data)
}

// Write sends a notification or a response, which must be accepted.
func (c *HTTPClient) Write(m protocol.Message) {
	c.tb.Helper()
	if status, text := c.Status(http.MethodPost, bytes.NewReader(m.Append(nil))); status != http.StatusAccepted {
		c.tb.Fatalf("status %d: %s", status, text)
	}
}

// Exchange sends a request, and returns its response.
func (c *HTTPClient) Exchange(method string, params any) protocol.Message {
	c.tb.Helper()
	request := protocol.Message{ID: strconv.AppendInt(nil, c.lastID.Add(1), 10), Method: method, Params: rawParams(c.tb, params)}
	response := c.Do(http.MethodPost, bytes.NewReader(request.Append(nil)))
	defer response.Body.Close()
	if session := response.Header.Get(protocol.HeaderSession); method == protocol.Initialize && session != "" {
		c.Header.Set(protocol.HeaderSession, session)
	}
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return c.follow(protocol.NewEventReader(response.Body, 1<<30))
	}
	data, err := io.ReadAll(response.Body)
	check(c.tb, err)
	return c.parse(data)
}

// follow deals with what comes before the response in an event stream, and returns the response.
func (c *HTTPClient) follow(events *protocol.EventReader) protocol.Message {
	c.tb.Helper()
	for {
		event, err := events.Next()
		check(c.tb, err)
		switch m := c.parse(event.Data); {
		case m.IsResponse():
			return m
		case m.IsRequest():
			c.Write(replyTo(m, c.Answer))
		case c.Notified != nil:
			c.Notified(m)
		}
	}
}

func (c *HTTPClient) parse(data []byte) protocol.Message {
	m, err := protocol.Parse(data)
	if err != nil {
		c.tb.Helper()
		c.tb.Fatalf("%v: %.2000s", err, data)
	}
	return m
}
