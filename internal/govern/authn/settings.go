package authn

import (
	"net"
	"net/url"

	"contextweaver/internal/base/identity"
)

// MaxTokenBytes is the length of the longest bearer token.
const MaxTokenBytes = 32 << 10

// Principal is a caller over HTTP, or a class of OIDC callers. One of TokenSHA256 and Claims is set.
type Principal struct {
	identity.Principal
	TokenSHA256 []byte              // the digest of its static token
	Claims      map[string][]string // an OIDC caller needs each claim, with any one of its values
}

// OIDC says whose access tokens are accepted.
type OIDC struct {
	Issuer      string // exactly as in the tokens; empty accepts none
	Audience    string // what a token's aud must include
	TenantClaim string // the claim that names a caller's tenant; empty: the matching principal's
}

// SecureURL reports whether signing keys may be fetched from a URL: it is https or on loopback,
// and holds no credentials.
func SecureURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	localHTTP := u.Scheme == "http" && loopback
	return u.Scheme == "https" || localHTTP
}
