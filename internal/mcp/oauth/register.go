package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"contextweaver/internal/base/version"
)

// The ways in which a client proves itself at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

const registerByHand = "register a client with the provider and put it under the server's oauth in the config"

// A Registration is a client that was registered by hand with a server's authorization server.
type Registration struct {
	ClientID     string   // empty: register one when signing in
	ClientSecret string   // empty for a public client
	Scopes       []string // empty: those that the server asks for
	// RedirectURI is where the browser comes back, such as http://localhost:8976/callback.
	// Without a port, a free one is added. Empty: /callback on 127.0.0.1.
	RedirectURI string
	// MetadataURL is the address of a client ID metadata document. It stands in for
	// ClientID with an authorization server that reads such documents.
	MetadataURL string
}

// credentials are what an authorization server knows a client by.
type credentials struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret"`
	AuthMethod string `json:"token_endpoint_auth_method"`
}

// identify takes the first that applies, in the order that MCP gives: the
// configured client, the client's metadata document, and a new registration.
func (f *flow) identify(ctx context.Context, redirectURI string, scopes []string) (credentials, error) {
	document := f.Client.MetadataURL
	switch {
	case f.Client.ClientID != "":
		return credentials{ID: f.Client.ClientID, Secret: f.Client.ClientSecret}, nil
	case document != "" && !isDocumentURL(document):
		return credentials{}, errors.New("oauth.client_metadata_url must be an https address with a path, and no user or fragment")
	case document != "" && f.provider.ReadsDocuments:
		return credentials{ID: document}, nil
	case f.provider.RegistrationURL != "":
		return f.register(ctx, redirectURI, scopes)
	case f.provider.ReadsDocuments:
		return credentials{}, errors.New("the provider does not let clients register themselves; " +
			"publish a client ID metadata document and name it in oauth.client_metadata_url, or " + registerByHand)
	}
	return credentials{}, errors.New("the provider neither lets clients register themselves nor reads their metadata documents; " + registerByHand)
}

func isDocumentURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "https" && u.Host != "" && len(u.Path) > 1 && u.User == nil && u.Fragment == ""
}

// register names the scopes, since a strict provider grants a client no others.
func (f *flow) register(ctx context.Context, redirectURI string, scopes []string) (credentials, error) {
	method := authNone
	for _, preferred := range []string{authNone, authPost, authBasic} {
		if slices.Contains(f.provider.AuthMethods, preferred) {
			method = preferred
			break
		}
	}
	request := oauthex.ClientRegistrationMetadata{
		ClientName:              version.Name,
		ApplicationType:         "native",
		RedirectURIs:            []string{redirectURI},
		TokenEndpointAuthMethod: method,
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		Scope:                   strings.Join(scopes, " "),
	}
	var client credentials
	err := fetchJSON(ctx, f.web, f.provider.RegistrationURL, request, &client)
	if err == nil && client.ID == "" {
		err = errors.New("the answer has no client_id")
	}
	if err != nil {
		return credentials{}, f.explainRegistration(err)
	}
	return client, nil
}

// explainRegistration adds the next step. If the endpoint was only a guess, the cause lies in discovery.
func (f *flow) explainRegistration(err error) error {
	refused, answered := errors.AsType[*refusal](err)
	switch {
	case f.provider.guessed && f.provider.doubt != nil:
		return f.provider.doubt
	case f.provider.guessed && !f.challenge.refused:
		return errors.New("the server did not ask for a sign-in and publishes no OAuth metadata; check its url and whether it needs one")
	case f.provider.guessed:
		return fmt.Errorf("%s publishes no OAuth metadata, and %w; if the server takes an API key, put that in its headers, or else %s",
			shown(f.provider.address), err, registerByHand)
	case !answered || refused.status >= http.StatusInternalServerError || refused.status == http.StatusTooManyRequests:
		return fmt.Errorf("registering failed: %w; try again later", err)
	case refused.Code == "invalid_redirect_uri":
		return fmt.Errorf("registering failed: %w; set oauth.redirect_uri to an address that the provider allows", err)
	case refused.Code == "invalid_scope":
		return fmt.Errorf("registering failed: %w; %s", err, chooseScopes)
	}
	return fmt.Errorf("registering failed: %w; %s", err, registerByHand)
}

// authStyles lists the ways to present the client, the likeliest first. A provider that
// supports two may hold a client to one of them, and its metadata does not say which.
func (c credentials) authStyles(supported []string) []oauth2.AuthStyle {
	onlyPost := slices.Contains(supported, authPost) && !slices.Contains(supported, authBasic)
	switch {
	case c.Secret == "":
		return []oauth2.AuthStyle{oauth2.AuthStyleInParams}
	case onlyPost || c.AuthMethod == authPost || c.AuthMethod == authNone:
		return []oauth2.AuthStyle{oauth2.AuthStyleInParams, oauth2.AuthStyleInHeader}
	}
	return []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
}
