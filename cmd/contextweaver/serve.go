package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
)

func (a *app) serve() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the gateway for MCP clients",
		Long:    "Serve speaks MCP on standard input and output, or with --http at /mcp and /sse. It logs to standard error,\nreloads its config on SIGHUP, and lets running calls finish on SIGTERM.",
		Example: "  contextweaver serve --config servers.yaml\n  contextweaver serve --http 127.0.0.1:8765 --mode transparent",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// By default SIGPIPE would kill the process when the client closes standard output.
			// Catching it turns that into a write error, and so into an orderly shutdown.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			a.expectAgent = address == ""
			return a.withGateway(cmd, func(g *gateway.Gateway) error {
				go reloadOn(cmd.Context(), hangups, g)
				if address == "" {
					return g.Serve(cmd.Context(), os.Stdin, os.Stdout)
				}
				listener, err := net.Listen("tcp", address)
				if err != nil {
					return usagef("--http: %v; give a free address such as 127.0.0.1:8765", err)
				}
				return g.ServeListener(cmd.Context(), listener)
			})
		},
	}
	cmd.Flags().StringVar(&address, "http", "", "serve HTTP on this `address` in place of standard input and output")
	cmd.Flags().StringVar(&a.mode, "mode", "", "gateway (five tools) or transparent (every tool listed); default: the config's")
	return cmd
}

func reloadOn(ctx context.Context, signals <-chan os.Signal, g *gateway.Gateway) {
	for {
		select {
		case <-signals:
			_ = g.Reload() // it logs how that went
		case <-ctx.Done():
			return
		}
	}
}
