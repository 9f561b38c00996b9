package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"contextweaver/internal/config"
	"contextweaver/internal/redact"
	"contextweaver/internal/state"
	"contextweaver/internal/store"
)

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
	kv, err := state.Open(cmd.Context(), cfg.Store, dir, redact.New(cfg.Secrets).Logger(a.log))
	if err != nil {
		return err
	}
	return errors.Join(use(cfg, kv), kv.Close())
}

// confirm needs a person to type y. A pipe will not do, since an agent could feed one.
func confirm(question string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("this needs a person to confirm it; run it in a terminal")
	}
	signal.Reset(os.Interrupt) // Ctrl-C should end the wait
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("not confirmed; nothing was changed")
	}
	return nil
}
