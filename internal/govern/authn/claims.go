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

// subject returns an OIDC caller, with the grants of the first principal that it matches.
func (a *Authenticator) subject(c claims) (*identity.Principal, error) {
	subject := text(c["sub"])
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
		if who.Tenant = text(c.find(claim)); !identity.ValidName(who.Tenant) {
			return nil, fmt.Errorf("%w: its claim %q must be the name of one tenant", errForbidden, claim)
		}
	}
	return &who, nil
}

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
			return strings.Fields(text(claim))
		}
		return []string{text(claim)}
	}
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = text(item)
	}
	return values
}

// find returns the claim of that name, or else at that path, as in realm_access.roles.
func (c claims) find(name string) json.RawMessage {
	if claim, ok := c[name]; ok {
		return claim
	}
	var inner claims
	if outer, rest, nested := strings.Cut(name, "."); nested && json.Unmarshal(c[outer], &inner) == nil {
		return inner.find(rest)
	}
	return nil
}

// text returns a string, or a number or boolean as it was spelt. Anything else is empty.
func text(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) == nil || len(value) == 0 || value[0] == '{' || value[0] == '[' {
		return s
	}
	return string(value)
}
