package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/session"
)

// admit wraps a handler so that only callers with a permission reach it.
func (d *dashboard) admit(permission string, next func(http.ResponseWriter, request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch token, err := d.tokenOf(r); {
		case errors.Is(err, session.ErrEnded):
			d.askForToken(w, r, http.StatusUnauthorized, err.Error())
		case err != nil:
			d.fail(w, request{Request: r}, err)
		default:
			if who := d.authorize(w, r, token, permission); who != nil {
				next(w, request{r, who})
			}
		}
	}
}

// tokenOf returns a request's bearer token, or else that of its session, or else "".
func (d *dashboard) tokenOf(r *http.Request) (string, error) {
	if token, given := authn.BearerToken(r); given {
		return token, nil
	}
	if secret := sessionOf(r); secret != "" {
		return d.Sessions.Token(r.Context(), secret)
	}
	return "", nil
}

// authorize returns whom a token names, or else writes the refusal and returns nil.
func (d *dashboard) authorize(w http.ResponseWriter, r *http.Request, token, permission string) *identity.Principal {
	if token == "" {
		d.askForToken(w, r, http.StatusUnauthorized, "")
		return nil
	}
	switch who, err := d.Identify(r.Context(), token); {
	case errors.Is(err, authn.ErrUnavailable):
		d.askForToken(w, r, http.StatusServiceUnavailable, err.Error())
	case err != nil:
		d.askForToken(w, r, http.StatusUnauthorized, err.Error())
	case !who.Has(permission):
		d.askForToken(w, r, http.StatusForbidden, "this needs the permission "+permission)
	default:
		return who
	}
	return nil
}

func (d *dashboard) askForToken(w http.ResponseWriter, r *http.Request, status int, cause string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	d.render(w, status, "sign-in", frame{Section: "Sign in", Here: destination(r), Data: cause})
}

// destination returns the page to show once the visitor has signed in. A change is never repeated for them.
func destination(r *http.Request) string {
	if r.Method == http.MethodPost {
		return ownPage(r.PostFormValue("back"), Path)
	}
	return ownPage(r.URL.RequestURI(), Path)
}

// exchangeToken exchanges the token in a local link for a session, so that it does not stay in the address bar.
func (d *dashboard) exchangeToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if token := r.URL.Query().Get("token"); d.Local && token != "" {
			d.signIn(w, r, token)
		} else {
			next(w, r)
		}
	}
}

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request, token string) {
	token = strings.TrimSpace(token)
	if d.authorize(w, r, token, identity.AdminRead) == nil {
		return
	}
	secret, err := d.Sessions.Begin(r.Context(), token)
	if err == nil {
		err = d.endSession(r) // the one that the new cookie replaces
	}
	if err != nil {
		d.fail(w, request{Request: r}, err)
		return
	}
	cookie := newCookie(r)
	cookie.Value = secret
	http.SetCookie(w, cookie)
	http.Redirect(w, r, destination(r), http.StatusSeeOther)
}

func (d *dashboard) signOut(w http.ResponseWriter, r *http.Request) {
	if err := d.endSession(r); err != nil { // The cookie stays, so that the visitor can try again.
		d.fail(w, request{Request: r}, err)
		return
	}
	cookie := newCookie(r)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

func (d *dashboard) endSession(r *http.Request) error {
	if secret := sessionOf(r); secret != "" {
		return d.Sessions.End(r.Context(), secret)
	}
	return nil
}

// sessionOf returns the secret in a request's cookie, or "".
func sessionOf(r *http.Request) string {
	cookie, err := r.Cookie(newCookie(r).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// newCookie returns the session cookie, with no value. Its name has the port in it, since
// browsers share cookies among all the ports of a host.
func newCookie(r *http.Request) *http.Cookie {
	return &http.Cookie{
		Name:     "contextweaver" + (&url.URL{Host: r.Host}).Port(),
		Path:     Path,
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
		Secure:   authn.OverTLS(r),
	}
}
