package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"contextweaver/internal/base/safetext"
)

const (
	callbackPath = "/callback"
	maxQuoted    = 300 // of an authorization server's words in an error
)

// awaitCallback returns the query with which the browser comes back. Requests with another state,
// such as that of an old tab, do not end the wait.
func awaitCallback(ctx context.Context, listener net.Listener, state string, timeout time.Duration) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callbackHandler(state, answers), ReadHeaderTimeout: tokenTimeout}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		// Time for the page to go out, but not for a browser's spare connections to end.
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()

	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			reason := cmp.Or(answer.Get("error"), "no code") + " " + answer.Get("error_description")
			return nil, fmt.Errorf("the sign-in was refused: %s", safetext.Clip(reason, maxQuoted))
		}
		return answer, nil
	case <-time.After(timeout):
		return nil, fmt.Errorf("no browser came back to %s within %s; run the command again, and if the browser is on another machine, forward the --port to this one",
			listener.Addr(), timeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func callbackHandler(state string, answers chan<- url.Values) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.URL.Path != callbackPath || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) != 1 {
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
