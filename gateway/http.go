package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/wait"
)

// drainTime is how long running calls may go on once the server is told to stop.
const drainTime = 20 * time.Second

// ServeListener speaks MCP to any number of agents over HTTP: Streamable HTTP
// at /mcp and the older SSE at /sse, beside /healthz, /readyz and /metrics. With
// no principals in the config, the listener must be on loopback. When ctx ends it
// lets running calls finish, closes the listener and returns.
func (g *Gateway) ServeListener(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if err := g.expose(listener.Addr()); err != nil {
		return err
	}
	g.listening.Store(true)
	wait.Wake(g.hasAgents)
	scheme := "http"
	if g.current.Load().certificate != nil {
		scheme = "https"
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return g.current.Load().certificate, nil // a reload may have renewed it
			},
		})
	}
	agents := g.inbound.NewHTTP(context.WithoutCancel(ctx))
	defer agents.Close()
	server := &http.Server{
		Handler:           g.routes(agents),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	g.log.Info("serving", "url", scheme+"://"+listener.Addr().String()+"/mcp")
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	go agents.Drain(draining)
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	g.log.Warn("calls were still running at the end of the drain", "after", drainTime)
	return nil
}

// expose refuses to serve anonymous callers beyond loopback, now or after a reload.
func (g *Gateway) expose(address net.Addr) error {
	tcp, isTCP := address.(*net.TCPAddr)
	if !isTCP || tcp.IP.IsLoopback() {
		return nil
	}
	g.reloading.Lock()
	defer g.reloading.Unlock()
	if !g.current.Load().auth.Enabled() {
		return &config.Error{File: "--http", Cause: "anyone who can reach " + address.String() +
			" could run your tools; serve a loopback address such as 127.0.0.1, or configure principals"}
	}
	g.exposed.Store(true)
	return nil
}
