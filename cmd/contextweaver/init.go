package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"contextweaver/gateway"
	"contextweaver/internal/config"
	"contextweaver/internal/install"
	"contextweaver/internal/rawjson"
	"contextweaver/internal/snapshot"
	"contextweaver/internal/tokens"
)

// measureTimeout bounds the wait for servers to list their tools.
const measureTimeout = 30 * time.Second

func (a *app) initClients() *cobra.Command {
	var from string
	var yes, undo bool
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Move your MCP clients' servers behind the gateway, or back",
		Example: "  contextweaver init\n  contextweaver init --from cursor --yes\n  contextweaver init --undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := a.installOptions(from)
			if err != nil {
				return err
			}
			prepare, idle := install.Prepare, "Nothing to move."
			if undo {
				prepare, idle = install.PrepareUndo, "Nothing to undo."
			}
			plan, err := prepare(opts)
			if err != nil {
				return err
			}
			if plan.Empty() {
				return errors.Join(show(os.Stdout, strings.TrimSpace(plan.String()+"\n"+idle)), plan.Skipped)
			}
			if err := carryOut(plan, yes); err != nil {
				return errors.Join(err, plan.Skipped)
			}
			err = show(os.Stdout, "Done; restart the clients. Backups are in "+install.BackupDir(opts.Config))
			if !undo {
				a.configFile = opts.Config
				err = errors.Join(err, show(os.Stdout, a.definitionTokens(cmd)))
			}
			return errors.Join(err, plan.Skipped)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "only this `client`, such as cursor or claude-code")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&undo, "undo", false, "give the clients their servers back")
	return cmd
}

func carryOut(plan *install.Plan, yes bool) error {
	if err := show(os.Stdout, plan.String()); err != nil {
		return err
	}
	if !yes {
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			return errors.New("there is no terminal to ask on, so nothing was changed; pass --yes")
		}
		if err := confirm("Make these changes?"); err != nil {
			return err
		}
	}
	return plan.Apply()
}

func (a *app) installOptions(from string) (opts install.Options, err error) {
	if opts.Clients, err = install.Clients(); err != nil {
		return opts, err
	}
	var names []string
	for _, c := range opts.Clients {
		names = append(names, c.Name)
	}
	if i := slices.Index(names, from); i >= 0 {
		opts.Clients = opts.Clients[i : i+1]
	} else if from != "" {
		return opts, usagef("--from %q is not one of %s", from, strings.Join(names, ", "))
	}
	dir, _ := os.UserConfigDir() // Clients has found it
	if opts.Config, err = filepath.Abs(cmp.Or(a.configFile, os.Getenv("CONTEXTWEAVER_CONFIG"), filepath.Join(dir, "contextweaver", "config.yaml"))); err != nil {
		return opts, err
	}
	opts.Program, err = ownPath()
	return opts, err
}

// ownPath prefers the name in PATH, since a package manager's symlink outlives an upgrade.
func ownPath() (string, error) {
	self, err := os.Executable()
	named, _ := exec.LookPath("contextweaver") // any failure leaves SameFile with nothing to match
	a, _ := os.Stat(self)
	b, _ := os.Stat(named)
	if os.SameFile(a, b) {
		return filepath.Abs(named)
	}
	return self, err
}

// definitionTokens compares the servers' tool definitions with the gateway's, or says why it cannot.
func (a *app) definitionTokens(cmd *cobra.Command) string {
	fmt.Fprintln(os.Stderr, "Starting the servers to count their tools…")
	before, down, errBefore := a.listedTools(cmd, config.ModeTransparent, true)
	after, _, errAfter := a.listedTools(cmd, a.mode, false)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return fmt.Sprintf("The tokens of tool definitions could not be counted: %v", err)
	}
	// Clients prefix names much as transparent mode does, but they list none of the gateway's tools.
	before = slices.DeleteFunc(before, func(tool json.RawMessage) bool {
		return !bytes.Contains(rawjson.Get(tool, "name"), []byte("__"))
	})
	report := fmt.Sprintf("Tool definitions: %d tokens before (%d tools), %d tokens after.", tokensOf(before), len(before), tokensOf(after))
	if down != "" {
		return down + "\nThose are not counted; 'contextweaver doctor' gives the fix.\n" + report
	}
	return report
}

// listedTools returns what a client sees in a mode. If it waits for the servers, it names those that are down.
func (a app) listedTools(cmd *cobra.Command, mode string, wait bool) (tools []json.RawMessage, down string, err error) {
	a.mode = mode
	err = a.withGateway(cmd, func(g *gateway.Gateway) error {
		if wait {
			ctx, cancel := context.WithTimeout(cmd.Context(), measureTimeout)
			defer cancel()
			if _, err := snapshot.Live(ctx, g); err != nil {
				down = err.Error()
			}
		}
		var reply bytes.Buffer
		if err := g.Serve(cmd.Context(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), &reply); err != nil {
			return err
		}
		return json.Unmarshal(rawjson.Get(reply.Bytes(), "result", "tools"), &tools)
	})
	return tools, down, err
}

func tokensOf(tools []json.RawMessage) (count int) {
	for _, tool := range tools {
		count += tokens.Count(string(tool))
	}
	return count
}
