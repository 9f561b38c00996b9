package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backup"
)

func (a *app) exportData() *cobra.Command {
	return &cobra.Command{
		Use:     "export [FILE]",
		Short:   "Write all stored data as JSON Lines",
		Long:    "Write all stored data to FILE, which only you can read, or to standard output.\nStop the gateways first: what they write meanwhile can be exported in part.",
		Example: "  contextweaver export backup.jsonl\n  contextweaver export | gzip > backup.jsonl.gz",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withStore(cmd, func(_ *config.Config, kv store.KV) (err error) {
				var count int
				if namesFile(args) {
					count, err = backup.ExportFile(cmd.Context(), kv, args[0])
				} else {
					count, err = backup.Export(cmd.Context(), kv, cmd.OutOrStdout())
				}
				if err == nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "Exported %d items.\n", count)
				}
				return err
			})
		},
	}
}

func (a *app) importData() *cobra.Command {
	return &cobra.Command{
		Use:     "import [FILE]",
		Short:   "Fill an unused store from an export",
		Long:    "Fill an unused store from FILE, or from standard input. Stop the gateways first.\nThe whole file is checked before anything is changed.",
		Example: "  contextweaver import --config team.yaml backup.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openInput(args)
			if err != nil {
				return err
			}
			defer file.Close()
			return a.withStore(cmd, func(_ *config.Config, kv store.KV) error {
				count, err := backup.Import(cmd.Context(), kv, file)
				if err == nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "Imported %d items.\n", count)
				}
				return err
			})
		},
	}
}
