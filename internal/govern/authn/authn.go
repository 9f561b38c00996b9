// Package authn finds out who is calling the gateway over HTTP, from a static token or an
// OIDC access token, and limits how often they call.
//
// Make an [Authenticator] with [New], and pass each request to [Authenticator.Admit].
// A [Limiter] enforces the rate limits. No error or log line holds a token or any part of one.
package authn

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"

	"contextweaver/internal/base/identity"
)

// ErrUnavailable means that a token could not be checked, and so may be good.
var ErrUnavailable = errors.New("the OIDC issuer cannot be reached to check the token; try again shortly")

var (
	errInvalidToken = errors.New("the bearer token is not valid")
	errForbidden    = errors.New("the bearer token is valid, but gives no access here")
)

// An Authenticator knows the callers of one config. It is safe for concurrent use.
type Authenticator struct {
	principals []Principal
	oidc       OIDC
	issuer     *issuer // nil without oidc
}

// New returns the authenticator of those callers. It uses no network until an OIDC token comes.
func New(principals []Principal, oidc OIDC, log *slog.Logger) *Authenticator {
	a := &Authenticator{principals: principals, oidc: oidc}
	if oidc.Issuer != "" {
		a.issuer = newIssuer(oidc, log)
	}
	return a
}

// Enabled reports whether there are principals or oidc. If not, no token is valid.
func (a *Authenticator) Enabled() bool { return len(a.principals) > 0 || a.issuer != nil }

// Principals returns the principals as configured, with no credentials.
func (a *Authenticator) Principals() []*identity.Principal {
	principals := make([]*identity.Principal, len(a.principals))
	for i := range a.principals {
		principals[i] = &a.principals[i].Principal
	}
	return principals
}

// Identify returns whom a bearer token names. Its errors are fit to show to the caller.
func (a *Authenticator) Identify(ctx context.Context, token string) (*identity.Principal, error) {
	if token == "" || len(token) > MaxTokenBytes {
		return nil, fmt.Errorf("%w: it must have 1 to %d bytes", errInvalidToken, MaxTokenBytes)
	}
	if who := a.staticPrincipal(token); who != nil {
		return who, nil
	}
	if a.issuer == nil {
		return nil, errInvalidToken
	}
	claims, err := a.issuer.verify(ctx, token)
	if err != nil {
		return nil, err
	}
	return a.oidcPrincipal(claims)
}

// staticPrincipal returns the principal whose static token this is, or nil. It compares
// every digest in constant time, so that its timing reveals nothing about any token.
func (a *Authenticator) staticPrincipal(token string) (who *identity.Principal) {
	digest := sha256.Sum256([]byte(token))
	for i := range a.principals {
		p := &a.principals[i]
		if subtle.ConstantTimeCompare(digest[:], p.TokenSHA256) == 1 {
			who = &p.Principal
		}
	}
	return who
}
