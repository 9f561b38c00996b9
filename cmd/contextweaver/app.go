package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
)

// An app holds the flags that commands share. Its methods build the commands.
type app struct {
	configFile string
	stateDir   string
	logLevel   string
	logFormat  string
	mode       string
	json       bool

	parsed bool // the command line was understood

	// expectAgent is set by a command that serves one agent on standard input and output.
	expectAgent bool
	log         *slog.Logger
}

// prepare runs before every command. It checks the shared flags and makes the logger.
func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	defaultLevel := "warn"
	switch cmd.Name() {
	case "serve":
		defaultLevel = "info"
	case "doctor", "init": // they report the servers that are down themselves
		defaultLevel = "error"
	}
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(a.logLevel, defaultLevel))) != nil {
		return fmt.Errorf("--log-level %q is not debug, info, warn or error", a.logLevel)
	}
	opts := &slog.HandlerOptions{Level: level}
	switch a.logFormat {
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

// withGateway opens the gateway, runs use on it, and closes it.
func (a *app) withGateway(cmd *cobra.Command, use func(*gateway.Gateway) error) error {
	g, err := gateway.Open(cmd.Context(), gateway.Options{
		ConfigFile:  a.configFile,
		StateDir:    a.stateDir,
		Mode:        a.mode,
		ExpectAgent: a.expectAgent,
		Logger:      a.log,
	})
	if err != nil {
		return err
	}
	return errors.Join(use(g), g.Close())
}

// withStore runs use on the store, without starting any server.
func (a *app) withStore(cmd *cobra.Command, use func(*config.Config, store.KV) error) error {
	cfg, err := config.Load(a.configFile)
	if err != nil {
		return err
	}
	dir, err := config.StateDir(a.stateDir)
	if err != nil {
		return err
	}
	kv, err := backend.Open(cmd.Context(), cfg.Store.URL, dir, secret.New(cfg.Secrets).Logger(a.log))
	if err != nil {
		return err
	}
	return errors.Join(use(cfg, kv), kv.Close())
}
