package supervisor_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

func TestCallsThatMeetALostSessionRunOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		server := connect(t.Context(), t, supervisor.Options{URL: f.URL})
		f.forget()
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if _, err := call(t.Context(), server, "echo", "{}"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if f.runs.Load() != 8 {
			t.Errorf("8 calls ran %d times", f.runs.Load())
		}
	}, stateful, plainJSON, olderSSE)
}

func TestALostSessionIsRecognisedBehindStatus400(t *testing.T) {
	f := serve(t, stateful)
	server := connect(t.Context(), t, supervisor.Options{URL: f.URL})
	f.forget()
	fresh := *f.handler.Load()
	var reopened atomic.Bool
	var careless http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(protocol.HeaderSession) == "" {
			reopened.Store(true)
		}
		if !reopened.Load() {
			http.Error(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID"}}`, http.StatusBadRequest)
			return
		}
		fresh.ServeHTTP(w, r)
	})
	f.handler.Store(&careless)
	expect(t.Context(), t, server, "echo", `{"n":1}`, `{"n":1}`)
}

func answering(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFailuresSayWhetherTheCallMayHaveRun(t *testing.T) {
	var strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()
	f := serve(t, stateless)
	server := connect(t.Context(), t, supervisor.Options{
		URL:     strings.Replace(f.URL, "//", "//user:secret-1@", 1) + "/secret-2/mcp?key=secret-3",
		Headers: map[string]string{"X-Key": "Token secret-4", "Idempotency-Key": "1"},
	})
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    error
	}{
		"401":        {answering(401, "text/plain", ""), supervisor.ErrUnavailable},
		"403":        {answering(403, "text/plain", ""), supervisor.ErrUnavailable},
		"413":        {answering(413, "text/plain", ""), supervisor.ErrUnavailable},
		"429":        {answering(429, "text/plain", ""), supervisor.ErrUnavailable},
		"404":        {answering(404, "text/plain", ""), supervisor.ErrLost},
		"502":        {answering(502, "text/html", strings.Repeat("<p>\n\x1b[0m", 999)), supervisor.ErrLost},
		"web page":   {answering(200, "text/html", "<html>"), supervisor.ErrLost},
		"cut stream": {answering(200, "text/event-stream", "id: 1\n\ndata: {"), supervisor.ErrLost},
		"hang-up":    {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, supervisor.ErrLost},
		"redirect":   {http.RedirectHandler(elsewhere.URL+"/secret-5", http.StatusTemporaryRedirect).ServeHTTP, supervisor.ErrLost},
		"see other":  {http.RedirectHandler("/done", http.StatusSeeOther).ServeHTTP, supervisor.ErrLost},
		"echo": {func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.RequestURI+" "+r.Header.Get("X-Key"), http.StatusInternalServerError)
		}, supervisor.ErrLost},
	} {
		f.onCall.Store(nil)
		expect(t.Context(), t, server, "echo", "{}", "{}") // leaves an idle connection, on which net/http is apt to retry
		var posts atomic.Int32
		f.intercept(func(w http.ResponseWriter, r *http.Request) { posts.Add(1); c.handler(w, r) })
		_, err := call(t.Context(), server, "echo", "{}")
		if !errors.Is(err, c.want) || errors.Is(err, supervisor.ErrLost) == errors.Is(err, supervisor.ErrUnavailable) || posts.Load() != 1 {
			t.Errorf("%s: %v, after %d requests", name, err, posts.Load())
		}
		if text := fmt.Sprint(err); strings.Contains(text, "secret") || strings.ContainsAny(text, "\n\x1b") || len(text) > 400 {
			t.Errorf("%s: %q", name, text)
		}
	}
	if strays.Load() > 0 {
		t.Error("a request went to another origin")
	}
}

func TestAnErrorInARefusalKeepsItsCodeAndData(t *testing.T) {
	f := serve(t, stateless)
	server := connect(t.Context(), t, supervisor.Options{URL: f.URL})
	f.intercept(answering(400, "application/json", `{"jsonrpc":"2.0","id":null,"error":{"code":-32021,"message":"no","data":[9007199254740993]}}`))
	_, err := call(t.Context(), server, "echo", "{}")
	if fault, ok := errors.AsType[*jsonrpc.Error](err); !ok || fault.Code != -32021 || string(fault.Data) != "[9007199254740993]" {
		t.Errorf("%#v", err)
	}
}

func TestADeadServerIsUnavailable(t *testing.T) {
	f := serve(t, stateless)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	server := connect(t.Context(), t, supervisor.Options{URL: f.URL + "/?key=secret", HTTPClient: client})
	_ = f.Listener.Close()
	_, err := call(t.Context(), server, "echo", "{}")
	if !errors.Is(err, supervisor.ErrUnavailable) || strings.Contains(err.Error(), "secret") || server.Err() == nil {
		t.Errorf("the call: %v; the server: %v", err, server.Err())
	}
}

type signedOut struct{}

func (signedOut) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, fmt.Errorf("%w: run contextweaver login test", supervisor.ErrUnavailable)
}

func TestAServerThatCannotBeOpenedSaysWhy(t *testing.T) {
	foreign := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		answering(200, "text/event-stream", "event: endpoint\ndata: "+serve(t, olderSSE).URL+"\n\n")(w, r)
	}))
	defer foreign.Close()
	for want, opts := range map[string]supervisor.Options{
		"outside its own origin":   {URL: foreign.URL},
		"its own origin":           {URL: foreign.URL, Transport: "sse"},
		"HTTP 405":                 {URL: foreign.URL, Transport: "http"},
		"contextweaver login test": {URL: foreign.URL + "/secret", HTTPClient: &http.Client{Transport: signedOut{}}},
		"url is not valid":         {URL: "secret"},
	} {
		server := start(t.Context(), t, opts)
		if text := fmt.Sprint(server.Wait(t.Context())); !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("%s, want %s", text, want)
		}
		server.Close()
	}
}

func TestAPanicInOnChangeLeavesTheServerUp(t *testing.T) {
	opts := supervisor.Options{URL: serve(t, stateful).URL, OnChange: func() { panic("a bug") }}
	expect(t.Context(), t, connect(t.Context(), t, opts), "echo", `{"a":1}`, `{"a":1}`)
}
