package dashboard

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
)

// changeTimeout bounds a change, which goes on if its visitor leaves.
const changeTimeout = 30 * time.Second

// change runs apply, and leads to a receipt: a page that has apply's notice, and no action.
// The layout keeps a second click harmless, however late it comes: a list has its actions in
// the left half of the window, a [question] has its button in the right half, and a receipt has none.
//
// To add an action, route its POST here, and give the list this form:
//
//	<form class="actions" method="post" action="…">{{template "back" $}}<button>Trust</button></form>
//
// The notice names what was done, and to what. It stands in a URL, so it must hold nothing
// private. A double-click may send the POST twice: if the work is done already, apply says so
// and does not fail. What cannot be undone has a link in place of the button, to a page
// that shows a [question]. The receipt leads back to the form's page, or else to list.
func (d *dashboard) change(list string, apply func(request) (notice string, err error)) http.HandlerFunc {
	return d.admit(identity.AdminWrite, func(w http.ResponseWriter, r request) {
		// The second click of a double-click cancels the first one's request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), changeTimeout)
		defer cancel()
		back := ownPage(r.FormValue("back"), Path+list)
		notice, err := apply(request{r.WithContext(ctx), r.who})
		if err != nil {
			status, text := d.explain(r, err)
			d.render(w, status, "receipt", frame{Section: http.StatusText(status), Who: r.who, Data: text, Back: back})
			return
		}
		query := url.Values{"notice": {notice}, "mac": {r.sign(notice)}, "back": {back}}
		http.Redirect(w, r.Request, Path+"done?"+query.Encode(), http.StatusSeeOther)
	})
}

// receipt shows a notice, but only to the visitor that it was written for.
func (d *dashboard) receipt(w http.ResponseWriter, r request) {
	notice, back := r.FormValue("notice"), ownPage(r.FormValue("back"), Path)
	if !hmac.Equal([]byte(r.FormValue("mac")), []byte(r.sign(notice))) {
		http.Redirect(w, r.Request, back, http.StatusSeeOther)
		return
	}
	waiting, _ := d.pending(r) // only a badge
	d.render(w, http.StatusOK, "receipt", frame{Section: "Done", Who: r.who, Waiting: len(waiting), Notice: notice, Back: back})
}

// sign returns a code that needs the visitor's credential to make, and that any replica can check.
func (r request) sign(notice string) string {
	mac := hmac.New(sha256.New, []byte(r.Header.Get("Authorization")+sessionOf(r.Request)))
	mac.Write([]byte(notice))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// A question asks before a change that cannot be undone. Its button posts to the page's own path.
type question struct {
	Title       string
	Subject     string // the thing, as text
	Consequence string
	Button      string
}

// ask shows the question that load returns. Its way out is the parameter back, or else list.
func (d *dashboard) ask(list string, load func(request) (question, error)) http.HandlerFunc {
	return d.admit(identity.AdminWrite, func(w http.ResponseWriter, r request) {
		q, err := load(r)
		if err != nil {
			d.fail(w, r, err)
			return
		}
		back := ownPage(r.FormValue("back"), Path+list)
		d.render(w, http.StatusOK, "question", frame{Section: q.Title, Who: r.who, Back: back, Data: q})
	})
}

// ownPage returns link without any token if it is a page of the dashboard, and otherwise fallback.
func ownPage(link, fallback string) string {
	u, err := url.Parse(link)
	if err != nil || !strings.HasPrefix(link, Path) {
		return fallback
	}
	escapes := !strings.HasPrefix(path.Clean(u.Path)+"/", Path) || strings.Contains(u.Path, `\`)
	if escapes {
		return fallback
	}
	query := u.Query()
	query.Del("token")
	u.RawQuery = query.Encode()
	return u.RequestURI()
}
