package config

import (
	"slices"
	"strings"

	"contextweaver/internal/govern/authn"
)

func (c *Config) readOIDC(v value) {
	o := &c.OIDC
	v.section(keys{
		"issuer":       func(v value) { o.Issuer = issuerURL(v) },
		"audience":     func(v value) { o.Audience = v.word() },
		"tenant_claim": func(v value) { o.TenantClaim = v.text() },
	})
	switch {
	case *o == authn.OIDC{}:
	case o.Issuer == "":
		v.fail("needs an issuer, such as https://login.example.com")
	case o.Audience == "":
		v.fail("needs an audience, or tokens that were meant for other services would be accepted")
	}
}

func issuerURL(v value) string {
	issuer := v.text()
	if issuer != "" && (!authn.SecureURL(issuer) || strings.ContainsAny(issuer, "?#")) {
		v.fail("must be an https:// URL (or http:// on loopback) with no user, query or fragment")
	}
	return issuer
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
