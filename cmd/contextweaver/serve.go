package main

import (
	"os"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
)

func (a *app) serve() *cobra.Command {
	return &cobra.Command{
		Use:     "serve",
		Short:   "Run the gateway for an MCP client",
		Long:    "Serve speaks MCP on standard input and output, and logs to standard error.",
		Example: "  contextweaver serve --config servers.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withGateway(cmd, func(g *gateway.Gateway) error {
				return g.Serve(cmd.Context(), os.Stdin, os.Stdout)
			})
		},
	}
}
