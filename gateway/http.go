package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"contextweaver/internal/config"
)

// drainTime is how long running calls may go on once the server is told to stop.
const drainTime = 20 * time.Second

// ServeListener speaks MCP to any number of agents over HTTP: Streamable HTTP
// at /mcp and the older SSE at /sse. When ctx ends it lets running calls finish,
// closes the listener and returns.
func (g *Gateway) ServeListener(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		return &config.Error{File: "--http", Cause: "anyone who can reach " + address.String() +
			" could run your tools; serve a loopback address such as 127.0.0.1, or configure principals"}
	}
	agents := g.front.NewHTTP(context.WithoutCancel(ctx))
	defer agents.Close()
	server := &http.Server{
		Handler:           agents,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	g.log.Info("serving", "url", "http://"+listener.Addr().String()+"/mcp")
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
