package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/authn"
)

// maxCookieBytes is about what browsers keep.
const maxCookieBytes = 4000

// admit wraps a handler so that only callers with a permission reach it.
func (d *dashboard) admit(permission string, next func(http.ResponseWriter, request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if who := d.authorize(w, r, tokenOf(r), permission); who != nil {
			next(w, request{r, who})
		}
	}
}

// authorize returns whom a token names, or else writes the refusal and returns nil.
func (d *dashboard) authorize(w http.ResponseWriter, r *http.Request, token, permission string) *identity.Principal {
	if token == "" {
		d.askForToken(w, http.StatusUnauthorized, "")
		return nil
	}
	switch who, err := d.Identify(r.Context(), token); {
	case errors.Is(err, authn.ErrUnavailable):
		d.askForToken(w, http.StatusServiceUnavailable, err.Error())
	case err != nil:
		d.askForToken(w, http.StatusUnauthorized, err.Error())
	case !who.Has(permission):
		d.askForToken(w, http.StatusForbidden, "this needs the permission "+permission)
	default:
		return who
	}
	return nil
}

func (d *dashboard) askForToken(w http.ResponseWriter, status int, cause string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	d.render(w, status, "sign-in", frame{Section: "Sign in", Data: cause})
}

// exchangeToken exchanges the token in a local link for a cookie, so that it does not stay in the address bar.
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
	cookie := newCookie(r)
	cookie.Value = url.QueryEscape(token)
	if len(cookie.Value) > maxCookieBytes {
		d.askForToken(w, http.StatusBadRequest, "the token is too long for a cookie; use a shorter one, or send it as a bearer token")
		return
	}
	http.SetCookie(w, cookie)
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

func (*dashboard) signOut(w http.ResponseWriter, r *http.Request) {
	cookie := newCookie(r)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

func tokenOf(r *http.Request) string {
	if token, given := authn.BearerToken(r); given {
		return token
	}
	cookie, err := r.Cookie(newCookie(r).Name)
	if err != nil {
		return ""
	}
	token, _ := url.QueryUnescape(cookie.Value)
	return token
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
