package oauth

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/outbound"
)

const (
	maxDocumentBytes = 1 << 20 // of metadata, or the answer to a registration
	maxQuoted        = 300     // of another's words in an error
)

// A refusal is an error that an authorization server gave, over HTTP or through the browser.
type refusal struct {
	status      int    // 0 through the browser
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string {
	reason := r.Code + " " + r.Description
	if r.status != 0 {
		reason = fmt.Sprintf("HTTP %d %s", r.status, reason)
	}
	return safetext.Clip(strings.TrimSpace(reason), maxQuoted)
}

// isAbsent reports whether err only means that a document is not at that address.
func isAbsent(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status < http.StatusInternalServerError && refused.status != http.StatusTooManyRequests
}

// shown quotes an address for an error, without its query, which may hold a secret.
func shown(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return strconv.Quote(safetext.Clip(address, maxQuoted))
}

// fetchJSON decodes what an address answers to a GET, or to a POST if there is a request.
// Of that answer its errors quote only OAuth's error fields, since the rest may hold a secret.
func fetchJSON(ctx context.Context, web *http.Client, address string, request, answer any) error {
	req, err := jsonRequest(ctx, address, request)
	if err != nil {
		return fmt.Errorf("%s is not a valid address", shown(address))
	}
	resp, err := web.Do(req)
	if err != nil {
		return fmt.Errorf("%s cannot be reached: %w", shown(address), errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes+1))
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		refused := &refusal{status: resp.StatusCode}
		_ = json.Unmarshal(body, refused) // the status alone will do
		return fmt.Errorf("%s answered %w", shown(address), refused)
	case err != nil:
		return fmt.Errorf("reading %s: %w", shown(address), err)
	case len(body) > maxDocumentBytes:
		return fmt.Errorf("%s answered with more than 1 MB", shown(address))
	case json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), answer) != nil:
		return fmt.Errorf("%s did not answer with the JSON that OAuth prescribes", shown(address))
	}
	return nil
}

func jsonRequest(ctx context.Context, address string, content any) (*http.Request, error) {
	if content == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	}
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	return req, nil
}

// providerClient returns a client for metadata, registration and tokens. What it posts follows
// no redirect to another origin, and what it gets follows one only over HTTPS.
func providerClient(server Options, next http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: providerTransport{server: server, next: next},
		Timeout:   tokenTimeout,
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			mayLeave := via[0].Method == http.MethodGet && req.URL.Scheme == "https" && !isLoopback(req.URL)
			if len(via) < maxRedirects && (mayLeave || stayedAt(outbound.Origin(via[0].URL), req)) {
				return nil
			}
			return http.ErrUseLastResponse
		},
	}
}

// providerTransport asks for JSON, and gives the server's own origin the
// configured headers, without which a proxy in front of it may let nothing pass.
type providerTransport struct {
	server Options
	next   http.RoundTripper
}

func (t providerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Accept", "application/json")
	if home, err := url.Parse(t.server.URL); err == nil && stayedAt(outbound.Origin(home), req) {
		for name, value := range t.server.Headers {
			if req.Header.Get(name) == "" {
				req.Header.Set(name, value)
			}
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		labelJSON(resp)
	}
	return resp, err
}

// labelJSON corrects the type of a JSON answer, which package oauth2 reads as a form if it is called text/plain.
func labelJSON(resp *http.Response) {
	body := bufio.NewReader(resp.Body)
	if start, _ := body.Peek(1); string(start) == "{" {
		resp.Header.Set("Content-Type", "application/json")
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{body, resp.Body}
}
