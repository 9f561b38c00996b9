package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/cli/install"
)

// useGuard switches the guard on, and shows which tools got each label, since those are guesses.
func (a *app) useGuard(cmd *cobra.Command, configFile string) error {
	added, err := install.UseGuard(configFile)
	if err != nil {
		return err
	}
	if added == nil {
		return show(os.Stdout, "The guard is set up already in "+configFile)
	}
	if err := show(os.Stdout, fmt.Sprintf("Added to %s: %s.", configFile, strings.Join(added, ", "))); err != nil {
		return err
	}
	cfg, err := config.Load(configFile)
	if err != nil {
		return err
	}
	a.configFile = configFile
	return a.withGateway(cmd, func(g *gateway.Gateway) error {
		var text strings.Builder
		for server, err := range g.Servers(cmd.Context()) {
			if err != nil {
				fmt.Fprintf(&text, "The server %s is down, so its tools may be missing below.\n", server.Name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(cfg.Guard.Labels)) {
			var ids []string
			for _, tool := range g.Catalog().Tools() {
				if glob.Any(cfg.Guard.Labels[name], tool.ID) {
					ids = append(ids, tool.ID)
				}
			}
			fmt.Fprintf(&text, "\n%s (%d): %s\n", name, len(ids), strings.Join(ids, ", "))
		}
		text.WriteString("\nThe labels are guessed from names. Correct them under guard.labels, and restart your clients.")
		return show(os.Stdout, text.String())
	})
}
