package config

import (
	"net"
	"net/url"
	"slices"
	"strings"
)

// OIDC says whose access tokens are accepted.
type OIDC struct {
	Issuer      string // exactly as in the tokens; empty accepts none
	Audience    string // what a token's aud must include
	TenantClaim string // the claim that names a caller's tenant; empty: the matching principal's
}

func (c *Config) readOIDC(v value) {
	o := &c.OIDC
	v.section(keys{
		"issuer":       func(v value) { o.Issuer = issuerURL(v) },
		"audience":     func(v value) { o.Audience = v.word() },
		"tenant_claim": func(v value) { o.TenantClaim = v.text() },
	})
	switch {
	case *o == OIDC{}:
	case o.Issuer == "":
		v.fail("needs an issuer, such as https://login.example.com")
	case o.Audience == "":
		v.fail("needs an audience, or tokens that were meant for other services would be accepted")
	}
}

func issuerURL(v value) string {
	issuer := v.text()
	if issuer != "" && (!SecureURL(issuer) || strings.ContainsAny(issuer, "?#")) {
		v.fail("must be an https:// URL (or http:// on loopback) with no user, query or fragment")
	}
	return issuer
}

// SecureURL reports whether signing keys may be fetched from a URL: it is https or on loopback,
// and holds no credentials.
func SecureURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}

func requiredClaims(v value) map[string][]string {
	claims := map[string][]string{}
	for _, m := range v.members() {
		if m.kind == kindList {
			claims[m.key] = listOf(m, value.word)
		} else {
			claims[m.key] = []string{m.word()}
		}
		if len(claims[m.key]) == 0 || slices.Contains(claims[m.key], "") {
			m.fail("must be a value, or a list of values of which one is enough")
		}
	}
	if len(claims) == 0 {
		v.fail("needs a claim, as in {groups: platform}")
	}
	return claims
}
