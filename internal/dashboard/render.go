package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"contextweaver/internal/identity"
)

//go:embed pages
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": number, "visible": visible, "lower": strings.ToLower,
		"words": func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"when":  func(t time.Time) string { return t.UTC().Format("Jan 2, 15:04:05 UTC") },
		"list":  func(items ...string) []string { return items },
	}).ParseFS(files, "pages/*.html"))
})

// A frame is what every template gets.
type frame struct {
	Section string
	Who     *identity.Principal // nil before signing in
	Local   bool
	Waiting int // calls that wait for approval
	Notice  string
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

// number writes an integer of any type with commas between its thousands.
func number(n any) string {
	text := fmt.Sprint(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// visible gives what cannot be seen as JSON escapes, so that no part of a call hides from whoever approves it.
func visible(text string) string {
	var out []byte
	for _, r := range text {
		if strconv.IsPrint(r) {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
