package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	tokenTimeout = 30 * time.Second // of one exchange with an authorization server
	retryPause   = 2 * time.Second  // after a refresh that failed
)

// A refresher hands out one server's grant, and renews it once however many ask.
type refresher struct {
	server  Options
	file    grantFile
	unsaved atomic.Pointer[grant] // renewed, but the file could not be written

	mu       sync.Mutex // held during a renewal
	failure  error      // of the last refresh
	failedAt time.Time
}

func newRefresher(opts Options) *refresher {
	return &refresher{server: opts, file: fileOf(opts)}
}

// load reads the file each time, so that a login or another process's refresh counts at once.
func (r *refresher) load() (*grant, error) {
	stored, err := r.file.read()
	unsaved := r.unsaved.Load()
	if err == nil && unsaved != nil && unsaved.Obtained.After(stored.Obtained) {
		return unsaved, nil
	}
	return stored, err
}

// current returns the best grant to try, or nil. What is wrong matters only if the server says 401.
func (r *refresher) current(ctx context.Context) *grant {
	g, err := r.load()
	if err == nil && g.due() {
		if fresh, err := r.replace(ctx, g); err == nil {
			return fresh
		}
	}
	return g
}

// replace returns a successor to stale, which may be nil. The work goes on when ctx ends: the
// authorization server may have spent the refresh token, and its answer holds the only next one.
func (r *refresher) replace(ctx context.Context, stale *grant) (*grant, error) {
	var fresh *grant
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if recover() != nil { // its value is not shown, since it may quote a token
				err = errors.New("renewing the token failed on an internal error")
			}
			done <- err
		}()
		// A fresh context also keeps the call's HTTP trace from seeing this request.
		fresh, err = r.renew(context.Background(), stale)
	}()
	select {
	case err := <-done:
		return fresh, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *refresher) renew(ctx context.Context, stale *grant) (*grant, error) {
	if stale == nil {
		return r.load()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	unlock, err := r.file.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()

	g, err := r.load()
	switch {
	case err != nil:
		return nil, err
	case !g.Obtained.Equal(stale.Obtained):
		return g, nil // someone else won the race
	case g.RefreshToken == "":
		return nil, errSignedOut
	case time.Since(r.failedAt) < retryPause:
		return nil, r.failure
	}
	return r.refresh(ctx, *g)
}

// refresh spends the grant's refresh token, and stores the outcome.
func (r *refresher) refresh(ctx context.Context, g grant) (*grant, error) {
	token, err := requestToken(ctx, r.server, g)
	if err == nil {
		fresh := g.with(token)
		r.save(fresh)
		return fresh, nil
	}
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode == "invalid_grant" {
		g.RefreshToken = "" // so that no process offers it again
		r.save(&g)
		return nil, fmt.Errorf("%w (the sign-in has expired or was revoked)", errSignedOut)
	}
	r.failedAt = time.Now()
	r.failure = fmt.Errorf("the token could not be renewed: %s; try again, and if it lasts ask the user to run `contextweaver login %s`",
		tokenFailure(err), r.server.Server)
	return nil, r.failure
}

// save writes a grant to the file, or holds it in memory if that fails.
func (r *refresher) save(g *grant) {
	if r.file.write(g) == nil {
		g = nil
	}
	r.unsaved.Store(g)
}

// requestToken uses clientcredentials because the refresh of package oauth2 cannot name the
// resource, which MCP requires.
func requestToken(ctx context.Context, server Options, g grant) (*oauth2.Token, error) {
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	if g.OmitResource {
		request.EndpointParams.Del("resource")
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, providerClient(server, http.DefaultTransport)))
}

// tokenFailure says why a token endpoint gave no token, without quoting what it answered.
func tokenFailure(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "the authorization server cannot be reached: " + failed.Err.Error()
	}
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return "the authorization server's answer holds no token"
	}
	text := fmt.Sprintf("the authorization server answered HTTP %d", refused.Response.StatusCode)
	switch refused.ErrorCode {
	case "invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target",
		"unauthorized_client", "unsupported_grant_type":
		text += " (" + refused.ErrorCode + ")"
	}
	return text
}
