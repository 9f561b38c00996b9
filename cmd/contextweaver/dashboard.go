package main

import (
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
)

func (a *app) dashboard() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "dashboard",
		Short:   "See savings, calls and approvals in a browser",
		Long:    "Dashboard serves web pages to this machine alone, and prints the link that opens them.\nWhoever has the link can approve held calls, so keep it from your agents.",
		Example: "  contextweaver dashboard\n  contextweaver dashboard --http 127.0.0.1:8766",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return usagef("--http: %v; leave it out to take a free port", err)
			}
			defer listener.Close()
			return a.withGateway(cmd, func(g *gateway.Gateway) error {
				return g.ServeDashboard(cmd.Context(), listener, func(link string) {
					fmt.Fprintln(os.Stderr, "Open this link in a browser. Ctrl-C stops the dashboard.")
					fmt.Println(link)
				})
			})
		},
	}
	cmd.Flags().StringVar(&address, "http", "127.0.0.1:0", "the loopback `address` to serve; port 0 is a free one")
	return cmd
}
