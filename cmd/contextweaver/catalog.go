package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/catalog"
	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/cli/snapshot"
)

func (a *app) catalog() *cobra.Command {
	return group("catalog", "Save the servers' tools, and see what changed", a.catalogSnapshot(), a.catalogDiff())
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		Example: commands[0].Example, RunE: showHelp,
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (a *app) catalogSnapshot() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "snapshot",
		Short:   "Print the servers' tools as JSON, sorted and without secrets",
		Long:    "A snapshot named under `catalogs` in a config can be browsed, hydrated and dry-run with no server.",
		Example: "  contextweaver catalog snapshot > tools.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withGateway(cmd, func(g *gateway.Gateway) error { return a.printSnapshot(cmd.Context(), g) })
		},
	})
}

func (a *app) printSnapshot(ctx context.Context, g *gateway.Gateway) error {
	cfg, err := config.Load(a.configFile) // for its secrets, which a server may repeat in a description
	if err != nil {
		return err
	}
	servers, err := snapshot.Live(ctx, g)
	if err != nil {
		return err
	}
	data, err := snapshot.Marshal(servers)
	if err != nil {
		return err
	}
	return show(os.Stdout, secret.New(cfg.Secrets).Hide(string(data)))
}

func (a *app) catalogDiff() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Show how two snapshots differ; exit with 1 if they do",
		Example: "  contextweaver catalog diff tools.json tools-today.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			var catalogs [2]*catalog.Catalog
			for i, path := range args {
				servers, err := catalog.Load(path)
				if err != nil {
					return usageError{err} // as with diff(1), trouble is not a difference
				}
				catalogs[i] = catalog.New(servers...)
			}
			changes := snapshot.Diff(catalogs[0], catalogs[1])
			if err := a.printChanges(changes); err != nil || len(changes) == 0 {
				return err
			}
			return errReported
		},
	})
}

func (a *app) printChanges(changes []snapshot.Change) error {
	if a.json {
		return printJSON(map[string]any{"changes": changes})
	}
	var text strings.Builder
	for _, change := range changes {
		line := change.ToolID + ": " + change.Kind
		if change.Detail != "" {
			line += ": " + change.Detail
		}
		line = safetext.Clip(line, 1000)
		if change.Breaking {
			line += " [breaking]"
		}
		fmt.Fprintln(&text, line)
	}
	return show(os.Stdout, text.String())
}
