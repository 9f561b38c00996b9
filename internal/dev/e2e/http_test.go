package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"contextweaver/gateway"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/inbound"
	"contextweaver/internal/mcp/protocol"
)

const pingBody = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

// newHTTPRig starts a gateway that serves HTTP in front of the mock server.
func newHTTPRig(t *testing.T) (*rig, *testbed.HTTPServer) {
	t.Helper()
	r := prepareRig(t, nil)
	return r, testbed.ServeHTTP(t, r.state, r.config)
}

// awaitCalls waits until the mock server has received that many calls.
func (r *rig) awaitCalls(n int) {
	r.t.Helper()
	testbed.Eventually(r.t, "the call reaches the server", func() bool { return len(r.received(protocol.CallTool)) >= n })
}

func TestBadHTTPRequestsAreRefusedAndEndNothing(t *testing.T) {
	t.Parallel()
	_, server := newHTTPRig(t)
	c := server.Client(t, "").Initialize(object{})
	huge := strings.Repeat(" ", inbound.MaxRequestBytes) + pingBody
	for _, bad := range []struct {
		header, value string
		body          io.Reader
		status        int
		reason        string
	}{
		{"Host", "rebound.example", nil, http.StatusForbidden, "Host"},
		{"Host", "127.0.0.1.rebound.example", nil, http.StatusForbidden, "Host"},
		{"Origin", "https://elsewhere.example", nil, http.StatusForbidden, "origin"},
		{"Origin", "http://127.0.0.1:1", nil, http.StatusForbidden, "origin"},
		{"Origin", "null", nil, http.StatusForbidden, "origin"},
		{"Origin", server.Base, nil, http.StatusOK, `"result"`},
		{"Content-Type", "text/plain", nil, http.StatusUnsupportedMediaType, "application/json"},
		{protocol.HeaderSession, "unknown", nil, http.StatusNotFound, "initialize again"},
		{protocol.HeaderSession, "", nil, http.StatusBadRequest, "initialize first"},
		{protocol.HeaderVersion, "2020-01-01", nil, http.StatusBadRequest, protocol.LastLegacy},
		{"X-Case", "not JSON", strings.NewReader("{"), http.StatusBadRequest, "not valid JSON"},
		{"X-Case", "too long", strings.NewReader(huge), http.StatusRequestEntityTooLarge, "by reference"},
		{"X-Case", "too long, in chunks", io.MultiReader(strings.NewReader(huge)), http.StatusRequestEntityTooLarge, "by reference"},
	} {
		other := server.Client(t, "")
		other.Header = c.Header.Clone()
		other.Header.Set(bad.header, bad.value)
		if bad.body == nil {
			bad.body = strings.NewReader(pingBody)
		}
		if status, text := other.Status(http.MethodPost, bad.body); status != bad.status || !strings.Contains(text, bad.reason) {
			t.Errorf("%s: %s: got %d %s", bad.header, bad.value, status, text)
		}
	}
	c.Execute("mock.say", object{"text": "still here"}).OK("still here")
}

func TestASessionLastsFromAGoodOpeningToItsDeletion(t *testing.T) {
	t.Parallel()
	r, server := newHTTPRig(t)
	c := server.Client(t, "")
	if m := c.Exchange(protocol.Initialize, object{"protocolVersion": 7}); m.Error == nil || c.Header.Get(protocol.HeaderSession) != "" {
		t.Fatalf("a bad opening got %s and the session %q", m.Append(nil), c.Header.Get(protocol.HeaderSession))
	}
	c.Initialize(object{})
	var call sync.WaitGroup
	call.Go(func() { c.Exchange(protocol.CallTool, waitCall(1000)) })
	r.awaitCalls(1)
	deleted, _ := c.Status(http.MethodDelete, nil)
	call.Wait()
	if after, _ := c.Status(http.MethodPost, strings.NewReader(pingBody)); deleted != http.StatusNoContent || after != http.StatusNotFound {
		t.Errorf("DELETE got %d, and the next request %d", deleted, after)
	}
	testbed.Eventually(t, "the session's call is cancelled", func() bool { return len(r.received(protocol.Cancelled)) == 1 })
}

func TestAnOlderStreamTakesOverFromOneThatCloses(t *testing.T) {
	t.Parallel()
	_, server := newHTTPRig(t)
	c := server.Client(t, "").Initialize(object{})
	older := c.Do(http.MethodGet, nil)
	defer older.Body.Close()
	c.Do(http.MethodGet, nil).Body.Close()
	events, heard := protocol.NewEventReader(older.Body, 1<<20), make(chan []byte, 1)
	go func() {
		event, _ := events.Next()
		heard <- event.Data
	}()
	testbed.Eventually(t, "a notification comes", func() bool {
		c.Execute("mock.notify", object{"method": protocol.PromptsChanged}).OK()
		return len(heard) > 0
	})
	if data := <-heard; rawjson.GetString(data, "method") == "" {
		t.Errorf("the older stream got %q", data)
	}
}

// A publicListener claims an address beyond loopback, and has no socket.
type publicListener struct{ ip net.IP }

func (l publicListener) Addr() net.Addr          { return &net.TCPAddr{IP: l.ip, Port: 8765} }
func (publicListener) Accept() (net.Conn, error) { return nil, net.ErrClosed }
func (publicListener) Close() error              { return nil }

func TestOnlyLoopbackIsServedWithoutPrincipals(t *testing.T) {
	t.Parallel()
	g, err := gateway.Open(context.Background(), gateway.Options{Config: "builtins: []", StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	for _, ip := range []net.IP{nil, net.IPv4zero, net.IPv6unspecified, net.IPv4(192, 0, 2, 1)} {
		if err := g.ServeListener(t.Context(), publicListener{ip}); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("serving %v: %v", ip, err)
		}
	}
}

// waitCall is a call that takes that many steps, and asks to hear of each.
func waitCall(steps int) object {
	return object{
		"name": "tool_execute", "_meta": object{"progressToken": "same"},
		"arguments": object{"tool_id": "mock.wait", "args": object{"steps": steps, "progress": true}},
	}
}

func TestRunningCallsFinishAfterSIGTERM(t *testing.T) {
	t.Parallel()
	_, server := newHTTPRig(t)
	c := server.Client(t, "").Initialize(object{})
	standing := c.Do(http.MethodGet, nil)
	defer standing.Body.Close()
	terminate := sync.OnceFunc(server.Terminate)
	c.Notified = func(protocol.Message) { terminate() }
	testbed.NewReply(t, c.Request(protocol.CallTool, waitCall(10))).OK("waited")
	if _, err := io.ReadAll(standing.Body); err != nil {
		t.Errorf("the standing stream was cut: %v", err)
	}
	if status := server.Wait(); status != 0 || strings.Contains(server.Log(), "still running") {
		t.Errorf("exit status %d", status)
	}
}

func TestProgressReachesOnlyTheClientThatCalled(t *testing.T) {
	t.Parallel()
	_, server := newHTTPRig(t)
	var clients sync.WaitGroup
	for _, want := range []string{"1234", "1234567"} {
		c, got := server.Client(t, "").Initialize(object{}), ""
		c.Notified = func(m protocol.Message) { got += string(rawjson.Get(m.Params, "progress")) }
		clients.Go(func() {
			c.Request(protocol.CallTool, waitCall(len(want)))
			if got != want {
				t.Errorf("got the steps %s, want %s", got, want)
			}
		})
	}
	clients.Wait()
}

func TestAQuestionReachesOnlyTheClientThatCalled(t *testing.T) {
	t.Parallel()
	r, server := newHTTPRig(t)
	connect := func(name string) *testbed.HTTPClient {
		c := server.Client(t, "").Initialize(object{"elicitation": object{}})
		c.Answer = func(request protocol.Message) json.RawMessage {
			if to := rawjson.GetString(request.Params, "message"); to != name {
				t.Errorf("%s got a question for %s", name, to)
			}
			return rawjson.Object{}.String("from", name).Bytes()
		}
		return c
	}
	ask := func(c *testbed.HTTPClient, name string) testbed.Reply {
		return c.Execute("mock.ask", object{"method": protocol.Elicit, "params": object{"message": name}})
	}
	first, second := connect("first"), connect("second")
	ask(first, "first").OK(`"from":"first"`)
	ask(second, "second").OK(`"from":"second"`)

	// On stdio a question names no call, so while both clients have one running neither is asked.
	var call sync.WaitGroup
	call.Go(func() { second.Exchange(protocol.CallTool, waitCall(1000)) })
	r.awaitCalls(3)
	ask(first, "neither").OK("cannot tell which client")
	second.Status(http.MethodDelete, nil)
	call.Wait()
}

func TestTheTypeScriptClientOnEveryTransport(t *testing.T) {
	t.Parallel()
	testbed.NodeModule(t, "@modelcontextprotocol/sdk/package.json")
	r, server := newHTTPRig(t)
	for transport, target := range map[string][]string{
		"stdio": testbed.Command(t, "serve", t.TempDir(), r.config).Args, "http": {server.URL}, "sse": {server.Base + "/sse"},
	} {
		t.Run(transport, func(t *testing.T) {
			script := filepath.Join(testbed.Root(), "internal", "dev", "testbed", "node", "client.mjs")
			cmd := exec.CommandContext(t.Context(), "node", append([]string{script, transport}, target...)...)
			cmd.Stderr = os.Stderr
			output, err := cmd.Output()
			var seen struct {
				Tools                []string
				Progress             []int
				Waited, Asked, Large json.RawMessage
			}
			if err != nil || json.Unmarshal(output, &seen) != nil {
				t.Fatalf("%v: %s", err, output)
			}
			// The client drops progress that it reads together with the result.
			if !slices.Contains(seen.Tools, "tool_browse") || len(seen.Progress) == 0 || !slices.IsSorted(seen.Progress) {
				t.Errorf("tools %v, progress %v", seen.Tools, seen.Progress)
			}
			testbed.NewReply(t, seen.Waited).OK("waited")
			testbed.NewReply(t, seen.Asked).OK(`"name":"Ada"`)
			testbed.NewReply(t, seen.Large).Handle()
		})
	}
}
