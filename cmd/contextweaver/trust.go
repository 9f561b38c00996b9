package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/store"
)

const lookAgain = "`contextweaver doctor` starts the servers and looks again."

func (a *app) trust() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "trust [SERVER]",
		Short: "Read and accept a change to a server's tools; needs a terminal",
		Long: "Trust shows how a server's tools differ from those that were pinned, and asks whether to accept that.\n" +
			"With no server, it lists the changes that are waiting.",
		Example:           "  contextweaver trust\n  contextweaver trust github",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeServers,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json && len(args) > 0 {
				return usagef("--json is for the list; leave out the server")
			}
			return a.withStore(cmd, func(cfg *config.Config, kv store.KV) error {
				pins := pin.New(kv, audit.NewLog(kv, audit.Options{}))
				if len(args) == 0 {
					return a.listChanges(cmd.Context(), cfg, pins)
				}
				return trustServer(cmd.Context(), cfg, pins, args[0])
			})
		},
	})
}

// listChanges needs no terminal, so it prints no text that is held: an agent's shell may run it.
func (a *app) listChanges(ctx context.Context, cfg *config.Config, pins *pin.Store) error {
	changes, err := pins.Waiting(ctx, fleet.Pins(cfg.Servers...)...)
	if err != nil {
		return err
	}
	secrets := secret.New(cfg.Secrets)
	entries := []map[string]any{}
	var lines []string
	for _, change := range changes {
		holding := cfg.Guard.ChangedTools == config.ChangedToolsHold
		summary := secrets.Hide(change.Summary(holding))
		entries = append(entries, map[string]any{
			"server":  change.Server,
			"hash":    change.Hash,
			"summary": summary,
			"held":    holding && change.HasChanges(),
		})
		lines = append(lines, change.Server+": "+summary)
	}
	switch {
	case a.json:
		return printJSON(map[string]any{"changes": entries})
	case len(changes) == 0:
		return show(os.Stdout, "No change is waiting. "+lookAgain)
	}
	return show(os.Stdout, strings.Join(lines, "\n")+"\n`contextweaver trust SERVER` shows the difference.")
}

func trustServer(ctx context.Context, cfg *config.Config, pins *pin.Store, name string) error {
	servers := fleet.Pins(cfg.Servers...)
	i := slices.IndexFunc(servers, func(s pin.Server) bool { return s.ID == toolname.Server(name) })
	if i < 0 {
		return usagef("there is no server %q in the config; give the --config that the gateway has", name)
	}
	server := servers[i]
	changes, err := pins.Waiting(ctx, server)
	switch {
	case err != nil:
		return err
	case len(changes) == 0:
		return show(os.Stdout, "No change of "+server.ID+" is waiting. "+lookAgain)
	case !isTerminal(os.Stdin): // before the difference, which is not for an agent's shell to read
		return errors.New("this needs a person to read the change; run it in a terminal")
	}
	change := changes[0]
	if err := show(os.Stderr, secret.New(cfg.Secrets).Hide(describeChange(change))); err != nil {
		return err
	}
	if err := confirm("Trust this?"); err != nil {
		return err
	}
	if err := pins.Trust(ctx, server, change.Hash, currentUser()); err != nil {
		return err
	}
	return show(os.Stdout, "Trusted. Running gateways need no restart.")
}

func describeChange(change pin.Change) string {
	var text strings.Builder
	for _, difference := range change.Differences {
		fmt.Fprintf(&text, "%s\n%s\n", difference.Title, difference.Diff)
	}
	fmt.Fprintf(&text, "%s: %s.", change.Server, change.Summary(false))
	return text.String()
}
