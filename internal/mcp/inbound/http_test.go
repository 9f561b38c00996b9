package inbound

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

type headers = map[string]string

// send makes a request, and returns its status and body as one text, and its session id.
func send(t *testing.T, method, url string, header headers, body string) (answer, session string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	r.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(header["Host"], r.Host)
	response, err := http.DefaultClient.Do(r)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.Status + " " + string(text), response.Header.Get(protocol.HeaderSession)
}

// record gives the handler a POST without a network.
func record(h *HTTP, session string, body io.Reader) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/mcp", body)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(protocol.HeaderSession, session)
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func openSession(h *HTTP) string {
	return record(h, "", strings.NewReader(initialize)).Header().Get(protocol.HeaderSession)
}

func modernHeaders(method string) headers {
	return headers{protocol.HeaderVersion: protocol.FirstModern, protocol.HeaderMethod: method}
}

func TestBadRequestsGetAStatusAndAReason(t *testing.T) {
	url := newFixture().serveHTTP(t)
	_, session := send(t, "POST", url+"/mcp", nil, initialize)
	ping := request(1, protocol.Ping, `{}`)
	list := request(1, protocol.ListTools, modern(`{}`))
	oldList := strings.Replace(list, protocol.FirstModern, protocol.LastLegacy, 1)
	for _, c := range []struct {
		route          string
		header         headers
		body           string
		status, reason string
	}{
		{"POST /mcp", headers{"Origin": "http://example.com"}, ping, "403", "another origin"},
		{"POST /mcp", headers{"Host": "example.com"}, ping, "403", "must name this machine"},
		{"POST /mcp", headers{"Content-Type": "text/plain"}, ping, "415", "application/json"},
		{"POST /mcp", nil, "{", "400", "not valid JSON"},
		{"POST /mcp", nil, ping, "400", "send initialize first"},
		{"POST /mcp", headers{protocol.HeaderVersion: "2020-01-01"}, ping, "400", "must be one of"},
		{"POST /mcp", headers{protocol.HeaderSession: "unknown"}, ping, "404", "no such session"},
		{"POST /mcp", headers{protocol.HeaderSession: session, "X-Owner": "bob"}, ping, "404", "no such session"},
		{"POST /mcp", headers{protocol.HeaderSession: session}, "{", "400", "not valid JSON"},
		{"POST /mcp", modernHeaders(protocol.Ping), ping, "400", "_meta must have"},
		{"POST /mcp", nil, list, "400", "must match the version"},
		{"POST /mcp", modernHeaders(protocol.Ping), list, "400", "does not match the body"},
		{"POST /mcp", modernHeaders(protocol.ListTools), list, "404", "-32601"},
		{"POST /mcp", headers{protocol.HeaderVersion: protocol.LastLegacy}, oldList, "400", "needs a session"},
		{"GET /mcp", nil, "", "405", "begins with a POST"},
		{"POST /sse?sessionid=unknown", nil, ping, "404", "no such session"},
		{"DELETE /mcp", headers{protocol.HeaderSession: session}, "", "204", ""},
		{"DELETE /mcp", headers{protocol.HeaderSession: session}, "", "404", "no such session"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		answer, _ := send(t, method, url+path, c.header, c.body)
		if !strings.HasPrefix(answer, c.status) || !strings.Contains(answer, c.reason) {
			t.Errorf("%s %v %s: got %s, want %s and %q", c.route, c.header, c.body, answer, c.status, c.reason)
		}
	}
}

func TestUnreadableBodiesAreRefused(t *testing.T) {
	h := newFixture().NewHTTP(t.Context())
	huge := strings.Repeat(" ", MaxRequestBytes+1)
	for name, c := range map[string]struct {
		body io.Reader
		want int
	}{
		"declared too large": {strings.NewReader(huge), http.StatusRequestEntityTooLarge},
		"found too large":    {io.MultiReader(strings.NewReader(huge)), http.StatusRequestEntityTooLarge},
		"cut short":          {iotest.ErrReader(io.ErrUnexpectedEOF), http.StatusBadRequest},
	} {
		if got := record(h, "", c.body).Code; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAFailedInitializeLeavesNoSession(t *testing.T) {
	h := newFixture().NewHTTP(t.Context())
	w := record(h, "", strings.NewReader(request(1, protocol.Initialize, `{"capabilities":3}`)))
	wantContains(t, w.Body.String(), `"error"`)
	if len(h.sessions) != 0 || w.Header().Get(protocol.HeaderSession) != "" {
		t.Errorf("%d sessions, headers %v", len(h.sessions), w.Header())
	}
}

func TestOnlyItsOwnerResumesAParkedCall(t *testing.T) {
	url := newFixture().serveHTTP(t)
	call := func(owner, params string) string {
		header := modernHeaders(protocol.CallTool)
		header[protocol.HeaderName] = "ask"
		header["X-Owner"] = owner
		answer, _ := send(t, "POST", url+"/mcp", header, request(1, protocol.CallTool, modern(params)))
		return answer
	}
	question := strings.TrimPrefix(call("ann", `{"name":"ask"}`), "200 OK ")
	resume := fmt.Sprintf(`{"name":"ask","requestState":%s,"inputResponses":{"question":{"content":{"name":"Ann"}}}}`,
		rawjson.Get([]byte(question), "result", "requestState"))
	wantContains(t, call("bob", resume), "400 Bad Request", "no call is waiting")
	wantContains(t, call("ann", resume), "hello Ann")
}

func TestDrainWaitsForRunningRequestsOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture()
		h := f.NewHTTP(t.Context())
		h.Drain(t.Context()) // nothing has run yet
		go record(h, openSession(h), strings.NewReader(request(1, protocol.CallTool, `{"name":"block"}`)))
		<-f.started

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		h.Drain(impatient)
		if impatient.Err() == nil {
			t.Fatal("Drain returned while a request was running")
		}
		go close(f.release)
		h.Drain(t.Context()) // the bubble reports a deadlock if this never returns
	})
}

func TestASlowAnswerBecomesAnEventStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture()
		h := f.NewHTTP(t.Context())
		time.AfterFunc(keepAliveEvery+time.Second, func() { close(f.release) })
		w := record(h, openSession(h), strings.NewReader(request(1, protocol.CallTool, `{"name":"block"}`)))
		wantContains(t, w.Header().Get("Content-Type"), "text/event-stream")
		wantContains(t, w.Body.String(), ": keep-alive\n\nevent: message\ndata: {", "done")
	})
}

func TestIdleSessionsAndParkedCallsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture()
		h := f.NewHTTP(t.Context())
		idle := openSession(h)
		ctx, cancel := context.WithCancel(t.Context())
		f.parked.park(&resumableCall{cancel: cancel})
		time.Sleep(maxIdle + time.Second)
		openSession(h)
		if h.sessions[idle] != nil {
			t.Error("the idle session was kept")
		}
		if ctx.Err() == nil {
			t.Error("the parked call was not cancelled")
		}
	})
}

func TestAFullTableEvictsOnlyIdleSessions(t *testing.T) {
	f := newFixture()
	h := f.NewHTTP(t.Context())
	for i := range maxSessions {
		id := strconv.Itoa(i)
		h.sessions[id] = &httpSession{id: id, requests: 1, session: f.newSession(t.Context(), nil)}
	}
	wantContains(t, record(h, "", strings.NewReader(initialize)).Body.String(), "too many sessions")
	h.release(h.sessions["7"])
	if openSession(h) == "" || h.sessions["7"] != nil {
		t.Error("the idle session did not make room")
	}
}
