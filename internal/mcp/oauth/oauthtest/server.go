// Package oauthtest is a strict authorization server and the resource that it guards, on loopback.
package oauthtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// Secret starts every token and is in every error's body, so that a test can look for leaks.
const Secret = "s3cret"

// Options varies the server.
type Options struct {
	// Resource answers the requests that have a good token; nil answers 200.
	Resource http.Handler
	// Hidden lists prefixes of paths that answer 404.
	Hidden []string
	// OneOrigin serves authorization and resource together, as servers of 2025-03-26 do.
	OneOrigin bool
	// ClientSecret is what clients must present.
	ClientSecret string
	// Edit may change the answer of JSON that a path is about to give. It is called for metadata and registration.
	Edit func(path string, answer map[string]any)
	// Scopes, if any, are the only ones that the provider grants.
	Scopes []string
	// OnToken is called before a request for a token is looked at. If it returns true it has answered.
	OnToken func(http.ResponseWriter, *http.Request) bool
}

// A Server accepts each code and refresh token once. Reuse of a refresh token ends the sign-in.
type Server struct {
	URL string // of the resource

	opts         Options
	home, issuer string

	mu              sync.Mutex
	codes           map[string]url.Values
	registered      []string // the scopes of the client that registered
	resource        string   // as the metadata gave it; empty until that is read
	access, refresh string
	refreshes       int
}

// Start runs a server until the test ends.
func Start(tb testing.TB, opts Options) *Server {
	s := &Server{opts: opts, codes: map[string]url.Values{}}
	listen := func() string {
		server := httptest.NewServer(http.HandlerFunc(s.route))
		tb.Cleanup(server.Close)
		return server.URL
	}
	s.home = listen()
	s.issuer = s.home
	if !opts.OneOrigin {
		s.issuer = listen()
	}
	s.URL = s.home + "/mcp"
	return s
}

// Refreshes counts the refresh tokens presented, good or not.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

// Expire ends the access token, and with signOut the refresh token too.
func (s *Server) Expire(signOut bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = ""
	if signOut {
		s.refresh = ""
	}
}

type object = map[string]any

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	for _, prefix := range s.opts.Hidden {
		if strings.HasPrefix(r.URL.Path, prefix) {
			http.NotFound(w, r)
			return
		}
	}
	edited := func(answer object) object {
		if s.opts.Edit != nil {
			s.opts.Edit(r.URL.Path, answer)
		}
		return answer
	}
	switch "http://" + r.Host + r.URL.Path {
	case s.home + "/metadata", s.home + "/.well-known/oauth-protected-resource/mcp":
		metadata := edited(object{"resource": s.URL, "authorization_servers": []string{s.issuer}, "scopes_supported": []string{"read"}})
		s.mu.Lock()
		s.resource, _ = metadata["resource"].(string)
		s.mu.Unlock()
		reply(w, http.StatusOK, metadata)
	case s.issuer + "/.well-known/oauth-authorization-server", s.issuer + "/.well-known/openid-configuration",
		s.issuer + "/tenant/.well-known/openid-configuration":
		reply(w, http.StatusOK, edited(object{
			"issuer": s.issuer, "authorization_endpoint": s.issuer + "/authorize", "token_endpoint": s.issuer + "/token",
			"registration_endpoint": s.issuer + "/register", "code_challenge_methods_supported": []string{"S256"},
		}))
	case s.issuer + "/register":
		var client struct{ Scope string }
		_ = json.NewDecoder(r.Body).Decode(&client) // then it has no scopes
		s.mu.Lock()
		s.registered = strings.Fields(client.Scope)
		s.mu.Unlock()
		reply(w, http.StatusCreated, edited(object{"client_id": "registered", "token_endpoint_auth_method": "none"}))
	case s.issuer + "/authorize":
		s.authorize(w, r)
	case s.issuer + "/token":
		if s.opts.OnToken == nil || !s.opts.OnToken(w, r) {
			s.token(w, r)
		}
	case s.URL, s.URL + "/":
		s.guard(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	good := s.access != "" && r.Header.Get("Authorization") == "Bearer "+s.access
	s.mu.Unlock()
	if !good {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.home+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	} else if s.opts.Resource != nil {
		s.opts.Resource.ServeHTTP(w, r)
	}
}

// authorize consents at once.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked, code := r.URL.Query(), rand.Text()
	s.codes[code] = asked
	back := url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {s.issuer}}
	for scope := range strings.FieldsSeq(asked.Get("scope")) {
		unknown := s.opts.Scopes != nil && !slices.Contains(s.opts.Scopes, scope)
		unregistered := asked.Get("client_id") == "registered" && !slices.Contains(s.registered, scope)
		if unknown || unregistered {
			back.Del("code")
			back.Set("error", "invalid_scope")
		}
	}
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fault := s.redeem(r); fault != "" {
		reply(w, http.StatusBadRequest, object{"error": fault, "error_description": Secret})
		return
	}
	s.access, s.refresh = Secret+rand.Text(), Secret+rand.Text()
	reply(w, http.StatusOK, object{"access_token": s.access, "refresh_token": s.refresh, "token_type": "Bearer", "expires_in": 3600})
}

// redeem returns the error code of a request for a token, or "" if it is good.
func (s *Server) redeem(r *http.Request) string {
	_, secret, basic := r.BasicAuth()
	if !basic {
		secret = r.FormValue("client_secret")
	}
	switch {
	case secret != s.opts.ClientSecret:
		return "invalid_client"
	case r.FormValue("resource") != s.resource:
		return "invalid_target"
	case r.FormValue("grant_type") == "refresh_token":
		s.refreshes++
		if s.refresh == "" || r.FormValue("refresh_token") != s.refresh {
			s.access, s.refresh = "", ""
			return "invalid_grant"
		}
		return ""
	}
	asked := s.codes[r.FormValue("code")]
	delete(s.codes, r.FormValue("code"))
	if asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) ||
		asked.Get("redirect_uri") != r.FormValue("redirect_uri") || asked.Get("resource") != s.resource {
		return "invalid_grant"
	}
	return ""
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// Browse plays a browser that loads a page and follows its redirects. It returns the last status, or 0.
func Browse(page string) int {
	resp, err := http.Get(page)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}
