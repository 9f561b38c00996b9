package outbound

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/version"
	"contextweaver/internal/mcp/protocol"
)

const (
	maxRedirects = 5
	// maxRefusalBytes is how much of a body is read when the status is not 2xx.
	maxRefusalBytes = 1 << 20
	maxQuoteBytes   = 200
)

var errUnreachable = errors.New("it cannot be reached")

// A site makes HTTP requests to one origin, and keeps its credentials out of errors.
type site struct {
	url     *url.URL
	client  http.Client
	header  http.Header
	secrets *secret.Secrets
}

func newSite(opts Options) (*site, error) {
	address, err := url.Parse(opts.URL)
	isWebURL := err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
	if !isWebURL {
		return nil, errors.New("its url is not valid; give one that begins with https:// or http://")
	}
	s := &site{url: address, client: *cmp.Or(opts.HTTPClient, http.DefaultClient), header: http.Header{}}
	s.client.Timeout = 0 // it would cut streams short
	s.client.CheckRedirect = s.checkRedirect
	s.header.Set("User-Agent", version.Name+"/"+version.Number)
	credentials := secret.Set{}
	credentials.SuspectURL(address)
	for name, value := range opts.Headers {
		credentials.Suspect(value, secret.WithoutScheme(value))
		name = http.CanonicalHeaderKey(name)
		if strings.HasSuffix(name, "Idempotency-Key") {
			name = strings.ToLower(name) // under its usual spelling, net/http would resend a POST that may have run
		}
		s.header[name] = []string{value}
	}
	s.secrets = secret.New(credentials.Values())
	return s, nil
}

// checkRedirect follows only what stays in the origin and keeps the method.
func (s *site) checkRedirect(next *http.Request, via []*http.Request) error {
	if !s.owns(next.URL) || next.Method != via[0].Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (s *site) owns(address *url.URL) bool { return Origin(address) == Origin(s.url) }

// Origin returns the scheme, host and port of an address, spelt one way.
func Origin(address *url.URL) string {
	usualPort := ":80"
	if address.Scheme == "https" {
		usualPort = ":443"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// do makes a request to target, or to the site's own URL if that is nil. A status other than 2xx is a *refusal.
func (s *site) do(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	var dialled, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialled.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, method, cmp.Or(target, s.url).String(), bytes.NewReader(body))
	if err != nil {
		return nil, s.plain(err)
	}
	request.Header = s.header.Clone()
	maps.Copy(request.Header, header)
	request.Host = cmp.Or(s.header.Get("Host"), request.Host)

	response, err := s.client.Do(request)
	switch {
	case errors.Is(err, ErrNotSent):
		return nil, errors.Unwrap(err) // the client's own words, less the URL that Do adds
	case err != nil && ctx.Err() == nil && dialled.Load() && !connected.Load():
		return nil, fmt.Errorf("%w: %w", errUnreachable, s.plain(err))
	case err != nil:
		return nil, s.plain(err)
	case response.StatusCode/100 != 2:
		return nil, s.readRefusal(response)
	}
	return response, nil
}

func (s *site) readRefusal(response *http.Response) *refusal {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // the status alone says enough
	refused := &refusal{status: response.StatusCode, detail: s.quote(string(body))}
	if to, err := response.Location(); err == nil {
		refused.detail = fmt.Sprintf("a redirect to an address at %s is not followed; set that address as the url", s.quote(Origin(to)))
	}
	if m, err := protocol.Parse(body); err == nil && m.Error != nil && bytes.Contains(body, []byte(`"jsonrpc"`)) {
		refused.fault = m.Error
		refused.fault.Message = s.secrets.Hide(m.Error.Message)
		if data := string(m.Error.Data); s.secrets.Hide(data) != data {
			refused.fault.Data = nil // blanking out part of it might not leave JSON
		}
		refused.detail = s.quote(m.Error.Message)
	}
	return refused
}

// plain returns an error of net/http without the URL.
func (s *site) plain(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return errors.New(s.quote(err.Error()))
}

// quote returns the beginning of a server's text, on one line. Error pages often echo the request.
func (s *site) quote(text string) string {
	return safetext.Line(s.secrets.Hide(text), maxQuoteBytes)
}
