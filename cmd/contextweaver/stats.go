package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// A report is what stats prints.
type report struct {
	audit.Totals
	TokensAreEstimates bool     `json:"tokens_are_estimates"`
	SuggestExempt      []string `json:"suggest_exempt"`
}

func (a *app) stats() *cobra.Command {
	var since string
	owner := identity.Local("")
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show calls, errors, latency and tokens saved",
		Long:    "Stats adds up what went through the gateway, by server and by tool. It starts no server.\nSavings are net of cards, schemas and views, so they can be negative.",
		Example: "  contextweaver stats\n  contextweaver stats --since 24h --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			span, ok := config.ParseDuration(since)
			if !ok {
				return usagef("--since %q is not a duration above zero, such as 12h or 30d", since)
			}
			return a.withStore(cmd, func(cfg *config.Config, kv store.KV) error {
				log := audit.NewLog(kv, audit.Options{Retention: cfg.Store.EventRetention})
				totals, err := log.Totals(cmd.Context(), owner, audit.TotalsQuery{Since: time.Now().Add(-span)})
				if err != nil {
					return err
				}
				r := report{
					Totals:             totals,
					TokensAreEstimates: true,
					SuggestExempt:      namesOf(totals.FetchedWhole(cfg.Firewall.Exempt)),
				}
				if a.json {
					return printJSON(r)
				}
				return r.print(fmt.Sprintf("the last %s (tenant %s)", since, owner.Tenant))
			})
		},
	}
	cmd.Flags().StringVar(&since, "since", "7d", "how far back to count: a `duration` such as 12h or 30d")
	cmd.Flags().StringVar(&owner.Tenant, "tenant", identity.DefaultTenant, "whose calls")
	return a.withJSON(cmd)
}

func namesOf(tools []audit.NamedUsage) []string {
	names := []string{}
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func (r report) print(scope string) error {
	if r.Calls+r.Lookups == 0 {
		return show(os.Stdout, "No calls in "+scope+".\n"+
			"`contextweaver init` puts your client's servers behind the gateway, and `contextweaver doctor` checks them.\n"+
			"If they are in use, try a longer --since, or the --config and --state-dir that the gateway runs with.")
	}
	headline := fmt.Sprintf("In %s: %s tokens saved, net, counting a result as at most %s.\n\n",
		scope, humanize.Comma(r.CappedSavedTokens), humanize.Comma(audit.ResultCap))
	if err := show(os.Stdout, headline); err != nil {
		return err
	}
	rows := [][]string{{"", "CALLS", "ERRORS", "REFUSED", "P50 MS", "P95 MS", "RAW", "SENT", "SAVED", "UNCAPPED"}, usageRow("all", r.Usage)}
	for _, server := range r.ByServer {
		rows = append(rows, usageRow("server "+server.Name, server.Usage))
	}
	for _, tool := range r.ByTool {
		rows = append(rows, usageRow("tool "+tool.Name, tool.Usage))
	}
	if err := showTable(rows, nil); err != nil {
		return err
	}
	var notes strings.Builder
	notes.WriteString("\nTokens are estimates. SENT includes views and, in the first row, cards and schemas, so savings can be negative.\n")
	notes.WriteString("UNCAPPED is RAW less SENT, which counts more than a client would have taken.\n")
	for _, tool := range r.SuggestExempt {
		fmt.Fprintf(&notes, "The results of %q are mostly fetched whole anyway; add it to firewall.exempt.\n", tool)
	}
	return show(os.Stdout, notes.String())
}

func usageRow(name string, u audit.Usage) []string {
	return []string{
		name, humanize.Comma(u.Calls), humanize.Comma(u.Errors), humanize.Comma(u.Refusals),
		fmt.Sprintf("%.1f", u.Latency.P50), fmt.Sprintf("%.1f", u.Latency.P95),
		humanize.Comma(u.RawTokens), humanize.Comma(u.AllSentTokens()),
		humanize.Comma(u.CappedSavedTokens), humanize.Comma(u.NetSavedTokens),
	}
}
