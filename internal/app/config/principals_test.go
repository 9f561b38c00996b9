package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/authn"
)

func TestPrincipals(t *testing.T) {
	t.Setenv("FOR_ADA", "plainword\n")
	ada, bot := sha256.Sum256([]byte("plainword")), sha256.Sum256([]byte("other"))
	c := load(t, "c.yaml", fmt.Sprintf(`
principals:
- {name: ada, token: "${FOR_ADA}"}
- {name: bot, token_sha256: %X, tenant: acme, workspace: pay, tools: [], permissions: [admin:read], calls_per_minute: 5}
- {name: staff, claims: {groups: [a, b], email_verified: true}}
oidc: {issuer: "https://login.example.com/", audience: cw, tenant_claim: org}
tls: {cert_file: cert.pem, key_file: key.pem}
`, bot))
	want := []authn.Principal{
		{Principal: identity.Principal{Name: "ada", Tenant: "default", Workspace: "default"}, TokenSHA256: ada[:]},
		{Principal: identity.Principal{Name: "bot", Tenant: "acme", Workspace: "pay", Tools: []string{}, Permissions: []string{"admin:read"}, CallsPerMinute: 5}, TokenSHA256: bot[:]},
		{Principal: identity.Principal{Name: "staff", Tenant: "default", Workspace: "default"}, Claims: map[string][]string{"groups": {"a", "b"}, "email_verified": {"true"}}},
	}
	if diff := cmp.Diff(want, c.Principals); diff != "" {
		t.Error(diff)
	}
	dir := filepath.Dir(c.Path)
	if c.OIDC != (authn.OIDC{Issuer: "https://login.example.com/", Audience: "cw", TenantClaim: "org"}) || c.TLS != (TLS{filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")}) {
		t.Errorf("got %+v and %+v", c.OIDC, c.TLS)
	}
	if !slices.Contains(c.Secrets, "plainword") || slices.Contains(c.Environ(Server{ID: "any"}), "FOR_ADA=plainword\n") {
		t.Error("the token is not kept secret")
	}
}

func TestIdentityMistakes(t *testing.T) {
	for line, want := range map[string]string{
		`- {name: a, token: other}`:                             "name of the principal on line 2",
		`- {name: b, token: hunter2}`:                           "same token as the principal on line 2",
		`- {name: b}`:                                           "exactly one of",
		`- {name: b, token: other, claims: {a: b}}`:             "exactly one of",
		`- {token: other}`:                                      "needs a name",
		`- {name: local, token: other}`:                         "reserved",
		`- {name: "x#y", token: other}`:                         "must not contain #",
		`- {name: b, token: "${NOT_SET}"}`:                      "NOT_SET, which is not set",
		`- {name: b, token: "${NOT_SET:-}"}`:                    "must be 1 to",
		`- {name: b, token_sha256: abcd}`:                       "64 hexadecimal",
		`- {name: b, token: other, permissions: [root]}`:        "admin:write",
		`- {name: b, token: other, tenant: ""}`:                 "printable",
		`- {name: b, token: other, tools: null}`:                "is blank",
		`- {name: b, claims: {groups: x}}`:                      "needs an oidc section",
		`- {name: b, claims: {}}`:                               "needs a claim",
		`- {name: b, claims: {groups: ""}}`:                     "must be a value",
		`oidc: {issuer: "https://example.com"}`:                 "needs an audience",
		`oidc: {audience: cw}`:                                  "needs an issuer",
		`oidc: {issuer: "http://example.com", audience: cw}`:    "https://",
		`oidc: {issuer: "https://example.com#x", audience: cw}`: "fragment",
		`tls: {cert_file: cert.pem}`:                            "needs both",
	} {
		_, err := Load(write(t, filepath.Join(t.TempDir(), "c.yaml"), "principals:\n- {name: a, token: hunter2}\n"+line))
		if got := fmt.Sprint(err); !strings.Contains(got, "c.yaml:3:") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %v, want %q on line 3", line, err, want)
		}
	}
}
