package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
)

// DefaultTimeout is how long a person has to sign in.
const DefaultTimeout = 5 * time.Minute

// offlineAccess is the scope without which OpenID providers give no refresh token.
const offlineAccess = "offline_access"

// LoginOptions says how to sign in.
type LoginOptions struct {
	Client Registration
	// AddScopes are asked for beside the client's or the server's, now and in later sign-ins.
	AddScopes []string
	Port      int           // of the callback; 0: that of Client.RedirectURI, or any free one
	Timeout   time.Duration // of the wait for the browser; 0: DefaultTimeout
	// Visit sends the user to a page, whose address is always http or https. It must not wait for them.
	Visit func(page string)
}

// Login signs in to a server by the authorization code flow, and stores its tokens.
// An earlier sign-in stays in force unless this one succeeds.
func Login(ctx context.Context, server Options, opts LoginOptions) error {
	file := fileOf(server)
	earlier, err := file.read()
	if errors.Is(err, errNewerFormat) {
		return err
	}
	if earlier != nil {
		opts.AddScopes = union(earlier.AddedScopes, opts.AddScopes)
	}
	challenge, err := fetchChallenge(ctx, server)
	if err != nil {
		return err
	}
	web := guardedClient(server, challenge)
	provider, err := discover(ctx, web, challenge)
	if err != nil {
		return err
	}
	g, err := (&flow{LoginOptions: opts, challenge: challenge, provider: provider, web: web}).run(ctx)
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

// A flow is one sign-in, from the point where the authorization server is known.
type flow struct {
	LoginOptions
	challenge *challenge
	provider  *provider
	web       *http.Client
}

// run also asks for offline access where that is on offer, but does not fail for want of it.
func (f *flow) run(ctx context.Context) (*grant, error) {
	scopes := f.Client.Scopes
	if len(scopes) == 0 {
		scopes = f.provider.scopes
	}
	scopes = union(scopes, f.AddScopes)
	// Alone, offline_access would take the place of the provider's default scopes.
	if len(scopes) > 0 && !slices.Contains(scopes, offlineAccess) && slices.Contains(f.provider.Scopes, offlineAccess) {
		g, err := f.attempt(ctx, union(scopes, []string{offlineAccess}))
		if !mayBeAboutScopes(err) {
			return g, err
		}
	}
	if slices.Contains(scopes, offlineAccess) { // OpenID Connect grants it only after a prompt
		return f.attempt(ctx, scopes, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	return f.attempt(ctx, scopes)
}

func mayBeAboutScopes(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.Code == "invalid_scope" || refused.Code == "invalid_client_metadata")
}

// attempt registers a client if need be, sends the user to the sign-in page, and redeems the code.
func (f *flow) attempt(ctx context.Context, scopes []string, pageParams ...oauth2.AuthCodeOption) (*grant, error) {
	callback, err := listen(f.Client.RedirectURI, f.Port)
	if err != nil {
		return nil, err
	}
	defer callback.listener.Close()
	client, err := f.identify(ctx, callback.uri, scopes)
	if err != nil {
		return nil, err
	}
	config := oauth2.Config{
		ClientID: client.ID, ClientSecret: client.Secret, RedirectURL: callback.uri, Scopes: scopes,
		Endpoint: oauth2.Endpoint{AuthURL: f.provider.AuthURL, TokenURL: f.provider.TokenURL},
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	var resource []oauth2.AuthCodeOption
	if f.provider.resource != "" {
		resource = append(resource, oauth2.SetAuthURLParam("resource", f.provider.resource))
	}

	f.Visit(config.AuthCodeURL(state, append(slices.Concat(resource, pageParams), oauth2.S256ChallengeOption(verifier))...))
	answer, err := callback.await(ctx, state, cmp.Or(f.Timeout, DefaultTimeout))
	if err != nil {
		return nil, err
	}
	if err := f.provider.checkIssuer(answer.Get("iss")); err != nil {
		return nil, err
	}
	return f.redeem(ctx, config, client.authStyles(f.provider.AuthMethods), answer, append(resource, oauth2.VerifierOption(verifier)))
}

// redeem exchanges the code in the browser's answer, and notes which way of presenting the client was accepted.
func (f *flow) redeem(ctx context.Context, config oauth2.Config, styles []oauth2.AuthStyle, answer url.Values, params []oauth2.AuthCodeOption) (*grant, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, f.web)
	var failure error
	for _, style := range styles {
		config.Endpoint.AuthStyle = style
		token, err := config.Exchange(ctx, answer.Get("code"), params...)
		if err == nil {
			return grant{
				Resource: cmp.Or(f.provider.resource, f.challenge.resource.String()), OmitResource: f.provider.resource == "",
				TokenURL: f.provider.TokenURL, ClientID: config.ClientID, ClientSecret: config.ClientSecret, AuthStyle: style,
				AddedScopes: f.AddScopes,
			}.with(token), nil
		}
		failure = cmp.Or(failure, err)
		refused, ok := errors.AsType[*oauth2.RetrieveError](err)
		if !ok || refused.ErrorCode == "invalid_grant" {
			failure = err // the client was not the trouble
			break
		}
	}
	return nil, fmt.Errorf("the code was not exchanged for a token: %s", tokenFailure(failure))
}

// union returns the items of both lists, in order and each once.
func union(a, b []string) []string {
	var all []string
	for _, item := range slices.Concat(a, b) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
