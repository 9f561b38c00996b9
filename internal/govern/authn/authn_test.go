package authn

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/authn/authtest"
)

type object = map[string]any

func setUp(t *testing.T, tenantClaim string) (*Authenticator, *authtest.Issuer) {
	t.Helper()
	issuer := authtest.NewIssuer(t)
	digest := sha256.Sum256([]byte("ada-token"))
	principals := []Principal{
		{Principal: identity.Principal{Name: "ada", Tenant: "acme", Workspace: "default"}, TokenSHA256: digest[:]},
		{
			Principal: identity.Principal{Name: "ops", Tenant: "ops", Workspace: "default"},
			Claims:    map[string][]string{"realm.roles": {"admin", "root"}, "scope": {"mcp"}, "verified": {"true"}},
		},
		{
			Principal: identity.Principal{Name: "staff", Tenant: "staff", Workspace: "default", Tools: []string{}, CallsPerMinute: 7},
			Claims:    map[string][]string{"groups": {"platform"}},
		},
	}
	oidc := OIDC{Issuer: issuer.URL, Audience: authtest.Audience, TenantClaim: tenantClaim}
	return New(principals, oidc, slog.New(slog.DiscardHandler)), issuer
}

func staffToken(issuer *authtest.Issuer, claim string, value any) string {
	return issuer.Token("ada", object{"groups": "platform", claim: value})
}

func TestAdmit(t *testing.T) {
	a, issuer := setUp(t, "")
	good := strings.Split(staffToken(issuer, "n", 1), ".")
	other := strings.Split(staffToken(issuer, "n", 2), ".")
	ops := func(verified bool) string {
		return issuer.Token("bo", object{"realm": object{"roles": []string{"root"}}, "scope": "openid mcp", "verified": verified})
	}
	for name, c := range map[string]struct {
		token  string
		status int
		tenant string
	}{
		"static":          {"ada-token", 200, "acme"},
		"a claim":         {strings.Join(good, "."), 200, "staff"},
		"a listed claim":  {staffToken(issuer, "groups", []string{"x", "platform"}), 200, "staff"},
		"all claims":      {ops(true), 200, "ops"},
		"some claims":     {ops(false), 403, ""},
		"part of a claim": {staffToken(issuer, "groups", "not platform"), 403, ""},
		"empty":           {"", 401, ""},
		"wrong":           {"ada-toke", 401, ""},
		"too long":        {staffToken(issuer, "n", strings.Repeat("x", MaxTokenBytes)), 401, ""},
		"expired":         {staffToken(issuer, "exp", time.Now().Unix()-5), 401, ""},
		"no expiry":       {staffToken(issuer, "exp", nil), 401, ""},
		"early":           {staffToken(issuer, "nbf", time.Now().Unix()+3000), 401, ""},
		"wrong audience":  {staffToken(issuer, "aud", "other"), 401, ""},
		"wrong issuer":    {staffToken(issuer, "iss", issuer.URL+"/other"), 401, ""},
		"no subject":      {staffToken(issuer, "sub", ""), 401, ""},
		"wrong key":       {staffToken(authtest.NewIssuer(t), "iss", issuer.URL), 401, ""},
		"wrong signature": {good[0] + "." + other[1] + "." + good[2], 401, ""},
		"alg none":        {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + ".", 401, ""},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "https://localhost/mcp", nil)
		r.Header.Set("Authorization", "bearer "+c.token)
		who, ok := a.Admit(w, r)
		wrongTenant := ok && who.Tenant != c.tenant
		if w.Code != c.status || ok != (c.status == 200) || wrongTenant {
			t.Errorf("%s: got %d %s as %+v", name, w.Code, w.Body, who)
		}
		const want = `Bearer resource_metadata="https://localhost/.well-known/oauth-protected-resource/mcp", error="invalid_token"`
		if got := w.Header().Get("WWW-Authenticate"); (got == want) != (c.status == 401) {
			t.Errorf("%s: the challenge is %q", name, got)
		}
		if c.token != "" && strings.Contains(w.Body.String(), c.token) {
			t.Errorf("%s: the refusal quotes the token", name)
		}
	}
}

func TestChallengeLeadsToMetadata(t *testing.T) {
	a, issuer := setUp(t, "")
	for path, resource := range map[string]string{"/mcp": "http://localhost/mcp", "/sse": "http://localhost"} {
		refusal, metadata := httptest.NewRecorder(), httptest.NewRecorder()
		a.Admit(refusal, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
		address := strings.Trim(strings.TrimPrefix(refusal.Header().Get("WWW-Authenticate"), "Bearer resource_metadata="), `"`)
		a.ServeMetadata(metadata, httptest.NewRequest(http.MethodGet, address, nil))
		want := fmt.Sprintf(`{"authorization_servers":[%q],"bearer_methods_supported":["header"],"resource":%q,`, issuer.URL, resource)
		if refusal.Code != 401 || !strings.HasPrefix(metadata.Body.String(), want) {
			t.Errorf("%s: got %d, then %s", path, refusal.Code, metadata.Body)
		}
	}
	if _, err := a.Identify(t.Context(), "wrong"); err == nil || issuer.Requests.Load() != 0 {
		t.Errorf("got %v after %d requests to the issuer", err, issuer.Requests.Load())
	}
}

func TestSubjectAndTenant(t *testing.T) {
	a, issuer := setUp(t, "org")
	who, err := a.Identify(t.Context(), staffToken(issuer, "org", "acme"))
	if err != nil || who.Name != issuer.URL+"#ada" || who.Tenant != "acme" || who.CallsPerMinute != 7 || who.MayCall("a.b") {
		t.Errorf("got %+v, %v", who, err)
	}
	if entry := a.Principals()[2]; entry.Name != "staff" || entry.Tenant != "staff" {
		t.Errorf("the entry became %+v", entry)
	}
	for _, tenant := range []any{nil, "", "a\x00b", []string{"acme"}, object{}, strings.Repeat("x", 256)} {
		if _, err := a.Identify(t.Context(), staffToken(issuer, "org", tenant)); !errors.Is(err, errForbidden) {
			t.Errorf("%q: got %v", tenant, err)
		}
	}
}

func TestOutageAndRotation(t *testing.T) {
	a, issuer := setUp(t, "")
	now := time.Now()
	a.issuer.now = func() time.Time { return now }
	expect := func(step, token string, status int, requests int64) {
		t.Helper()
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/mcp", nil)
				r.Header.Set("Authorization", "Bearer "+token)
				a.Admit(w, r)
				if w.Code != status {
					t.Errorf("%s: got %d, want %d", step, w.Code, status)
				}
			})
		}
		callers.Wait()
		if _, fetching := a.issuer.lookUp(t.Context(), ""); fetching != nil {
			<-fetching
		}
		if got := issuer.Requests.Swap(0); got != requests {
			t.Errorf("%s: %d requests to the issuer, want %d", step, got, requests)
		}
	}
	first := staffToken(issuer, "n", 1)
	issuer.Down.Store(true)
	expect("down", first, 503, 1)
	expect("static while down", "ada-token", 200, 0)
	issuer.Down.Store(false)
	now = now.Add(fetchPause)
	expect("back", first, 200, 2)

	issuer.Rotate()
	second := staffToken(issuer, "n", 2)
	now = now.Add(fetchPause)
	expect("new key", second, 200, 2)
	expect("old key", first, 401, 0)

	issuer.Down.Store(true)
	now = now.Add(keyLifetime)
	expect("known key while down", second, 200, 1)
	issuer.Rotate()
	issuer.Down.Store(false)
	now = now.Add(fetchPause)
	expect("refresh", "ada-token", 200, 2)
	expect("withdrawn key", second, 401, 0)
}
