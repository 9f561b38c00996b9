package authn

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"contextweaver/internal/base/identity"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource" // served as it is, and followed by mcpPath
	mcpPath      = "/mcp"
)

// Admit returns a request's caller, or else writes the refusal and returns false.
func (a *Authenticator) Admit(w http.ResponseWriter, r *http.Request) (*identity.Principal, bool) {
	token, given := BearerToken(r)
	if !given {
		challenge(w, r, "") // RFC 6750 gives no error code to a caller that has not tried
		http.Error(w, "send a token in the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return nil, false
	}
	who, err := a.Identify(r.Context(), token)
	switch {
	case err == nil:
		return who, true
	case errors.Is(err, errForbidden):
		http.Error(w, err.Error(), http.StatusForbidden)
	case errors.Is(err, ErrUnavailable):
		w.Header().Set("Retry-After", strconv.Itoa(int(fetchPause.Seconds())))
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		challenge(w, r, `, error="invalid_token"`)
		http.Error(w, err.Error(), http.StatusUnauthorized)
	}
	return nil, false
}

// BearerToken returns the token in a request's Authorization header, if that has the Bearer scheme.
func BearerToken(r *http.Request) (token string, given bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// OverTLS reports whether the caller used https, to the gateway or to a proxy before it.
// The answer shapes only what that caller is told, so the proxy's header needs no trust.
func OverTLS(r *http.Request) bool {
	forwarded := r.Header.Get("X-Forwarded-Proto") // a list, behind a chain of proxies
	return r.TLS != nil || strings.HasPrefix(forwarded, "https")
}

// challenge sets the WWW-Authenticate header, which points a client to the metadata.
func challenge(w http.ResponseWriter, r *http.Request, parameters string) {
	metadata := origin(r) + metadataPath
	if r.URL.Path == mcpPath {
		metadata += mcpPath
	}
	w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q%s", metadata, parameters))
}

// ServeMetadata tells any client where to get a token (RFC 9728).
func (a *Authenticator) ServeMetadata(w http.ResponseWriter, r *http.Request) {
	path, ok := strings.CutPrefix(r.URL.Path, metadataPath)
	knownPath := ok && (path == "" || path == mcpPath)
	if !a.Enabled() || !knownPath {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "use GET", http.StatusMethodNotAllowed)
		return
	}
	metadata := map[string]any{
		"resource":                 origin(r) + path,
		"resource_name":            "contextweaver",
		"bearer_methods_supported": []string{"header"},
	}
	if a.issuer != nil {
		metadata["authorization_servers"] = []string{a.oidc.Issuer}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store") // it echoes the request's headers
	_ = json.NewEncoder(w).Encode(metadata)     // fails only if the client has left
}

// origin is the gateway's address as the caller knows it.
func origin(r *http.Request) string {
	if OverTLS(r) {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
