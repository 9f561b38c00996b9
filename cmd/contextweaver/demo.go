package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/cli/demo"
)

func (a *app) demo() *cobra.Command {
	var scenario string
	names := demo.Scenarios()
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch the gateway at work, offline",
		Long:    "Demo runs a story through the real gateway. It uses neither your config nor your store.",
		Example: "  contextweaver demo --scenario " + names[0],
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains(names, scenario) {
				return usagef("there is no scenario %q; choose one of %s", scenario, strings.Join(names, ", "))
			}
			return demo.Run(cmd.Context(), os.Stdout, scenario)
		},
	}
	cmd.Flags().StringVar(&scenario, "scenario", names[0], strings.Join(names, ", "))
	return cmd
}
