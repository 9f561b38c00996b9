// Package oauth signs in to remote MCP servers and keeps their tokens fresh.
//
// [Login] obtains a token and stores it in the state directory. [Client] returns the HTTP client
// that presents it. Any number of processes may share that directory.
package oauth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"contextweaver/internal/mcp/outbound"
)

const (
	idleConnections = 64 // 32 calls in flight, each of which may also answer or cancel
	maxRedirects    = 10
	maxErrorBytes   = 1 << 20 // of the body of an error page
)

// Options names a remote server, and where its tokens are kept.
type Options struct {
	StateDir string
	Server   string // its id in the config
	URL      string
	// Headers are those of its config, which the caller adds to each request.
	// With an Authorization among them, no stored token is used.
	Headers map[string]string
}

// HasAuthorization reports whether the config brings its own credentials.
func (o Options) HasAuthorization() bool {
	for name := range o.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

// Client returns the HTTP client for one server. A request that the server refuses for want of a
// token or a scope fails with an error that wraps [outbound.ErrNotSent] and names the command that signs in.
func Client(opts Options) *http.Client {
	client := plainClient(opts.Headers)
	client.Transport = scopeCheck{next: client.Transport, server: opts}
	// A URL that cannot be parsed fails each request by itself.
	if server, err := url.Parse(opts.URL); err == nil && !opts.HasAuthorization() {
		client.Transport = &bearer{next: client.Transport, origin: outbound.Origin(server), refresher: newRefresher(opts)}
	}
	return client
}

// plainClient returns a client that takes the configured headers to no other origin.
func plainClient(headers map[string]string) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport = standard.Clone()
	}
	transport.MaxIdleConnsPerHost = idleConnections
	return &http.Client{Transport: transport, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if len(via) >= maxRedirects {
			return fmt.Errorf("stopped after %d redirects", maxRedirects)
		}
		if !stayedAt(outbound.Origin(via[0].URL), req) {
			for name := range headers {
				req.Header.Del(name)
			}
		}
		return nil
	}}
}

// stayedAt reports whether a request, and each that was redirected to it, is for that origin.
func stayedAt(home string, req *http.Request) bool {
	return outbound.Origin(req.URL) == home && (req.Response == nil || stayedAt(home, req.Response.Request))
}

// bearer adds the stored token to the requests for one origin.
type bearer struct {
	next      http.RoundTripper
	origin    string
	refresher *refresher
}

func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if !stayedAt(b.origin, req) {
		return b.next.RoundTrip(req)
	}
	used := b.refresher.current(req.Context())
	resp, err := b.send(req, req.Body, used)
	if !errors.Is(err, errSignedOut) {
		return resp, err
	}
	// A request that got 401 was not run, so it is safe to send once more.
	fresh, err := b.refresher.replace(req.Context(), used)
	if err != nil {
		return nil, b.refusal(req, err)
	}
	body, err := rewind(req)
	if err != nil {
		return nil, b.refusal(req, err)
	}
	if resp, err = b.send(req, body, fresh); errors.Is(err, errSignedOut) {
		return nil, b.refusal(req, err)
	}
	return resp, err
}

// send makes one attempt, with the token of g unless that is nil. A 401 is errSignedOut.
func (b *bearer) send(req *http.Request, body io.ReadCloser, g *grant) (*http.Response, error) {
	attempt := req.Clone(req.Context())
	attempt.Body = body
	if g != nil {
		attempt.Header.Set("Authorization", "Bearer "+g.AccessToken)
	}
	resp, err := b.next.RoundTrip(attempt)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode == http.StatusUnauthorized:
		_ = resp.Body.Close()
		return nil, errSignedOut
	case resp.StatusCode >= http.StatusBadRequest && g != nil:
		hideToken(resp, g.AccessToken)
	}
	return resp, nil
}

// hideToken takes the token out of an error page, which may echo the request and is quoted in errors.
func hideToken(resp *http.Response, token string) {
	page, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status alone says enough
	_ = resp.Body.Close()
	page = bytes.ReplaceAll(page, []byte(token), []byte("***"))
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(page)), int64(len(page))
}

func rewind(req *http.Request) (io.ReadCloser, error) {
	switch {
	case req.Body == nil || req.Body == http.NoBody:
		return req.Body, nil
	case req.GetBody == nil:
		return nil, errors.New("the token was renewed; try again")
	}
	return req.GetBody()
}

// refusal is the error of a request that got 401.
func (b *bearer) refusal(req *http.Request, cause error) error {
	if errors.Is(cause, errSignedOut) {
		cause = fmt.Errorf("%w; ask the user to run `contextweaver login %s`", cause, b.refresher.server.Server)
	}
	return turnedAway(req, cause)
}

// turnedAway marks the error of a request that the server refused to run.
func turnedAway(req *http.Request, cause error) error {
	for hop := req; hop.Response != nil; hop = hop.Response.Request {
		if hop.Response.Request.Method != req.Method {
			return cause // a POST that was answered with "see other" may have run
		}
	}
	return fmt.Errorf("%w: %w", outbound.ErrNotSent, cause)
}
