package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
	"contextweaver/internal/cli/doctor"
	"contextweaver/internal/cli/install"
)

func (a *app) doctor() *cobra.Command {
	var (
		timeout time.Duration
		repair  bool
	)
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the config, the servers, the store and the hooks",
		Long:    "Doctor starts every server, writes to the store and reads all of it, looks for pinned tools and policies that match no tool,\nand checks the hooks of your clients.\nIt gives the cause and the fix of each problem, and exits with 1 if there is one.",
		Example: "  contextweaver doctor\n  contextweaver doctor --config team.yaml --json\n  contextweaver doctor --repair",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return usagef("--timeout must be above zero, such as 30s")
			}
			if repair {
				return a.repairStore(cmd.Context())
			}
			findings := a.diagnose(cmd.Context(), timeout)
			if cmd.Context().Err() != nil {
				return errors.New("interrupted")
			}
			healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return !f.OK })
			if err := a.printFindings(findings, healthy); err != nil || healthy {
				return err
			}
			return errReported
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for the servers and the store")
	cmd.Flags().BoolVar(&repair, "repair", false, "copy all that is readable of a damaged local store into a fresh one")
	return a.withJSON(cmd)
}

func (a *app) repairStore(ctx context.Context) error {
	report, err := doctor.Repair(ctx, gateway.Options{ConfigFile: a.configFile, StateDir: a.stateDir, Logger: a.log})
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(map[string]any{
			"kept":       report.Kept,
			"lost":       report.Lost,
			"notes":      append([]string{}, report.Notes...),
			"old_folder": report.OldFolder,
		})
	}
	lines := []string{fmt.Sprintf("Kept %d items. Known to be lost: %d.", report.Kept, report.Lost)}
	lines = append(lines, report.Notes...)
	if report.OldFolder != "" {
		lines = append(lines, "The old files are in "+report.OldFolder+". Delete them when you no longer need them.")
	}
	return show(os.Stdout, strings.Join(lines, "\n"))
}

func (a *app) diagnose(ctx context.Context, timeout time.Duration) []doctor.Finding {
	began := time.Now()
	return doctor.Run(ctx, doctor.Options{
		Gateway:  gateway.Options{ConfigFile: a.configFile, StateDir: a.stateDir, Logger: a.log},
		Hooks:    a.hookStatuses(),
		Timeout:  timeout,
		Starting: func() { fmt.Fprintf(os.Stderr, "Starting the servers, for up to %s...\n", timeout) },
		Progress: func(f doctor.Finding) {
			fmt.Fprintf(os.Stderr, "  %s: %s after %.1fs\n", f.Name, verdict(f), time.Since(began).Seconds())
		},
	})
}

// hookStatuses returns none where there is no home to hold a client, as in a container.
func (a *app) hookStatuses() []install.HookStatus {
	opts, err := a.installOptions("", false)
	if err != nil {
		return nil
	}
	return install.CheckHooks(opts)
}

func verdict(f doctor.Finding) string {
	switch {
	case f.Warning:
		return "warn"
	case f.OK:
		return "ok"
	}
	return "FAIL"
}

func (a *app) printFindings(findings []doctor.Finding, healthy bool) error {
	if a.json {
		return printJSON(map[string]any{"ok": healthy, "checks": findings})
	}
	rows := [][]string{{"STATUS", "CHECK", "DETAIL"}}
	for _, f := range findings {
		rows = append(rows, []string{verdict(f), strings.TrimSpace(f.Check + " " + f.Name), f.Detail})
		if !f.OK || f.Warning {
			rows = append(rows, []string{"", "", "Fix: " + f.Fix})
		}
	}
	return showTable(rows, map[string]string{"ok": green, "FAIL": red})
}
