package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
)

//go:embed pages
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"visible":   safetext.SpellOut,
		"lower":     strings.ToLower,
		"number":    func(integer reflect.Value) string { return humanize.Comma(integer.Int()) },
		"words":     func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"when":      func(t time.Time) string { return t.UTC().Format("Jan 2, 15:04:05 UTC") },
		"lines":     func(text string) []string { return slices.Collect(strings.Lines(text)) },
		"hasPrefix": strings.HasPrefix,
		"percent":   func(share float64) string { return humanize.FtoaWithDigits(100*share, 1) + "%" },
		"ms":        milliseconds,
		"clip":      safetext.Clip,
		"list":      func(items ...string) []string { return items },
	}).ParseFS(files, "pages/*.html"))
})

// milliseconds keeps two digits of a short time, so that none reads as zero.
func milliseconds(ms float64) string {
	switch {
	case ms == 0, ms >= 10:
		return humanize.Comma(int64(math.Round(ms)))
	case ms >= 1:
		return fmt.Sprintf("%.1f", ms)
	case ms >= 0.01:
		return fmt.Sprintf("%.2f", ms)
	}
	return "<0.01"
}

// A frame is what every template gets.
type frame struct {
	Section string
	Who     *identity.Principal // nil before signing in
	Local   bool
	Waiting int    // calls that wait for approval
	Here    string // the page's own link, for a change to lead back to
	Back    string // set on a receipt and a question: where the visitor came from
	Notice  string
	Warning string // that the page lacks rows
	Data    any
}

// MayWrite reports whether to offer changes.
func (f frame) MayWrite() bool { return f.Who.Has(identity.AdminWrite) }

func (d *dashboard) render(w http.ResponseWriter, status int, name string, f frame) {
	f.Local = d.Local
	var page bytes.Buffer
	for _, part := range []string{"top", name, "bottom"} {
		if err := templates().ExecuteTemplate(&page, part, f); err != nil {
			d.Logger.Error("a dashboard page could not be rendered", "page", name, "error", err)
			http.Error(w, "this page could not be rendered; the gateway's log has the cause", http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w)
}

func serveStyle(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	http.ServeFileFS(w, r, files, "pages/style.css")
}
