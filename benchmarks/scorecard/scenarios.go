package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/cli/demo"
)

// printScenarios shows five results of growing size at the default settings.
func printScenarios(ctx context.Context, out io.Writer) error {
	company := demo.Company{DowngradeDay: 47}
	log, _ := company.Records("pagerduty.get_incident_log")
	rows, _ := company.Records("bigquery.run_query")
	scenarios := []struct{ name, payload, answer string }{
		{"Acknowledgement", `{"ok": true, "status": "accepted"}`, "accepted"},
		{"Short post", `{"channel": "#support", "ts": "1773900000.000200", "text": "Exports are running again; the pool is back at 50 connections."}`, "running again"},
		{"Ticket", "OPS-423 (urgent, open): nightly exports time out for C-12345\n\n" +
			"The export job has failed on three nights running, each time after about ten minutes. The customer relies on it for their\n" +
			"morning reports and has asked about moving to a smaller plan.\n\nTo reproduce: schedule an export of over a million rows.\n" +
			"Expected: a file within the hour. Seen: no file, and a timeout in the worker's log.", "OPS-423"},
		{"Incident log", log, "pool exhausted"},
		{"Rowset", rows, "-450"},
	}
	fmt.Fprint(out, "## Five results, default settings, no intent\n\n",
		"| Result | Characters | Sent | Tokens | Sent | Reduction | Untouched | Answer kept |\n|---|--:|--:|--:|--:|--:|---|---|\n")
	return withGateway(ctx, "{}", func(pass passFunc) error {
		for _, s := range scenarios {
			reply, err := pass(s.payload, "")
			if err != nil {
				return err
			}
			raw, sent := utf8.RuneCountInString(s.payload), utf8.RuneCountInString(reply)
			fmt.Fprintf(out, "| %s | %d | %d | %d | %d | %.0f%% | %s | %s |\n", s.name, raw, sent, tokens.Count(s.payload), tokens.Count(reply),
				100-100*float64(sent)/float64(raw), yesNo(reply == s.payload), yesNo(strings.Contains(reply, s.answer)))
		}
		return nil
	})
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
