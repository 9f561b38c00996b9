package config

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/authn"
)

const (
	maxPrincipals     = 10_000
	maxCallsPerMinute = 1_000_000_000
)

func (c *Config) readPrincipals(v value) {
	if v.kind == kindNull {
		return
	}
	if len(v.children) > maxPrincipals {
		v.fail("has more than %d entries", maxPrincipals)
		return
	}
	names, tokens := map[string]int{}, map[string]int{} // the lines of their principals
	for _, entry := range listOf(v, func(v value) value { return v }) {
		p := readPrincipal(entry)
		if line, taken := names[p.Name]; taken && p.Name != "" {
			entry.at("name").fail("is also the name of the principal on line %d; rename one of the two", line)
		}
		if line, taken := tokens[string(p.TokenSHA256)]; taken && p.TokenSHA256 != nil {
			entry.fail("has the same token as the principal on line %d; give each its own", line)
		}
		if p.Claims != nil && c.OIDC.Issuer == "" {
			entry.at("claims").fail("needs an oidc section with an issuer and an audience")
		}
		names[p.Name], tokens[string(p.TokenSHA256)] = entry.line, entry.line
		c.Principals = append(c.Principals, p)
	}
}

func readPrincipal(v value) authn.Principal {
	p := authn.Principal{Principal: identity.Principal{Tenant: identity.DefaultTenant, Workspace: "default"}}
	v.section(keys{
		"name":             func(v value) { p.Name = principalName(v) },
		"token":            func(v value) { p.TokenSHA256 = digestOfToken(v) },
		"token_sha256":     func(v value) { p.TokenSHA256 = hexDigest(v) },
		"claims":           func(v value) { p.Claims = requiredClaims(v) },
		"tenant":           func(v value) { p.Tenant = identityName(v) },
		"workspace":        func(v value) { p.Workspace = identityName(v) },
		"tools":            func(v value) { p.Tools = listOf(v, value.text) },
		"permissions":      func(v value) { p.Permissions = listOf(v, permission) },
		"calls_per_minute": func(v value) { p.CallsPerMinute = int(v.integer(0, maxCallsPerMinute)) },
	})
	credentials := 0
	for _, m := range v.members() {
		if listed(m.key, "token token_sha256 claims") && m.kind != kindNull {
			credentials++
		}
		if m.key == "tools" && m.kind == kindNull { // taking out a list's last item must not grant everything
			m.fail("is blank; write [] to grant no tool, or leave it out to grant all")
		}
	}
	switch {
	case v.at("name").kind == kindNull:
		v.fail("needs a name")
	case credentials != 1:
		v.fail("needs exactly one of token, token_sha256 and claims")
	}
	return p
}

func permission(v value) string { return v.oneOf(identity.AdminRead, identity.AdminWrite) }

func identityName(v value) string {
	name := v.word()
	if !identity.ValidName(name) {
		v.fail("must be 1 to 255 bytes of printable text, with no space at either end")
	}
	return name
}

func principalName(v value) string {
	name := identityName(v)
	if name == identity.LocalName {
		v.fail("is reserved for the owner of this machine; choose another")
	} else if strings.Contains(name, "#") {
		v.fail("must not contain #, which marks the names of OIDC callers")
	}
	return name
}

func digestOfToken(v value) []byte {
	token := strings.TrimSpace(v.private().word())
	v.secrets.Add(token)
	unsendable := func(r rune) bool { return r <= ' ' || r > '~' }
	if token == "" || len(token) > authn.MaxTokenBytes || strings.ContainsFunc(token, unsendable) {
		v.fail("must be 1 to %d ASCII characters with no spaces; make one with: openssl rand -hex 32", authn.MaxTokenBytes)
		return nil
	}
	digest := sha256.Sum256([]byte(token))
	return digest[:]
}

func hexDigest(v value) []byte {
	digest, err := hex.DecodeString(strings.TrimSpace(v.private().word()))
	if err != nil || len(digest) != sha256.Size {
		v.fail("must be the token's SHA-256, as 64 hexadecimal digits")
		return nil
	}
	return digest
}
