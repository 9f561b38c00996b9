package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/mcp/oauth/oauthtest"
	"contextweaver/internal/mcp/outbound"
)

func TestDiscovery(t *testing.T) {
	for name, opts := range map[string]oauthtest.Options{
		"from the challenge":   {Hidden: []string{"/.well-known/oauth-protected"}},
		"well-known":           {Hidden: []string{"/metadata"}},
		"OpenID":               {Hidden: []string{"/.well-known/oauth-authorization"}},
		"no resource metadata": {Hidden: []string{"/metadata", "/.well-known/oauth-protected"}, OneOrigin: true},
		"no metadata":          {Hidden: []string{"/metadata", "/.well-known"}, OneOrigin: true},
	} {
		t.Run(name, func(t *testing.T) { must(t, signedIn(t, opts).call()) })
	}
}

func TestQueryIsNoPartOfTheResource(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	r.opts.URL += "?key=private"
	must(t, r.login(LoginOptions{}))
}

func TestConfiguredClient(t *testing.T) {
	r := newRig(t, oauthtest.Options{Hidden: []string{"/register"}, ClientSecret: "shh"})
	wantError(t, r.login(LoginOptions{}), "register a client")
	wantError(t, r.login(LoginOptions{Client: Registration{ClientID: "mine", ClientSecret: "wrong"}}), "invalid_client")
	must(t, r.login(LoginOptions{Client: Registration{ClientID: "mine", ClientSecret: "shh", Scopes: []string{"write"}}, Visit: func(page string) {
		if u, _ := url.Parse(page); u.Query().Get("client_id") != "mine" || u.Query().Get("scope") != "write" {
			t.Errorf("sent to %s", page)
		}
		go oauthtest.Browse(page)
	}}))
	r.Expire(false)
	must(t, r.call())
}

func TestFailedLoginKeepsTheEarlierOne(t *testing.T) {
	r := signedIn(t, oauthtest.Options{})
	for answer, want := range map[string]string{
		"error=access_denied":             "refused: access_denied",
		"code=unknown":                    "invalid_grant",
		"code=x&iss=http://127.0.0.1/not": "does not match expected issuer",
	} {
		wantError(t, r.login(LoginOptions{Visit: func(page string) {
			u, _ := url.Parse(page)
			back := u.Query().Get("redirect_uri") + "?state="
			go func() {
				if status := oauthtest.Browse(back + "old&error=old_tab"); status != http.StatusBadRequest {
					t.Errorf("another state got %d", status)
				}
				oauthtest.Browse(back + u.Query().Get("state") + "&" + answer)
			}()
		}}), want)
	}
	wantError(t, r.login(LoginOptions{Timeout: time.Millisecond, Visit: func(string) {}}), "no browser came back")
	must(t, r.call())
}

func TestServerWithoutOAuth(t *testing.T) {
	wantError(t, newRig(t, oauthtest.Options{Hidden: []string{"/"}}).login(LoginOptions{}), "did not ask for a sign-in")
}

func TestOnlyWebPagesAreVisited(t *testing.T) {
	for _, page := range []string{"file://localhost/page", "--flag", "app://localhost/x"} {
		r := newRig(t, setting("authorization_endpoint", page))
		wantError(t, r.login(LoginOptions{Visit: func(page string) { t.Fatalf("visited %s", page) }}), "no http or https")
	}
}

// asked signs in, and returns the query of the last sign-in page.
func (r *rig) asked(opts LoginOptions) (query url.Values) {
	r.t.Helper()
	opts.Visit = func(page string) {
		u, _ := url.Parse(page)
		query = u.Query()
		go oauthtest.Browse(page)
	}
	must(r.t, r.login(opts))
	return query
}

func TestRedirectURI(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	free := r.asked(LoginOptions{Client: Registration{RedirectURI: "http://localhost/oauth/back"}}).Get("redirect_uri")
	if !regexp.MustCompile(`^http://localhost:\d+/oauth/back$`).MatchString(free) {
		t.Fatalf("came back to %s", free)
	}
	fixed := strings.TrimSuffix(free, "/oauth/back")
	if got := r.asked(LoginOptions{Client: Registration{RedirectURI: fixed}}).Get("redirect_uri"); got != fixed {
		t.Errorf("came back to %s, want %s", got, fixed)
	}
	for uri, want := range map[string]string{
		"localhost:8976":             "must be an address",
		"https://localhost/callback": "forwarded",
		r.URL:                        "free that port",
	} {
		wantError(t, r.login(LoginOptions{Client: Registration{RedirectURI: uri}}), want)
	}
}

func TestClientMetadataDocument(t *testing.T) {
	const document = "https://localhost/client.json"
	opts := LoginOptions{Client: Registration{MetadataURL: document}}
	reads := newRig(t, setting("client_id_metadata_document_supported", true))
	if id := reads.asked(opts).Get("client_id"); id != document {
		t.Errorf("signed in as %s", id)
	}
	reads.Expire(false)
	must(t, reads.call())
	if id := newRig(t, oauthtest.Options{}).asked(opts).Get("client_id"); id != "registered" {
		t.Errorf("signed in as %s with a provider that reads no documents", id)
	}
	wantError(t, reads.login(LoginOptions{Client: Registration{MetadataURL: "https://localhost/"}}), "with a path")
}

func TestOfflineAccessIsAskedForButNotNeeded(t *testing.T) {
	for want, granted := range map[string][]string{"read offline_access": nil, "read": {"read"}} {
		r := newRig(t, oauthtest.Options{Scopes: granted, Edit: func(_ string, answer object) {
			if answer["issuer"] != nil {
				answer["scopes_supported"] = []string{"read", offlineAccess}
			}
		}})
		if got := r.asked(LoginOptions{}).Get("scope"); got != want {
			t.Errorf("asked for %q, want %q", got, want)
		}
	}
}

func TestAddedScopesAreKept(t *testing.T) {
	r := newRig(t, oauthtest.Options{})
	r.asked(LoginOptions{AddScopes: []string{"write"}})
	r.Expire(false)
	must(t, r.call())
	if got := r.asked(LoginOptions{AddScopes: []string{"read", "admin"}}).Get("scope"); got != "read write admin" {
		t.Errorf("asked for %q", got)
	}
}

func TestAMissingScopeIsNamed(t *testing.T) {
	for scope, want := range map[string]string{
		"files:write read": "`contextweaver login crm --scope files:write,read`",
		"user/*.read":      `"user/*.read", which the token lacks; ask the user to add it to the server's oauth.scopes`,
	} {
		r := signedIn(t, oauthtest.Options{Resource: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+scope+`"`)
			w.WriteHeader(http.StatusForbidden)
		})})
		err := r.call()
		wantError(t, err, want)
		if !errors.Is(err, outbound.ErrNotSent) || r.Refreshes() != 0 {
			t.Errorf("got %v after %d refreshes", err, r.Refreshes())
		}
		g, _ := fileOf(r.opts).read()
		r.opts.Headers = map[string]string{"Authorization": "Bearer " + g.AccessToken}
		req, _ := http.NewRequest(http.MethodPost, r.URL, nil)
		req.Header.Set("Authorization", r.opts.Headers["Authorization"])
		resp, err := Client(r.opts).Do(req)
		if err == nil {
			resp.Body.Close()
		}
		wantError(t, err, "in the server's Authorization header")
	}
}

func TestAClientThatIsHeldToOneWayOfProvingItself(t *testing.T) {
	for _, wantsBasic := range []bool{true, false} {
		r := newRig(t, oauthtest.Options{ClientSecret: "shh", OnToken: func(w http.ResponseWriter, r *http.Request) bool {
			_, _, basic := r.BasicAuth()
			if basic != wantsBasic {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return basic != wantsBasic
		}})
		must(t, r.login(LoginOptions{Client: Registration{ClientID: "mine", ClientSecret: "shh"}}))
		r.Expire(false)
		must(t, r.call())
	}
}

func TestATokenThatIsCalledPlainText(t *testing.T) {
	signedIn(t, oauthtest.Options{OnToken: func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, `{"access_token": "t", "token_type": "bearer"}`)
		return true
	}})
}

func TestConfiguredHeadersGoToTheServersOriginAlone(t *testing.T) {
	for want, oneOrigin := range map[string]bool{"configured": true, "": false} {
		r := signedIn(t, oauthtest.Options{OneOrigin: oneOrigin, OnToken: func(_ http.ResponseWriter, r *http.Request) bool {
			if got := r.Header.Get("X-Key"); got != want {
				t.Errorf("the token endpoint got %q, want %q", got, want)
			}
			return false
		}})
		r.Expire(false)
		must(t, r.call())
	}
}

func TestBrowserCommands(t *testing.T) {
	got := browserCommands(fmt.Sprintf("one --new-tab%c %[1]ctwo %%s --quiet", os.PathListSeparator), "PAGE")
	if diff := cmp.Diff([][]string{{"one", "--new-tab", "PAGE"}, {"two", "PAGE", "--quiet"}}, got); diff != "" {
		t.Error(diff)
	}
}
