package oauth

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"contextweaver/internal/mcp/oauth/oauthtest"
)

type object = map[string]any

// setting returns a provider whose metadata and registrations have that member.
func setting(key string, value any) oauthtest.Options {
	return oauthtest.Options{Edit: func(_ string, answer object) { answer[key] = value }}
}

// respelling returns a provider that changes the end of an address wherever it gives that member.
func respelling(key, oldEnd, newEnd string) oauthtest.Options {
	return oauthtest.Options{Edit: func(_ string, answer object) {
		switch address := answer[key].(type) {
		case string:
			answer[key] = strings.TrimSuffix(address, oldEnd) + newEnd
		case []string:
			address[0] = strings.TrimSuffix(address[0], oldEnd) + newEnd
		}
	}}
}

func TestProvidersThatBendTheRules(t *testing.T) {
	for name, opts := range map[string]oauthtest.Options{
		"resource with a slash":     respelling("resource", "", "/"),
		"resource is the origin":    respelling("resource", "/mcp", ""),
		"resource is the root":      respelling("resource", "mcp", ""),
		"issuer with a slash":       respelling("issuer", "", "/"),
		"named with a slash":        respelling("authorization_servers", "", "/"),
		"named with another path":   respelling("authorization_servers", "", "/tenant/"),
		"silent about PKCE":         setting("code_challenge_methods_supported", nil),
		"odd member in the answers": setting("client_secret_expires_at", 1.5),
	} {
		for _, end := range []string{"", "/"} {
			t.Run(name+end, func(t *testing.T) {
				r := newRig(t, opts)
				r.opts.URL += end
				r.client = Client(r.opts)
				must(t, r.login(LoginOptions{}))
				r.Expire(false)
				must(t, r.call())
			})
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, opts := range map[string]oauthtest.Options{
		`/mc"; if that is the same server`:    respelling("resource", "p", ""),
		"is for another address":              setting("resource", "http://localhost:1/mcp"),
		"server's metadata cannot be read":    setting("authorization_servers", 7),
		"which is no http or https address":   setting("authorization_servers", []string{"nowhere"}),
		"lacks authorization_endpoint or tok": setting("token_endpoint", nil),
		"lacks PKCE with S256":                setting("code_challenge_methods_supported", []string{"plain"}),
		"more than 1 MB":                      setting("padding", strings.Repeat("x", maxDocumentBytes)),
		"has no client_id":                    setting("client_id", nil),
		"invalid_scope; list scopes":          {Scopes: []string{"other"}},
	} {
		err := newRig(t, opts).login(LoginOptions{})
		wantError(t, err, want)
		if strings.Contains(err.Error(), "register a client") {
			t.Errorf("wrong advice: %v", err)
		}
	}
	wantError(t, newRig(t, setting("registration_endpoint", nil)).login(LoginOptions{}), "register a client")
	wantError(t, newRig(t, oauthtest.Options{Hidden: []string{"/metadata", "/.well-known"}}).login(LoginOptions{}), "API key")
}

func TestACodeGoesOnlyToItsIssuer(t *testing.T) {
	const issuer, other = "https://issuer.test", "https://other.test"
	for _, c := range []struct {
		address, tokenURL, iss string
		allowed                bool
	}{
		{issuer, other, issuer + "/", true},
		{other, issuer + "/token", issuer, true},
		{other, other + "/token", issuer, false},
		{issuer, issuer, other, false},
		{issuer, issuer, "", false},
	} {
		p := provider{address: c.address, providerMetadata: providerMetadata{Issuer: issuer, TokenURL: c.tokenURL, SendsIssuer: true}}
		if err := p.checkIssuer(c.iss); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// The checks are asked directly, so nothing is sent to these addresses.
func TestWhereASignInMayGo(t *testing.T) {
	public := &challenge{resource: &url.URL{Scheme: "https", Host: "crm.test"}}
	intranet := &challenge{resource: &url.URL{Scheme: "http", Host: "crm.test"}, intranet: true}
	for address, want := range map[string][2]bool{
		"https://id.test":           {true, true},
		"http://localhost:1":        {true, true},
		"http://id.test":            {false, false},
		"http://crm.test:8080":      {false, true},
		"https://10.0.0.1":          {false, true},
		"https://[::ffff:10.0.0.1]": {false, true},
		"https://[fe80::1]":         {false, false},
	} {
		if got := [2]bool{public.checkURL(address) == nil, intranet.checkURL(address) == nil}; got != want {
			t.Errorf("%s: allowed for a public and a private server: %v, want %v", address, got, want)
		}
	}
	wantError(t, public.checkAddr(netip.MustParseAddr("100.64.0.1")), "private network")
}

func challengeHeader(text string) http.Header { return http.Header{"Www-Authenticate": {text}} }

func TestAuthParamsInAnyOrderAndSpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		quote := []string{`"`, ""}[random.IntN(2)]
		parts := []string{`Scope="a:b c"`, `error_description="no \"scope=x\", sorry"`, fmt.Sprintf("resource_metadata=%shttp://h/m?a=b%[1]s", quote)}
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		text := "Bearer " + strings.Join(parts, []string{", ", ",", " "}[random.IntN(3)])
		if got := authParams(challengeHeader(text)); len(got) != 3 || got["scope"] != "a:b c" || got["resource_metadata"] != "http://h/m?a=b" {
			t.Fatalf("%s gave %q", text, got)
		}
	}
}

func FuzzAuthParams(f *testing.F) {
	f.Add(`Bearer realm="a\"b", scope=c`)
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range authParams(challengeHeader(text)) {
			if name == "" || !strings.Contains(text, value) {
				t.Errorf("%q gave %q=%q", text, name, value)
			}
		}
	})
}
