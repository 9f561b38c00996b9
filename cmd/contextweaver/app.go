package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"contextweaver/gateway"
	"contextweaver/internal/oneline"
)

// An app is the flags that commands share, and what follows from them.
type app struct {
	configFile, stateDir, logLevel, logFormat, mode string
	json                                            bool

	parsed bool // the command line was understood
	log    *slog.Logger
}

func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	usual := "warn"
	switch cmd.Name() {
	case "serve":
		usual = "info"
	case "doctor": // its table has the warnings
		usual = "error"
	}
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(a.logLevel, usual))) != nil {
		return fmt.Errorf("--log-level %q is not debug, info, warn or error", a.logLevel)
	}
	switch opts := (&slog.HandlerOptions{Level: level}); a.logFormat {
	case "text":
		a.log = slog.New(slog.NewTextHandler(os.Stderr, opts))
	case "json":
		a.log = slog.New(slog.NewJSONHandler(os.Stderr, opts))
	default:
		return fmt.Errorf("--log-format %q is not text or json", a.logFormat)
	}
	a.parsed = true
	return nil
}

// withJSON gives a command that prints data its --json flag.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

// withGateway runs use on a gateway that is open meanwhile.
func (a *app) withGateway(cmd *cobra.Command, use func(*gateway.Gateway) error) error {
	g, err := gateway.Open(cmd.Context(), gateway.Options{ConfigFile: a.configFile, StateDir: a.stateDir, Mode: a.mode, Logger: a.log})
	if err != nil {
		return err
	}
	return errors.Join(use(g), g.Close())
}

// show prints text and ends its last line. On a terminal it cannot move the cursor or set colours.
func show(out *os.File, text string) error {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return showExactly(out, text)
}

// showExactly is show for data, which a pipe or a file gets byte for byte.
func showExactly(out *os.File, text string) error {
	if term.IsTerminal(int(out.Fd())) {
		text = strings.TrimSuffix(oneline.ForTerminal(text), "\n") + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}
