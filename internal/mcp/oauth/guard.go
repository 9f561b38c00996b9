package oauth

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
)

// meshVPN is the range of carrier-grade NAT, which mesh VPNs use.
var meshVPN = netip.MustParsePrefix("100.64.0.0/10")

// guardedClient returns the client of a sign-in. The server chooses the
// addresses that it visits, so each is checked, and again when it has been resolved.
func guardedClient(server Options, c *challenge) *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		peer, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return c.checkAddr(peer.Addr())
	}}
	direct := &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, DisableKeepAlives: true}
	return providerClient(server, guard{challenge: c, direct: direct})
}

type guard struct {
	challenge *challenge
	direct    http.RoundTripper
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := g.challenge.checkURL(req.URL.String()); err != nil {
		return nil, err
	}
	if proxy, _ := http.ProxyFromEnvironment(req); proxy != nil {
		return http.DefaultTransport.RoundTrip(req) // the proxy resolves the name
	}
	return g.direct.RoundTrip(req)
}

// checkURL allows plain HTTP on loopback, and to a host that the user's own config reaches that way.
func (c *challenge) checkURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("it is no http or https address")
	}
	asConfigured := c.resource.Scheme == "http" && strings.EqualFold(u.Hostname(), c.resource.Hostname())
	if u.Scheme == "http" && !isLoopback(u) && !asConfigured {
		return errors.New("a sign-in needs https")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return c.checkAddr(addr)
	}
	return nil
}

// checkAddr keeps a public server from pointing the sign-in into a private network, and any server from
// pointing it at a link-local address, where clouds keep a machine's credentials.
func (c *challenge) checkAddr(addr netip.Addr) error {
	addr = addr.Unmap()
	switch {
	case !addr.IsGlobalUnicast() && !addr.IsLoopback():
		return fmt.Errorf("%s is a reserved address", addr)
	case isPrivate(addr) && !c.intranet:
		return fmt.Errorf("%s is in a private network, and the server is not", addr)
	}
	return nil
}

func isPrivate(addr netip.Addr) bool { return addr.IsPrivate() || meshVPN.Contains(addr) }

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
