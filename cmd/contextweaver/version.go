package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"contextweaver/internal/base/version"
)

func (a *app) version() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  contextweaver version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return printJSON(map[string]string{"name": version.Name, "version": version.Number, "go": runtime.Version(), "platform": platform})
			}
			return show(os.Stdout, fmt.Sprintf("%s %s (%s, %s)", version.Name, version.Number, runtime.Version(), platform))
		},
	})
}
