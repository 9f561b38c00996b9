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
	"contextweaver/internal/config"
)

func (a *app) doctor() *cobra.Command {
	var patience time.Duration
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the config, the servers and the store",
		Long:    "Doctor starts every server, writes to the store, and looks for pinned tools and policies that match no tool.\nIt gives the cause and the fix of each problem, and exits with 1 if there is one.",
		Example: "  contextweaver doctor\n  contextweaver doctor --config team.yaml --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if patience <= 0 {
				return usagef("--timeout must be above zero, such as 30s")
			}
			findings := a.diagnose(cmd, patience)
			if cmd.Context().Err() != nil {
				return errors.New("interrupted")
			}
			healthy := !slices.ContainsFunc(findings, func(f gateway.Finding) bool { return !f.OK })
			if err := a.printFindings(findings, healthy); err != nil || healthy {
				return err
			}
			return errReported
		},
	}
	cmd.Flags().DurationVar(&patience, "timeout", 30*time.Second, "how long to wait for the servers and the store")
	return a.withJSON(cmd)
}

// diagnose reports a gateway that cannot open as findings too.
func (a *app) diagnose(cmd *cobra.Command, patience time.Duration) (findings []gateway.Finding) {
	err := a.withGateway(cmd, func(g *gateway.Gateway) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), patience)
		defer cancel()
		began := time.Now()
		fmt.Fprintf(os.Stderr, "Starting the servers, for up to %s...\n", patience)
		findings = g.Diagnose(ctx, func(f gateway.Finding) {
			fmt.Fprintf(os.Stderr, "  %s: %s after %.1fs\n", f.Name, verdict(f), time.Since(began).Seconds())
		})
		return nil
	})
	if wrong, ok := errors.AsType[*config.Error](err); ok {
		for mistake := range strings.SplitSeq(wrong.Error(), "\n") {
			findings = append(findings, gateway.Finding{Check: "config", Detail: mistake, Fix: "correct the file; the other checks need it"})
		}
	} else if err != nil {
		findings = append(findings, gateway.Finding{Check: "store", Detail: err.Error(), Fix: "check --state-dir, or store.url in the config"})
	}
	return findings
}

func verdict(f gateway.Finding) string {
	if f.OK {
		return "ok"
	}
	return "FAIL"
}

func (a *app) printFindings(findings []gateway.Finding, healthy bool) error {
	if a.json {
		return printJSON(map[string]any{"ok": healthy, "checks": findings})
	}
	rows := [][]string{{"STATUS", "CHECK", "DETAIL"}}
	for _, f := range findings {
		if rows = append(rows, []string{verdict(f), strings.TrimSpace(f.Check + " " + f.Name), f.Detail}); !f.OK {
			rows = append(rows, []string{"", "", "Fix: " + f.Fix})
		}
	}
	return showTable(rows, map[string]string{"ok": green, "FAIL": red})
}
