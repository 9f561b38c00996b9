package gateway

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"contextweaver/internal/app/dashboard"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/mcp/inbound"
)

// bodyTimeout keeps a client that never finishes its body from holding a connection.
const bodyTimeout = time.Minute

// routes returns all that is served over HTTP, with agents behind authentication.
func (g *Gateway) routes(agents http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", g.authenticated(agents))
	mux.Handle("/sse", g.authenticated(agents))
	mux.HandleFunc("GET /.well-known/", func(w http.ResponseWriter, r *http.Request) {
		g.current.Load().auth.ServeMetadata(w, r)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", g.serveReadiness)
	mux.HandleFunc("GET /metrics", g.serveMetrics)
	mux.Handle(dashboard.Path, g.teamDashboard())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
		}
		mux.ServeHTTP(w, r)
	})
}

// authenticated puts the caller in the request's context. With no principals, it is the local owner.
func (g *Gateway) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := g.tracer.FromHeader(r.Context(), r.Header)
		if auth := g.current.Load().auth; auth.Enabled() {
			who, ok := auth.Admit(w, r)
			if !ok {
				return
			}
			ctx = identity.With(ctx, who)
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (g *Gateway) serveReadiness(w http.ResponseWriter, r *http.Request) {
	if g.services.CheckStore(r.Context()) != nil {
		http.Error(w, "the store is unavailable", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// serveMetrics shows a scraper on this machine everything, and an admin its own tenant.
func (g *Gateway) serveMetrics(w http.ResponseWriter, r *http.Request) {
	auth := g.current.Load().auth
	signsIn := auth.Enabled() && r.Header.Get("Authorization") != ""
	if isFromThisMachine(r) && !signsIn {
		g.metrics.Handler("").ServeHTTP(w, r)
		return
	}
	if !auth.Enabled() {
		http.Error(w, "metrics are served to this machine only", http.StatusForbidden)
		return
	}
	who, ok := auth.Admit(w, r)
	if !ok {
		return
	}
	if !who.Has(identity.AdminRead) {
		http.Error(w, "metrics need the permission admin:read", http.StatusForbidden)
		return
	}
	g.metrics.Handler(who.Tenant).ServeHTTP(w, r)
}

// isFromThisMachine reports whether a request began on this machine.
// One that a local proxy or a web page passes on does not count.
func isFromThisMachine(r *http.Request) bool {
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return net.ParseIP(host).IsLoopback() && inbound.CheckOrigin(r) == nil
}
