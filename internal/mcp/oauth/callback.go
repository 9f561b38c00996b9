package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const defaultRedirectURI = "http://127.0.0.1/callback"

// A callback is where the browser comes back.
type callback struct {
	listener net.Listener
	uri      string // as the provider is told it
	path     string
}

// listen opens the callback of a redirect URI, on loopback alone. A port other than 0 replaces
// that of a URI on this machine. Any other URI is taken to be forwarded to that port.
func listen(redirectURI string, port int) (*callback, error) {
	uri := cmp.Or(redirectURI, defaultRedirectURI)
	u, err := url.Parse(uri)
	if err != nil || u.Host == "" || u.Fragment != "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("oauth.redirect_uri must be an address such as http://localhost:8976/callback")
	}
	local := u.Scheme == "http" && isLoopback(u)
	if !local && port == 0 {
		return nil, errors.New("oauth.redirect_uri is no http address on this machine; change it, or pass the --port that it is forwarded to")
	}
	host, service := "127.0.0.1", strconv.Itoa(port)
	if local && !strings.EqualFold(u.Hostname(), "localhost") {
		host = u.Hostname()
	}
	if port == 0 {
		service = cmp.Or(u.Port(), "0")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, service))
	if err != nil {
		return nil, fmt.Errorf("%w; free that port, or choose another with --port", err)
	}
	_, opened, _ := net.SplitHostPort(listener.Addr().String())
	if local && opened != u.Port() {
		u.Host = net.JoinHostPort(u.Hostname(), opened)
		uri = u.String()
	}
	return &callback{listener: listener, uri: uri, path: cmp.Or(u.Path, "/")}, nil
}

// await returns the query with which the browser comes back. Requests with another state,
// such as that of an old tab, do not end the wait.
func (c *callback) await(ctx context.Context, state string, timeout time.Duration) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: c.handler(state, answers), ReadHeaderTimeout: tokenTimeout}
	go func() { _ = server.Serve(c.listener) }()
	defer func() {
		// Time for the page to go out, but not for a browser's spare connections to end.
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()

	select {
	case answer := <-answers:
		refused := &refusal{Code: cmp.Or(answer.Get("error"), "no code"), Description: answer.Get("error_description")}
		switch {
		case answer.Get("code") != "":
			return answer, nil
		case refused.Code == "invalid_scope":
			return nil, fmt.Errorf("the sign-in was refused: %w; %s", refused, chooseScopes)
		}
		return nil, fmt.Errorf("the sign-in was refused: %w", refused)
	case <-time.After(timeout):
		return nil, fmt.Errorf("no browser came back to %s within %s; run the command again, and if the browser is on another machine, forward the --port to this one",
			c.listener.Addr(), timeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *callback) handler(state string, answers chan<- url.Values) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.URL.Path != c.path || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) != 1 {
			http.Error(w, "This is not the sign-in that contextweaver is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this tab. The terminal shows how the sign-in went.")
		select {
		case answers <- answer:
		default:
		}
	})
}
