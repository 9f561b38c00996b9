package inbound

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

const (
	// hangAfter only keeps a broken test from waiting for ever.
	hangAfter  = 20 * time.Second
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{"roots":{},"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`
	form = `{"message":"Who?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
)

type ownerKey struct{}

// A fixture is a server with a few tools, and channels that show what reached them.
type fixture struct {
	*Server
	started      chan struct{}              // the tool "block" is running
	release      chan struct{}              // lets it finish
	cancelled    chan struct{}              // it was cancelled instead
	subscribed   chan func(json.RawMessage) // sends an update to a new subscriber
	unsubscribed chan string
}

func newFixture() *fixture {
	f := &fixture{
		started:      make(chan struct{}, 8),
		release:      make(chan struct{}),
		cancelled:    make(chan struct{}, 8),
		subscribed:   make(chan func(json.RawMessage), 8),
		unsubscribed: make(chan string, 8),
	}
	f.Server = NewServer(Options{
		Handle:       f.handle,
		Subscribe:    f.subscribe,
		Instructions: func(context.Context, int64) string { return "be brief" },
		RootsChanged: func() {},
		InputSchema:  func(context.Context, string) json.RawMessage { return nil },
		Owner:        func(ctx context.Context) string { return fmt.Sprint(ctx.Value(ownerKey{})) },
		Logger:       slog.New(slog.DiscardHandler),
	})
	return f
}

func (f *fixture) handle(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if method != protocol.CallTool {
		return nil, cannotAnswer(method)
	}
	caller := protocol.CallerFrom(ctx)
	switch rawjson.GetString(params, "name") {
	case "panic":
		panic("a bug")
	case "ask":
		answer, err := caller.Ask(ctx, protocol.Elicit, json.RawMessage(form))
		return content.Text("hello " + rawjson.GetString(answer, "content", "name")), err
	case "notify":
		caller.Notify(protocol.Progress, json.RawMessage(`{"progressToken":"ours","progress":1}`))
		caller.Notify(protocol.Log, json.RawMessage(`{"level":"debug","data":"quiet"}`))
		caller.Notify(protocol.Log, json.RawMessage(`{"level":"error","data":"loud"}`))
	case "block":
		f.started <- struct{}{}
		select {
		case <-f.release:
		case <-ctx.Done():
			f.cancelled <- struct{}{}
			return nil, ctx.Err()
		}
	}
	return content.Text("done"), nil
}

func (f *fixture) subscribe(_ context.Context, uri string, updated func(json.RawMessage)) (func(), error) {
	if uri == "test://missing" {
		return nil, errors.New("no such resource")
	}
	f.subscribed <- updated
	return func() { f.unsubscribed <- uri }, nil
}

// serveHTTP serves on loopback. A request's owner is its X-Owner header.
func (f *fixture) serveHTTP(t *testing.T) (url string) {
	handler := f.NewHTTP(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), ownerKey{}, r.Header.Get("X-Owner"))))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// servePipe serves a stream, and returns the agent's end of it.
func (f *fixture) servePipe(t *testing.T) net.Conn {
	ours, theirs := net.Pipe()
	_ = theirs.SetDeadline(time.Now().Add(hangAfter))
	go func() {
		defer ours.Close()
		_ = f.ServeStream(t.Context(), ours, ours)
	}()
	t.Cleanup(func() { _ = theirs.Close() })
	return theirs
}

// An agent writes and reads raw lines, so it can send what the SDK would not.
type agent struct {
	t     *testing.T
	pipe  net.Conn
	lines *bufio.Reader
}

func (f *fixture) newAgent(t *testing.T) *agent {
	pipe := f.servePipe(t)
	return &agent{t: t, pipe: pipe, lines: bufio.NewReader(pipe)}
}

func (a *agent) send(line string) {
	a.t.Helper()
	_, err := io.WriteString(a.pipe, line+"\n")
	must(a.t, err)
}

// expect reads the next line, which must contain each of parts.
func (a *agent) expect(parts ...string) []byte {
	a.t.Helper()
	line, err := a.lines.ReadString('\n')
	must(a.t, err)
	wantContains(a.t, line, parts...)
	return []byte(line)
}

func (a *agent) initialize() {
	a.t.Helper()
	a.send(initialize)
	a.expect("be brief")
}

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

// modern adds to params the _meta of a modern client that can fill in forms.
func modern(params string) string {
	meta := `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
	return string(rawjson.Set([]byte(params), "_meta", []byte(meta)))
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(hangAfter):
		t.Fatal("nothing was received")
		panic("unreachable")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("got %.500s, want it to contain %s", got, part)
		}
	}
}
