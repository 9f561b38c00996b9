package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// A challenge is what a server says to a request without a token.
type challenge struct {
	resource *url.URL          // the server's URL without user, query and fragment, which may hold secrets
	query    string            // of that URL
	refused  bool              // it answered 401
	params   map[string]string // of that answer's WWW-Authenticate
	intranet bool              // the server is on this machine or in a private network
}

// fetchChallenge tries POST, then the GET of the older SSE transport. A server that refuses neither
// may still want a token for its tools, so discovery goes on from the well-known addresses.
func fetchChallenge(ctx context.Context, server Options) (*challenge, error) {
	u, err := url.Parse(server.URL)
	if err != nil {
		return nil, errors.New("the server's url is not valid")
	}
	c := &challenge{resource: &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}, query: u.RawQuery}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		peer, _ := netip.ParseAddrPort(info.Conn.RemoteAddr().String())
		c.intranet = isPrivate(peer.Addr()) || isLoopback(u)
	}})
	client := plainClient(server.Headers)
	defer client.CloseIdleConnections()

	err = c.ask(ctx, client, server, http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err != nil {
		return nil, fmt.Errorf("the server cannot be reached: %w; check its url", err)
	}
	if !c.refused {
		_ = c.ask(ctx, client, server, http.MethodGet, "") // a server need not answer GET
	}
	return c, nil
}

func (c *challenge) ask(ctx context.Context, client *http.Client, server Options, method, body string) error {
	req, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range server.Headers {
		req.Header.Set(name, value)
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	if resp.StatusCode == http.StatusUnauthorized {
		c.refused, c.params = true, authParams(resp.Header)
	}
	return resp.Body.Close()
}

// authParam matches name=value and name="value". It is laxer than RFC 9110,
// since servers leave out commas, and the quotes around an address.
var authParam = regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]+))`)

// authParams returns the first value of each parameter of WWW-Authenticate, by its name in lower case.
func authParams(header http.Header) map[string]string {
	params := map[string]string{}
	for _, match := range authParam.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ", "), -1) {
		name := strings.ToLower(match[1])
		params[name] = cmp.Or(params[name], match[2], match[3])
	}
	return params
}
