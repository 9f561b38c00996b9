package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"contextweaver/internal/mcp/outbound"
)

// The go-sdk's discovery is not used: it compares resources and issuers letter by letter, and
// so turns away providers that clients built on the TypeScript SDK sign in to every day.

var errOtherResource = errors.New("the server's metadata is for another address")

// resourceMetadata is what a server publishes about its protection (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// providerMetadata is what an authorization server publishes (RFC 8414).
type providerMetadata struct {
	Issuer          string   `json:"issuer"`
	AuthURL         string   `json:"authorization_endpoint"`
	TokenURL        string   `json:"token_endpoint"`
	RegistrationURL string   `json:"registration_endpoint"`
	Scopes          []string `json:"scopes_supported"`
	AuthMethods     []string `json:"token_endpoint_auth_methods_supported"`
	PKCEMethods     []string `json:"code_challenge_methods_supported"`
	ReadsDocuments  bool     `json:"client_id_metadata_document_supported"`
	SendsIssuer     bool     `json:"authorization_response_iss_parameter_supported"`
}

// A provider is a server's authorization server, and what to ask it for.
type provider struct {
	providerMetadata
	address  string   // at which the server says that it is
	resource string   // as the server's metadata spells it; empty if there is none
	scopes   []string // that the server asks for
	guessed  bool     // it has no metadata, so the endpoints are the default ones
	doubt    error    // why the server's metadata could not be used, if it may have some
}

// discover finds a server's provider. A server that names none is its own, as in MCP of 2025-03-26.
func discover(ctx context.Context, web *http.Client, c *challenge) (*provider, error) {
	described, doubt := describeResource(ctx, web, c)
	p := &provider{
		address:  c.resource.Scheme + "://" + c.resource.Host,
		resource: described.Resource,
		scopes:   strings.Fields(c.params["scope"]),
		doubt:    doubt,
	}
	if len(described.Issuers) > 0 {
		p.address = described.Issuers[0]
	}
	if len(p.scopes) == 0 {
		p.scopes = described.Scopes
	}
	if err := p.describe(ctx, web); err != nil {
		return nil, cmp.Or(doubt, fmt.Errorf("the authorization server's metadata cannot be read: %w", err))
	}
	if p.guessed && errors.Is(doubt, errOtherResource) {
		return nil, doubt
	}
	// Many providers do PKCE without saying so.
	if len(p.PKCEMethods) > 0 && !slices.Contains(p.PKCEMethods, "S256") {
		return nil, errors.New("the authorization server lacks PKCE with S256, which MCP requires")
	}
	for _, endpoint := range []string{p.AuthURL, p.TokenURL} {
		if err := c.checkURL(endpoint); err != nil {
			return nil, fmt.Errorf("the authorization server's endpoint %s cannot be used: %w", shown(endpoint), err)
		}
	}
	return p, nil
}

// describeResource returns the first metadata that is the server's own. If
// there is none, the error is the first failure other than a missing page.
func describeResource(ctx context.Context, web *http.Client, c *challenge) (resourceMetadata, error) {
	var failure error
	for _, address := range resourceMetadataURLs(c) {
		var m resourceMetadata
		switch err := fetchJSON(ctx, web, address, nil, &m); {
		case isAbsent(err):
		case err != nil:
			failure = cmp.Or(failure, fmt.Errorf("the server's metadata cannot be read: %w", err))
		case covers(m.Resource, c.resource):
			return m, nil
		case m.Resource != "":
			failure = cmp.Or(failure, fmt.Errorf("%w, %s; if that is the same server, make it the url in the config", errOtherResource, shown(m.Resource)))
		}
	}
	return resourceMetadata{}, failure
}

func resourceMetadataURLs(c *challenge) []string {
	var named []string
	if u, err := c.resource.Parse(c.params["resource_metadata"]); err == nil && *u != *c.resource {
		named = append(named, u.String())
	}
	root := c.resource.Scheme + "://" + c.resource.Host + "/.well-known/oauth-protected-resource"
	path := c.resource.EscapedPath()
	withPath := root + strings.TrimRight(path, "/")
	withQuery := strings.TrimSuffix(withPath+"?"+c.query, "?")
	return union(named, []string{withQuery, withPath, root + path, root})
}

// covers reports whether a resource is the server or a folder above it. Were any other
// accepted, one server could have the user sign in to another, and be handed the token.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	if err != nil {
		return false
	}
	folder := strings.TrimRight(u.Path, "/") + "/"
	return outbound.Origin(u) == outbound.Origin(server) && strings.HasPrefix(server.Path+"/", folder)
}

// describe reads the provider's metadata from the first well-known address that has it.
func (p *provider) describe(ctx context.Context, web *http.Client) error {
	u, err := url.Parse(p.address)
	if err != nil || u.Host == "" {
		return fmt.Errorf("the server names it as %s, which is no http or https address", shown(p.address))
	}
	origin, path := u.Scheme+"://"+u.Host, strings.TrimRight(u.EscapedPath(), "/")
	var failure error
	for _, address := range union(nil, []string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
		origin + path + "/.well-known/openid-configuration",
	}) {
		var m providerMetadata
		switch err := fetchJSON(ctx, web, address, nil, &m); {
		case isAbsent(err):
		case err != nil:
			failure = cmp.Or(failure, err)
		case m.AuthURL == "" || m.TokenURL == "":
			failure = cmp.Or(failure, fmt.Errorf("%s lacks authorization_endpoint or token_endpoint", shown(address)))
		default:
			p.providerMetadata = m
			return nil
		}
	}
	p.guessed = true
	p.providerMetadata = providerMetadata{
		Issuer: p.address, AuthURL: origin + "/authorize", TokenURL: origin + "/token", RegistrationURL: origin + "/register",
	}
	return failure
}

// checkIssuer keeps a code from going to anyone but who issued it (RFC 9207). Metadata may name an
// issuer other than its own address, as a copy does, but then the code must go to that issuer.
func (p *provider) checkIssuer(iss string) error {
	expected := cmp.Or(p.Issuer, p.address)
	switch {
	case iss == "" && p.SendsIssuer:
		return errors.New("the browser came back without the iss that the provider's metadata promises; tell the server's operator")
	case iss == "":
		return nil
	case strings.TrimRight(iss, "/") != strings.TrimRight(expected, "/"):
		return fmt.Errorf("the code's issuer %s does not match expected issuer %s; tell the server's operator", shown(iss), shown(expected))
	case !sameOrigin(iss, p.address) && !sameOrigin(iss, p.TokenURL):
		return fmt.Errorf("the code was issued by %s, so it is not sent to %s; tell the server's operator", shown(iss), shown(p.TokenURL))
	}
	return nil
}

func sameOrigin(a, b string) bool {
	x, errA := url.Parse(a)
	y, errB := url.Parse(b)
	return errA == nil && errB == nil && outbound.Origin(x) == outbound.Origin(y)
}
