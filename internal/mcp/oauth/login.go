package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/version"
)

// DefaultTimeout is how long a person has to sign in.
const DefaultTimeout = 5 * time.Minute

// LoginOptions says how to sign in.
type LoginOptions struct {
	Client  Registration
	Port    int           // of the callback on 127.0.0.1; 0: any free one
	Timeout time.Duration // of the wait for the browser; 0: DefaultTimeout
	// Visit sends the user to a page, whose address is always http or https. It must not wait for them.
	Visit func(page string)
}

// Login signs in to a server by the authorization code flow, and stores its tokens.
// An earlier sign-in stays in force unless this one succeeds.
func Login(ctx context.Context, server Options, opts LoginOptions) error {
	file := fileOf(server)
	if _, err := file.read(); errors.Is(err, errNewerFormat) {
		return err
	}
	challenge, err := fetchChallenge(ctx, server)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(opts.Port)))
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer listener.Close()
	g, err := (&flow{LoginOptions: opts, listener: listener}).run(ctx, challenge)
	if err != nil {
		return err
	}
	return save(ctx, file, g)
}

func save(ctx context.Context, file grantFile, g *grant) error {
	unlock, err := file.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := file.read(); errors.Is(err, errNewerFormat) {
		return err
	}
	return file.write(g)
}

// A flow is one sign-in. The SDK does discovery, registration, PKCE and the exchange of the code.
type flow struct {
	LoginOptions
	listener net.Listener

	page    *url.URL // where the user was sent; nil before that
	gotCode bool
	grant   *grant
}

func (f *flow) run(ctx context.Context, c *challenge) (*grant, error) {
	handler, err := auth.NewAuthorizationCodeHandler(f.settings(c.discoveryClient()))
	if err != nil {
		return nil, err
	}
	request := &http.Request{URL: c.resource}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: c.header, Body: http.NoBody}
	if err := handler.Authorize(ctx, request, refusal); err != nil {
		return nil, f.explain(err, c)
	}
	return f.grant, nil
}

func (f *flow) settings(client *http.Client) *auth.AuthorizationCodeHandlerConfig {
	redirect := "http://" + f.listener.Addr().String() + callbackPath
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: f.fetchCode, NewTokenSource: f.takeToken,
	}
	if len(f.Client.Scopes) > 0 {
		settings.ScopeFilter = func([]string) []string { return f.Client.Scopes }
	}
	if f.Client.ClientID == "" {
		metadata := &oauthex.ClientRegistrationMetadata{
			ClientName:              version.Name,
			RedirectURIs:            []string{redirect},
			TokenEndpointAuthMethod: "none",
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			Scope:                   strings.Join(f.Client.Scopes, " "),
		}
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: metadata}
		return settings
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: f.Client.ClientID}
	if f.Client.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.Client.ClientSecret}
	}
	return settings
}

func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || (page.Scheme != "http" && page.Scheme != "https") {
		return nil, errors.New("the sign-in page has no http or https address")
	}
	f.page = page
	f.Visit(page.String())
	answer, err := awaitCallback(ctx, f.listener, page.Query().Get("state"), cmp.Or(f.Timeout, DefaultTimeout))
	if err != nil {
		return nil, err
	}
	f.gotCode = true
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

func (f *flow) takeToken(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	g := grant{
		Resource: f.page.Query().Get("resource"), TokenURL: client.Endpoint.TokenURL,
		ClientID: client.ClientID, ClientSecret: client.ClientSecret, AuthStyle: client.Endpoint.AuthStyle,
	}
	if g.ClientSecret == "" {
		g.AuthStyle = oauth2.AuthStyleInParams // there is nothing to put in a header
	}
	f.grant = g.with(token)
	return oauth2.StaticTokenSource(token), nil
}

// explain adds the next step to an error of the SDK, and takes out the answers that it quotes.
func (f *flow) explain(err error, c *challenge) error {
	switch {
	case f.gotCode && errors.Unwrap(err) != nil: // a wrong issuer is the one error here that wraps none
		return errors.New("the code was not exchanged for a token: " + tokenFailure(err))
	case f.page != nil:
		return err
	}
	text, _, _ := strings.Cut(err.Error(), "{") // a registration's answer may hold a secret
	text = safetext.Clip(strings.TrimRight(text, " :("), maxQuoted)
	switch {
	case !c.refused:
		text += "; the server did not ask for a sign-in, so check its url and whether it needs one"
	case strings.Contains(text, "regist"):
		text += "; register a client with the provider and put it under the server's oauth in the config"
	}
	return errors.New(text)
}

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
