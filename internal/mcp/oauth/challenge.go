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
	"strings"
)

// A challenge is what a server says to a request without a token.
type challenge struct {
	resource *url.URL    // the server's URL without user, query and fragment, which may hold secrets
	refused  bool        // it answered 401
	header   http.Header // of that answer
	intranet bool        // the server has a private address
}

// fetchChallenge tries POST, then the GET of the older SSE transport. A server that refuses neither
// may still want a token for its tools, so discovery goes on from the well-known addresses.
func fetchChallenge(ctx context.Context, server Options) (*challenge, error) {
	u, err := url.Parse(server.URL)
	if err != nil {
		return nil, errors.New("the server's url is not valid")
	}
	c := &challenge{resource: &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		peer, _ := netip.ParseAddrPort(info.Conn.RemoteAddr().String())
		c.intranet = isPrivate(peer.Addr())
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
		c.refused, c.header = true, resp.Header
	}
	return resp.Body.Close()
}

// discoveryClient keeps the SDK's guard, which stops a public server from pointing discovery into
// a private network, unless the user's server is in one. A transport with its own dialer lifts it.
func (c *challenge) discoveryClient() *http.Client {
	client := &http.Client{Timeout: tokenTimeout}
	if c.intranet {
		client.Transport = http.DefaultTransport
	}
	return client
}

func isPrivate(addr netip.Addr) bool {
	return addr.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(addr) // the range of mesh VPNs
}
