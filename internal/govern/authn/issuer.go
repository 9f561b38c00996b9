package authn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"contextweaver/internal/base/fault"
)

const (
	// fetchPause is the least time between two fetches of the keys, so that bad tokens cannot flood the issuer.
	fetchPause = 5 * time.Second
	// keyLifetime is when keys are fetched anew, so that a withdrawn one stops working.
	keyLifetime = 10 * time.Minute
)

// issuer checks access tokens. It keeps the keys itself because go-oidc's remote key set
// fetches them for every bad token, never drops one, and reports an outage as a bad signature.
type issuer struct {
	OIDC
	log *slog.Logger
	now func() time.Time

	mu       sync.Mutex
	keys     keySet        // the last that were fetched; they outlast an outage
	fetched  time.Time     // when that was
	tried    time.Time     // when the last fetch ended
	down     bool          // whether it failed
	fetching chan struct{} // closed when the running fetch ends; nil if none runs
}

func newIssuer(cfg OIDC, log *slog.Logger) *issuer {
	return &issuer{OIDC: cfg, log: log, now: time.Now}
}

// verify returns a token's claims. The libraries' errors quote the token, so none is passed on.
func (i *issuer) verify(ctx context.Context, token string) (claims, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms[jose.SignatureAlgorithm]())
	if err != nil {
		return nil, errInvalidToken
	}
	keys, err := i.keysFor(ctx, signed.Signatures[0].Header.KeyID)
	if err != nil {
		return nil, err
	}
	rules := &oidc.Config{ClientID: i.Audience, SupportedSigningAlgs: algorithms[string](), Now: i.now}
	verifier := oidc.NewVerifier(i.Issuer, &oidc.StaticKeySet{PublicKeys: keys.public()}, rules)
	verified, err := verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, fmt.Errorf("%w: it has expired; get a new one", errInvalidToken)
	}
	var c claims
	if err != nil || verified.Claims(&c) != nil {
		return nil, fmt.Errorf("%w: its signature, issuer, audience or start time is wrong", errInvalidToken)
	}
	return c, nil
}

// algorithms lists the accepted signatures: those made with a private key.
func algorithms[T ~string]() []T {
	return []T{
		oidc.RS256, oidc.RS384, oidc.RS512,
		oidc.PS256, oidc.PS384, oidc.PS512,
		oidc.ES256, oidc.ES384, oidc.ES512,
		oidc.EdDSA,
	}
}

// keysFor returns the keys with an id. It waits for the issuer only if it knows none.
func (i *issuer) keysFor(ctx context.Context, id string) (keySet, error) {
	keys, fetching := i.lookUp(ctx, id)
	if len(keys) > 0 {
		return keys, nil
	}
	if fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
			return nil, ErrUnavailable
		}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	keys = i.keys.withID(id)
	if len(keys) == 0 && i.down {
		return nil, ErrUnavailable
	}
	return keys, nil
}

// lookUp returns the known keys with an id, and starts a fetch if one is due.
func (i *issuer) lookUp(ctx context.Context, id string) (keys keySet, fetching <-chan struct{}) {
	i.mu.Lock()
	defer i.mu.Unlock()
	keys = i.keys.withID(id)
	now := i.now()
	wanted := len(keys) == 0 || now.Sub(i.fetched) >= keyLifetime
	if wanted && i.fetching == nil && now.Sub(i.tried) >= fetchPause {
		i.fetching = make(chan struct{})
		go i.refresh(context.WithoutCancel(ctx)) // others may wait for it after this caller has left
	}
	return keys, i.fetching
}

// refresh fetches the keys, and releases the callers that wait for them.
func (i *issuer) refresh(ctx context.Context) {
	var keys keySet
	err := fault.Recover(i.log, func() (err error) { // it parses another server's documents, outside any request
		keys, err = fetchKeys(ctx, i.Issuer)
		return err
	})
	if err != nil {
		i.log.Warn("cannot fetch the OIDC issuer's keys", "issuer", i.Issuer, "error", fmt.Sprintf("%.300s", err))
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tried = i.now()
	i.down = err != nil
	if err == nil {
		i.keys, i.fetched = keys, i.tried
	}
	close(i.fetching)
	i.fetching = nil
}
