package authn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/identity"
)

// claims are the members of a verified token.
type claims map[string]json.RawMessage

// oidcPrincipal returns an OIDC caller, with the grants of the first configured principal that it matches.
func (a *Authenticator) oidcPrincipal(c claims) (*identity.Principal, error) {
	subject := claimText(c["sub"])
	if !identity.ValidName(subject) {
		return nil, fmt.Errorf("%w: its sub claim is absent or malformed", errInvalidToken)
	}
	i := slices.IndexFunc(a.principals, c.match)
	if i < 0 {
		return nil, fmt.Errorf("%w: its claims match no principal; ask the gateway's operator", errForbidden)
	}
	who := a.principals[i].Principal
	// Neither an issuer nor a configured name may hold #, so this name is nobody else's.
	who.Name = a.oidc.Issuer + "#" + subject
	if claim := a.oidc.TenantClaim; claim != "" {
		who.Tenant = claimText(c.find(claim))
		if !identity.ValidName(who.Tenant) {
			return nil, fmt.Errorf("%w: its claim %q must be the name of one tenant", errForbidden, claim)
		}
	}
	return &who, nil
}

// match reports whether c has every claim that p asks for. A principal that asks for none matches no token.
func (c claims) match(p Principal) bool {
	for name, accepted := range p.Claims {
		if !slices.ContainsFunc(c.values(name), func(v string) bool { return slices.Contains(accepted, v) }) {
			return false
		}
	}
	return len(p.Claims) > 0
}

// values returns a claim's value, or each item of a list.
func (c claims) values(name string) []string {
	claim := c.find(name)
	var items []json.RawMessage
	if json.Unmarshal(claim, &items) != nil {
		if name == "scope" || name == "scp" { // OAuth writes this list with spaces
			return strings.Fields(claimText(claim))
		}
		return []string{claimText(claim)}
	}
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = claimText(item)
	}
	return values
}

// find returns the claim of that name, or else at that path, as in realm_access.roles.
func (c claims) find(name string) json.RawMessage {
	if claim, ok := c[name]; ok {
		return claim
	}
	outer, rest, nested := strings.Cut(name, ".")
	var inner claims
	if !nested || json.Unmarshal(c[outer], &inner) != nil {
		return nil
	}
	return inner.find(rest)
}

// claimText returns a string, or a number or boolean as it was spelt. Anything else is empty.
func claimText(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) == nil {
		return s
	}
	if len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return ""
	}
	return string(value)
}
