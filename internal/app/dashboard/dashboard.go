// Package dashboard serves the web pages that show a person what the gateway did, and take their
// decisions on held calls, changed tools and memories. The pages are rendered on the server, run no script and
// load nothing from elsewhere.
//
// Start with [New], which has the table of routes. A page is a template in pages/ and a method
// that loads its data; access.go decides who may see it.
package dashboard

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/roster"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/govern/session"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
)

// Path is where the dashboard must be mounted.
const Path = "/dashboard/"

const (
	pageSize     = 50
	maxFormBytes = 4 * authn.MaxTokenBytes // the longest token, escaped, and a link

	contentPolicy = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Options are what the dashboard shows, and whom to. All but Local are required.
type Options struct {
	Events    *audit.Log
	Artifacts *artifactstore.Store
	Approvals *approval.Store
	Memories  *memory.Store
	Episodes  *episode.Store
	Sessions  *session.Store
	// WordModel returns the model that matches a tenant's results by meaning, or nil.
	WordModel func(ctx context.Context, tenant string) embedding.WordModel
	// Config returns the config in force.
	Config func() *config.Config

	// Identify returns whom a token names. It is asked on every request, and its errors are shown.
	Identify func(ctx context.Context, token string) (*identity.Principal, error)
	// Local is set if the token was made for this dashboard alone, and so may come in a link.
	Local bool
	// Health reports on the servers that who may know of.
	Health func(ctx context.Context, who *identity.Principal) builtin.Health
	// Tools returns those that who may call, as this process's own servers list them.
	Tools     func(ctx context.Context, who *identity.Principal) []catalog.Server
	Roster    *roster.Roster
	Pins      *pin.Store
	Playbooks *playbook.Store
	// Hide masks secrets.
	Hide func(string) string
	// Browse returns the lines that who's agent would get for a query.
	Browse func(ctx context.Context, who *identity.Principal, query string) ([]string, error)
	// Logger hears why a page failed.
	Logger *slog.Logger
}

type dashboard struct{ Options }

// A request is one that was admitted.
type request struct {
	*http.Request
	who *identity.Principal
}

// New returns the handler of all under [Path].
func New(opts Options) http.Handler {
	d := &dashboard{opts}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET {$}":                    d.exchangeToken(d.page("overview", "Overview", d.overview)),
		"GET calls":                  d.page("events", "Calls", d.calls),
		"GET calls/{id}":             d.page("call", "Calls", d.call),
		"GET servers":                d.page("servers", "Servers", d.servers),
		"GET insights":               d.page("insights", "Insights", d.insights),
		"GET calls/{id}/counterpart": d.counterpart(),
		"GET browse":                 d.page("browse", "Browse", d.browse),
		"GET audit":                  d.page("events", "Audit", d.audit),
		"GET episodes":               d.page("episodes", "Episodes", d.episodes),
		"GET episodes/{id}":          d.page("episode", "Episodes", d.episode),
		"GET memories":               d.page("memories", "Memories", d.memories),
		"GET approvals":              d.page("approvals", "Approvals", d.approvals),
		"GET memories/{id}/{verb}":   d.ask("memories", d.askToWithdraw),
		"GET servers/{name}/trust":   d.ask("servers", d.askToTrust),
		"POST servers/{name}/trust":  d.change("servers", d.trust),
		"GET done":                   d.admit(identity.AdminRead, d.receipt),
		"GET style.css":              serveStyle,
		"POST approvals/{id}/{verb}": d.change("approvals", d.decide),
		"POST memories/{id}/{verb}":  d.change("memories", d.reviewMemory),
		"POST sign-in":               func(w http.ResponseWriter, r *http.Request) { d.signIn(w, r, r.PostFormValue("token")) },
		"POST sign-out":              d.signOut,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+Path+path, handler)
	}
	guarded := http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), maxFormBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	})
}

// page shows what load returns, in the named template, under a section of the menu.
func (d *dashboard) page(name, section string, load func(request) (any, error)) http.HandlerFunc {
	return d.admit(identity.AdminRead, func(w http.ResponseWriter, r request) {
		ctx, losses := store.WatchLosses(r.Context())
		data, err := load(request{r.WithContext(ctx), r.who})
		if err != nil {
			d.fail(w, r, err)
			return
		}
		waiting, _ := d.pending(r) // only a badge; its own page reports a failure
		d.render(w, http.StatusOK, name, frame{
			Section: section,
			Who:     r.who,
			Waiting: len(waiting),
			Here:    r.URL.RequestURI(),
			Warning: losses.Warning(),
			Data:    data,
		})
	})
}

func (d *dashboard) fail(w http.ResponseWriter, r request, err error) {
	status, text := d.explain(r, err)
	d.render(w, status, "problem", frame{Section: http.StatusText(status), Who: r.who, Data: text})
}

// A missingError says why something is not there, in words for the visitor.
type missingError string

func (e missingError) Error() string { return string(e) }

// explain returns the status and the words for an error.
func (d *dashboard) explain(r request, err error) (status int, text string) {
	if missing, ok := errors.AsType[missingError](err); ok {
		return http.StatusNotFound, string(missing)
	}
	status, text = http.StatusBadRequest, err.Error()
	switch code := fault.From(err).Code; {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, approval.ErrNotFound), code == fault.NotFound:
		status, text = http.StatusNotFound, "There is no such thing here. It may have been used, or have expired."
	case errors.Is(err, approval.ErrDecided), code == fault.Conflict:
		status = http.StatusConflict
	case code == fault.Internal && !errors.Is(err, audit.ErrBadCursor):
		d.Logger.Warn("a dashboard request failed", "path", r.URL.Path, "error", err)
		status, text = describeFailure(err)
	}
	return status, text
}

// describeFailure blames the store only for its own errors. Any other is a bug, which a retry would not mend.
func describeFailure(err error) (status int, text string) {
	if errors.Is(err, store.ErrDamaged) {
		return http.StatusServiceUnavailable, "The store is damaged. Run `contextweaver doctor`."
	}
	if services.ErrorCode(err) == fault.StoreUnavailable {
		return http.StatusServiceUnavailable, "The store did not answer. The gateway's log has the cause; try again shortly."
	}
	return http.StatusInternalServerError, "The gateway failed on this request. Its log has the cause."
}
