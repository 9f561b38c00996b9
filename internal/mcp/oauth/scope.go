package oauth

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"contextweaver/internal/base/safetext"
)

const chooseScopes = "list scopes that the provider allows under the server's oauth.scopes"

// plainScopes matches a list of scopes that no shell gives a meaning to.
var plainScopes = regexp.MustCompile(`^\w[\w:./-]*(,\w[\w:./-]*)*$`)

// scopeCheck turns a 403 for want of a scope into an error that names it, as only a header does (RFC 6750).
type scopeCheck struct {
	next   http.RoundTripper
	server Options
}

func (s scopeCheck) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := s.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusForbidden {
		return resp, err
	}
	params := authParams(resp.Header)
	scopes := strings.Fields(params["scope"])
	if params["error"] != "insufficient_scope" || len(scopes) == 0 {
		return resp, nil
	}
	_ = resp.Body.Close()
	return nil, turnedAway(req, s.explain(scopes))
}

func (s scopeCheck) explain(scopes []string) error {
	named := safetext.Clip(strings.Join(scopes, " "), maxQuoted)
	list := strings.Join(scopes, ",")
	next := fmt.Sprintf("add it to the server's oauth.scopes and run `contextweaver login %s`", s.server.Server)
	switch {
	case s.server.HasAuthorization():
		next = "put a token that has it in the server's Authorization header"
	case len(list) <= maxQuoted && plainScopes.MatchString(list):
		next = fmt.Sprintf("run `contextweaver login %s --scope %s`", s.server.Server, list)
	}
	return fmt.Errorf("it needs the scope %q, which the token lacks; ask the user to %s", named, next)
}
