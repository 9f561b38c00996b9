package gateway

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"contextweaver/internal/store/storetest"
)

// get passes a request from loopback straight to the handler, and returns the status.
func (f *fixture) get(path, header, value string) int {
	req := httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path, nil)
	req.RemoteAddr = "127.0.0.1:1234"
	if header != "" {
		req.Header.Set(header, value)
	}
	recorder := httptest.NewRecorder()
	f.routes(http.NotFoundHandler()).ServeHTTP(recorder, req)
	return recorder.Code
}

func TestWhoMayReadMetrics(t *testing.T) {
	const adminToken, botToken = "admin-0123456789abcdef0123456789", "bot-0123456789abcdef0123456789ab"
	solo := newFixture(t, "{}")
	team := newFixture(t, `principals: [`+
		`{name: admin, token: `+adminToken+`, permissions: ["admin:read"]}, `+
		`{name: bot, token: `+botToken+`}]`)
	for _, c := range []struct {
		gateway       *fixture
		header, value string
		want          int
	}{
		{solo, "", "", http.StatusOK},
		{solo, "Via", "proxy", http.StatusForbidden},
		{team, "", "", http.StatusOK},
		{team, "Via", "proxy", http.StatusUnauthorized},
		{team, "Authorization", "Bearer " + botToken, http.StatusForbidden},
		{team, "Authorization", "Bearer " + adminToken, http.StatusOK},
	} {
		if got := c.gateway.get("/metrics", c.header, c.value); got != c.want {
			t.Errorf("with %s %q: got %d, want %d", c.header, c.value, got, c.want)
		}
	}
}

func TestReadinessFollowsTheStore(t *testing.T) {
	f := newFixture(t, "{}")
	if got := f.get("/readyz", "", ""); got != http.StatusOK {
		t.Errorf("with the store up: %d", got)
	}
	storetest.Must(t, f.services.KV.Close())
	if got := f.get("/readyz", "", ""); got != http.StatusServiceUnavailable {
		t.Errorf("with the store down: %d", got)
	}
}

func TestAnonymousCallersAreServedOnLoopbackAlone(t *testing.T) {
	f := newFixture(t, "{}")
	storetest.Must(t, f.expose(&net.TCPAddr{IP: net.IPv6loopback}))
	if f.expose(&net.TCPAddr{IP: net.IPv4zero}) == nil {
		t.Error("every address would be served, with no principals")
	}
}
