package dashboard

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/roster"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/govern/session"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// identifyByName takes a token to be the name of its caller.
func identifyByName(_ context.Context, token string) (*identity.Principal, error) {
	switch {
	case strings.HasPrefix(token, "owner"):
		return identity.Local("shop"), nil
	case token == "reader":
		return &identity.Principal{Name: token, Tenant: "acme", Permissions: []string{identity.AdminRead}}, nil
	case token == "narrow":
		return &identity.Principal{Name: token, Tenant: "acme", Tools: []string{"wiki.*"}, Permissions: []string{identity.AdminRead}}, nil
	case token == "unchecked":
		return nil, authn.ErrUnavailable
	}
	return nil, errors.New("the token is not valid")
}

// optionsOn returns those of a local dashboard with no servers.
func optionsOn(kv store.KV, events *audit.Log) Options {
	return Options{
		Events:    events,
		Approvals: approval.New(kv, events),
		Memories:  memory.New(kv, memory.Options{Events: events}),
		Episodes:  episode.New(kv, events, episode.Options{}),
		Sessions:  session.New(kv, time.Now),
		Roster:    roster.New(kv),
		Pins:      pin.New(kv, events),
		Playbooks: playbook.New(kv),
		Config:    config.Default,
		Tools:     func(context.Context, *identity.Principal) []catalog.Server { return nil },
		Identify:  identifyByName,
		Local:     true,
		Health:    func(context.Context, *identity.Principal) builtin.Health { return builtin.Health{} },
		Logger:    slog.New(slog.DiscardHandler),
	}
}

func pageOf(opts Options, token, path string) string {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, Path+path, nil)
	r.Header.Set("Authorization", "Bearer "+token)
	New(opts).ServeHTTP(w, r)
	return w.Body.String()
}

func TestEachFailureHasItsStatus(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	handler := New(optionsOn(kv, audit.NewLog(kv, audit.Options{})))
	wantStatus := func(token, method, path string, want int) {
		t.Helper()
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, Path+path, nil)
		r.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(w, r)
		if w.Code != want {
			t.Errorf("%s %.60s as %q: got %d, want %d", method, path, token, w.Code, want)
		}
	}
	pages := []string{"", "calls", "audit", "episodes", "memories", "approvals", "servers", "insights"}
	for _, page := range pages {
		wantStatus("owner", "GET", page, http.StatusOK)
	}

	wantStatus("", "GET", "calls", http.StatusUnauthorized)
	wantStatus("stranger", "GET", "calls", http.StatusUnauthorized)
	wantStatus("unchecked", "GET", "calls", http.StatusServiceUnavailable)
	wantStatus("reader", "POST", "approvals/x/approve", http.StatusForbidden)
	wantStatus("", "GET", "?token=owner", http.StatusSeeOther)

	wantStatus("owner", "GET", "?days=0", http.StatusBadRequest)
	wantStatus("owner", "GET", "calls?cursor=x", http.StatusBadRequest)
	wantStatus("owner", "POST", "memories/x/polish", http.StatusBadRequest)
	wantStatus("owner", "GET", "calls/x", http.StatusNotFound)
	wantStatus("owner", "GET", "episodes/x", http.StatusNotFound)
	wantStatus("owner", "POST", "approvals/x/approve", http.StatusNotFound)
	wantStatus("owner", "POST", "memories/x/verify", http.StatusNotFound)

	storetest.Must(t, kv.Close())
	for _, page := range pages {
		wantStatus("owner", "GET", page, http.StatusServiceUnavailable)
	}
}

func TestALinkBackStaysInTheDashboard(t *testing.T) {
	for link, want := range map[string]string{
		"/dashboard/calls?q=a&token=t": "/dashboard/calls?q=a",
		"//other.example/dashboard/":   Path,
		"https://other.example/":       Path,
		"/dashboard/../mcp":            Path,
		"/dashboard/%2e%2e/mcp":        Path,
		`/dashboard/..\..\mcp`:         Path,
	} {
		if got := ownPage(link, Path); got != want {
			t.Errorf("%s leads to %s", link, got)
		}
	}
}

func TestOnlyTheOwnerLearnsOfOtherConfigs(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	var b store.Batch
	gateways := store.NewTable(kv, store.TableOptions[roster.Gateway]{Name: "gateways", Format: 1})
	storetest.Must(t, gateways.Append(&b, identity.DefaultTenant, "one", roster.Gateway{
		Config:  "personal.yaml",
		Updated: time.Now(),
		Servers: []roster.Server{{Name: "wiki", State: roster.Down, LastError: "it timed out"}, {Name: "diary", State: roster.Up}},
	}))
	storetest.Must(t, kv.Commit(t.Context(), b))
	opts := optionsOn(kv, audit.NewLog(kv, audit.Options{}))
	opts.Health = func(context.Context, *identity.Principal) builtin.Health {
		return builtin.Health{Servers: []builtin.ServerHealth{{Name: "wiki"}}}
	}
	for token, isOwner := range map[string]bool{"owner": true, "reader": false} {
		opts.Local = isOwner
		page := pageOf(opts, token, "servers")
		for text, want := range map[string]bool{"it timed out": true, "diary": isOwner, "personal.yaml": isOwner} {
			if strings.Contains(page, text) != want {
				t.Errorf("the %s sees %q: %t", token, text, !want)
			}
		}
	}
}

func TestNoPageReadsALongTrailToItsEnd(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	writer := audit.NewLog(kv, audit.Options{})
	for range 300 {
		writer.Record(audit.Event{Type: audit.ToolCall, Tenant: "acme", Source: identity.Source{ToolID: "mail.send"}, Status: audit.OK})
	}
	storetest.Must(t, writer.Flush(t.Context()))
	now := time.Now()
	slow := audit.NewLog(kv, audit.Options{Now: func() time.Time {
		now = now.Add(2 * searchTime)
		return now
	}})
	for path, want := range map[string]string{"": "None that you may see since", "insights": "in the latest 0 calls"} {
		if page := pageOf(optionsOn(kv, slow), "narrow", path); !strings.Contains(page, want) {
			t.Errorf("want %q in %s", want, page)
		}
	}
}
