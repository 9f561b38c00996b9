package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"contextweaver/internal/backup"
	"contextweaver/internal/config"
	"contextweaver/internal/store"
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
					count, err = exportToFile(cmd.Context(), kv, args[0])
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
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := os.Stdin
			if namesFile(args) {
				if file, err = os.Open(args[0]); err != nil {
					return err
				}
				defer file.Close()
			} else if term.IsTerminal(int(file.Fd())) {
				return usagef("give the file to import, or pipe it in")
			}
			return a.withStore(cmd, func(_ *config.Config, kv store.KV) error {
				count, err := importFrom(cmd.Context(), kv, file)
				if err == nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "Imported %d items.\n", count)
				}
				return err
			})
		},
	}
}

func namesFile(args []string) bool { return len(args) == 1 && args[0] != "-" }

// exportToFile replaces an earlier backup only with a whole one.
func exportToFile(ctx context.Context, kv store.KV, path string) (int, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return 0, usagef("%s is not a plain file; name one, or redirect standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return 0, err
	}
	defer os.Remove(draft.Name())
	count, err := backup.Export(ctx, kv, draft)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return 0, err
	}
	return count, os.Rename(draft.Name(), path)
}

// importFrom keeps a copy of a pipe, which cannot be read twice.
func importFrom(ctx context.Context, kv store.KV, file *os.File) (int, error) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return backup.Import(ctx, kv, file)
	}
	spool, err := os.CreateTemp("", "contextweaver-import")
	if err != nil {
		return 0, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	return backup.Import(ctx, kv, &rewindable{io.TeeReader(file, spool), spool})
}

// A rewindable reads a stream while copying it, and the copy after a Seek.
type rewindable struct {
	io.Reader
	spool *os.File
}

func (r *rewindable) Seek(offset int64, whence int) (int64, error) {
	r.Reader = r.spool
	return r.spool.Seek(offset, whence)
}
