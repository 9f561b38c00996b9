package authn

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	fetchTimeout     = 10 * time.Second
	maxDocumentBytes = 1 << 20
	maxRedirects     = 5
)

// A keySet holds public signing keys.
type keySet []jose.JSONWebKey

// withID returns the keys that may have signed a token with that key id, which may be empty.
func (s keySet) withID(id string) keySet {
	return slices.DeleteFunc(slices.Clone(s), func(key jose.JSONWebKey) bool { return id != "" && key.KeyID != id })
}

func (s keySet) public() []crypto.PublicKey {
	keys := make([]crypto.PublicKey, len(s))
	for i, key := range s {
		keys[i] = key.Key
	}
	return keys
}

// fetchKeys finds an issuer's keys by OpenID Connect discovery.
func fetchKeys(ctx context.Context, issuer string) (keySet, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var discovery struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	if err := fetchJSON(ctx, strings.TrimSuffix(issuer, "/")+"/.well-known/openid-configuration", &discovery); err != nil {
		return nil, err
	}
	if discovery.Issuer != issuer {
		return nil, fmt.Errorf("it calls itself %q; oidc.issuer must be exactly that", discovery.Issuer)
	}
	var published struct{ Keys []json.RawMessage }
	if err := fetchJSON(ctx, discovery.Keys, &published); err != nil {
		return nil, err
	}
	var keys keySet
	for _, raw := range published.Keys {
		var key jose.JSONWebKey // one of an unknown kind must not spoil the others
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func fetchJSON(ctx context.Context, address string, document any) error {
	if !SecureURL(address) {
		return fmt.Errorf("%q is not an https URL", address)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with status %d", address, response.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(document); err != nil {
		return fmt.Errorf("%s is not JSON of at most %d bytes: %w", address, maxDocumentBytes, err)
	}
	return nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || !SecureURL(next.URL.String()) {
		return errors.New("redirected too often, or away from https")
	}
	return nil
}
