package outbound

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"contextweaver/internal/mcp/protocol"
)

// openHTTP connects to a legacy server with a session, and no standing stream.
// Answer gets each later request, and each GET that resumes a stream.
func openHTTP(t *testing.T, answer func(http.ResponseWriter, protocol.Message)) *Conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := protocol.Parse(body)
		switch {
		case m.Method == protocol.Initialize:
			w.Header().Set(protocol.HeaderSession, "session")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, legacyHandshake)
		case m.IsRequest() || r.Header.Get(protocol.HeaderLastEvent) != "":
			answer(w, m)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	}))
	t.Cleanup(server.Close)
	opts := testOptions(protocol.LastLegacy, newAgent("standing"))
	opts.URL = server.URL
	return open(t, opts)
}

// firstCallID is the id that follows the handshake's.
var firstCallID = strconv.Itoa(idBase + 2)

func TestAFailedPostSaysWhetherTheCallMayHaveRun(t *testing.T) {
	huge := `{"jsonrpc":"2.0","id":` + firstCallID + `,"result":"` + strings.Repeat("x", 4*maxTestMessage) + `"}`
	for name, c := range map[string]struct {
		status            int
		contentType, body string
		want              error
		endsConnection    bool
	}{
		"unauthorized":      {status: 401, want: ErrNotSent},
		"rate limited":      {status: 429, want: ErrNotSent},
		"session unknown":   {status: 404, want: ErrNotSent, endsConnection: true},
		"ping refused too":  {status: 400, want: ErrNotSent, endsConnection: true},
		"server error":      {status: 500, want: ErrLost},
		"a web page":        {status: 200, body: "<html>", want: ErrLost},
		"a huge body":       {status: 200, body: huge, want: ErrTooLarge},
		"a huge event":      {status: 200, contentType: eventStream, body: "data: " + huge + "\n\n", want: ErrTooLarge},
		"a stream cut off":  {status: 200, contentType: eventStream, body: "data: {", want: ErrLost},
		"an empty response": {status: 200, want: ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			conn := openHTTP(t, func(w http.ResponseWriter, _ protocol.Message) {
				w.Header().Set("Content-Type", c.contentType)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			err := receive(t, startCall(t.Context(), conn, "tool")).err
			wantError(t, err, c.want)
			if errors.Is(err, ErrNotSent) && errors.Is(err, ErrLost) {
				t.Errorf("%v is both lost and safe to repeat", err)
			}
			if ended := conn.Err() != nil; ended != c.endsConnection {
				t.Errorf("the connection's error is %v", conn.Err())
			}
		})
	}
}

func TestABrokenStreamIsResumed(t *testing.T) {
	for resumed, want := range map[string]string{
		`{"jsonrpc":"2.0","id":` + firstCallID + `,"result":{"resumed":true}}`: `{"resumed":true}`,
		"": ErrLost.Error(),
	} {
		conn := openHTTP(t, func(w http.ResponseWriter, m protocol.Message) {
			w.Header().Set("Content-Type", eventStream)
			switch {
			case m.IsRequest():
				fmt.Fprint(w, "id: 1\nretry: 1\n\n")
			case resumed == "":
				w.WriteHeader(http.StatusBadGateway)
			default:
				fmt.Fprintf(w, "data: %s\n\n", resumed)
			}
		})
		wantContains(t, receive(t, startCall(t.Context(), conn, "tool")), want)
	}
}

func TestAnUnusableTransportIsNamed(t *testing.T) {
	for _, c := range []struct{ transport, firstEvent, want string }{
		{"carrier pigeon", "", "is unknown"},
		{"sse", "data: hello\n\n", "does not begin with an endpoint"},
		{"sse", "event: endpoint\ndata: %s\n\n", errForeignEndpoint.Error()},
	} {
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			t.Error("a request reached another origin")
		}))
		t.Cleanup(other.Close)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", eventStream)
			fmt.Fprint(w, strings.ReplaceAll(c.firstEvent, "%s", other.URL))
		}))
		t.Cleanup(server.Close)
		opts := testOptions(protocol.LastLegacy, newAgent("standing"))
		opts.URL = server.URL
		opts.Transport = c.transport
		_, err := Open(t.Context(), opts)
		wantContains(t, err, c.want)
	}
}
