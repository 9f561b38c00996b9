package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"contextweaver/internal/mcp/oauth/oauthtest"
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
	f := flow{LoginOptions: LoginOptions{Visit: func(page string) { t.Fatalf("visited %s", page) }}}
	for _, page := range []string{"file://localhost/page", "--flag", "app://localhost/x"} {
		_, err := f.fetchCode(t.Context(), &auth.AuthorizationArgs{URL: page})
		wantError(t, err, "no http or https")
	}
}

func TestBrowserCommands(t *testing.T) {
	got := browserCommands(fmt.Sprintf("one --new-tab%c %[1]ctwo %%s --quiet", os.PathListSeparator), "PAGE")
	if diff := cmp.Diff([][]string{{"one", "--new-tab", "PAGE"}, {"two", "PAGE", "--quiet"}}, got); diff != "" {
		t.Error(diff)
	}
}
