package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/dashboard"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/session"
	"contextweaver/internal/mcp/inbound"
)

// ServeDashboard serves the owner's dashboard on a loopback listener, until ctx
// ends, and then closes it. Ready is given the link that opens the dashboard,
// whose token is good for this run alone.
func (g *Gateway) ServeDashboard(ctx context.Context, listener net.Listener, ready func(link string)) error {
	defer listener.Close()
	tcp, isTCP := listener.Addr().(*net.TCPAddr)
	if !isTCP || !tcp.IP.IsLoopback() {
		return &config.Error{File: "--http", Cause: "the dashboard is for this machine only; " +
			"give a loopback address such as 127.0.0.1:8766, or use serve --http with principals"}
	}
	token := rand.Text()
	opts := g.dashboardOptions()
	opts.Local = true
	opts.Identify = func(_ context.Context, given string) (*identity.Principal, error) {
		if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			return nil, errors.New("the token is not that of this run")
		}
		return g.current.Load().owner, nil
	}
	mux := http.NewServeMux()
	mux.Handle(dashboard.Path, dashboard.New(opts))
	mux.Handle("GET /{$}", http.RedirectHandler(dashboard.Path, http.StatusSeeOther))
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := inbound.CheckOrigin(r); err != nil {
				http.Error(w, err.Error(), http.StatusForbidden)
				return
			}
			mux.ServeHTTP(w, r)
		}),
		ReadTimeout:    time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	ready("http://" + listener.Addr().String() + dashboard.Path + "?token=" + token)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// teamDashboard serves the dashboard beside /mcp, but only while there are
// principals: without signing in, an agent could approve its own calls.
func (g *Gateway) teamDashboard() http.Handler {
	pages := dashboard.New(g.dashboardOptions())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.current.Load().auth.Enabled() {
			http.Error(w, "with no principals there is no dashboard here; run `contextweaver dashboard`",
				http.StatusNotFound)
			return
		}
		pages.ServeHTTP(w, r)
	})
}

func (g *Gateway) dashboardOptions() dashboard.Options {
	return dashboard.Options{
		Events:    g.services.Events,
		Artifacts: g.services.Artifacts,
		Approvals: g.services.Approvals,
		Memories:  g.services.Memories,
		Episodes:  g.services.Episodes,
		WordModel: g.services.Embeddings.WordModel,
		Config:    func() *config.Config { return g.current.Load().config },
		Health:    g.health,
		Tools:     g.visibleTools,
		Sessions:  session.New(g.services.KV, time.Now),
		Roster:    g.roster,
		Pins:      g.services.Pins,
		Playbooks: g.services.Playbooks,
		Hide:      func(text string) string { return g.current.Load().secrets.Hide(text) },
		Browse:    g.previewBrowse,
		Logger:    g.log,
		Identify: func(ctx context.Context, token string) (*identity.Principal, error) {
			return g.current.Load().auth.Identify(ctx, token)
		},
	}
}

// previewBrowse returns the cards that a query would get, for the dashboard.
// It records no event: no model reads them, so they cost no tokens.
func (g *Gateway) previewBrowse(ctx context.Context, who *identity.Principal, text string) ([]string, error) {
	nameless := *who
	nameless.Name = "" // or the router would learn that the agent's next call answers this query
	r := g.newRequest(identity.With(ctx, &nameless))
	return r.browseLines(ctx, Query{Text: text})
}

// visibleTools returns the tools that a principal may call, by server.
func (g *Gateway) visibleTools(ctx context.Context, who *identity.Principal) []catalog.Server {
	r := g.newRequest(identity.With(ctx, who))
	return r.visibleServers(r.fleet.Directory())
}
