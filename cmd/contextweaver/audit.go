package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

func (a *app) audit() *cobra.Command {
	return group("audit", "Check that the audit trail is as it was written", a.auditVerify())
}

func (a *app) auditVerify() *cobra.Command {
	var (
		opts      audit.VerifyOptions
		retention string
	)
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find events that were changed, removed, reordered or inserted",
		Long: "Verify compares each event with the hash chain, and exits 1 if any is not as it was written.\n" +
			"Whoever can write to the store can also compute a new chain. To catch that, keep the digest\n" +
			"elsewhere, and give it to the next check.",
		Example: "  contextweaver audit verify\n  contextweaver audit verify --since-digest DIGEST --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			span, ok := config.ParseDuration(retention)
			if retention != "" && !ok {
				return usagef("--retention %q is not a duration above zero, such as 12h or 30d", retention)
			}
			// A script whose file of digests has gone must not pass for that.
			if cmd.Flags().Changed("since-digest") && opts.SinceDigest == "" {
				return usagef("--since-digest is empty; give the digest of an earlier check, or leave the flag out")
			}
			return a.withStore(cmd, func(cfg *config.Config, kv store.KV) error {
				if retention == "" {
					span = cfg.Store.EventRetention
				}
				found, err := audit.NewLog(kv, audit.Options{Retention: span}).Verify(cmd.Context(), opts)
				if errors.Is(err, audit.ErrBadDigest) {
					return usagef("--since-digest: %w", err)
				}
				if err != nil {
					return err
				}
				return a.printVerification(found)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.SinceDigest, "since-digest", "", "the `digest` of an earlier check, which the trail must still hold")
	flags.StringVar(&opts.Tenant, "tenant", "", "whose events (default: all tenants)")
	flags.StringVar(&retention, "retention", "", "the `duration` after which an event may be gone (default: store.event_retention)")
	return a.withJSON(cmd)
}

func (a *app) printVerification(r audit.Report) (err error) {
	if a.json {
		err = printJSON(r)
	} else {
		err = show(os.Stdout, describeVerification(r))
	}
	if err == nil && r.ProblemCount > 0 {
		return errReported
	}
	return err
}

func describeVerification(r audit.Report) string {
	var text strings.Builder
	advice := ""
	for _, p := range r.Problems {
		fmt.Fprintf(&text, "%s: %s\n  %s\n", p.Kind, placeOfProblem(p), p.What)
		if p.Advice != advice {
			advice = p.Advice
			fmt.Fprintf(&text, "  %s\n", advice)
		}
	}
	count := func(n int) string { return humanize.Comma(int64(n)) }
	if unlisted := r.ProblemCount - len(r.Problems); unlisted > 0 {
		fmt.Fprintf(&text, "… and %s more.\n", count(unlisted))
	}
	verdict := "No tampering found."
	if r.ProblemCount > 0 {
		verdict = fmt.Sprintf("The audit trail is not as it was written. Problems: %s.", count(r.ProblemCount))
	}
	fmt.Fprintf(&text, "%s Events verified: %s.\n", verdict, count(r.Verified))
	if r.Unchained > 0 {
		fmt.Fprintf(&text, "Unchained events, which are older than the chain and cannot be checked: %s.\n", count(r.Unchained))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, note)
	}
	if r.Digest != "" {
		fmt.Fprintf(&text, "Digest: %s\nKeep it elsewhere, and give it to the next check as --since-digest.\n", r.Digest)
	}
	return text.String()
}

func placeOfProblem(p audit.Problem) string {
	place := "the chain"
	switch {
	case p.Event != "":
		place = fmt.Sprintf("event %q of tenant %q", p.Event, p.Tenant)
	case p.Tenant != "":
		place = fmt.Sprintf("tenant %q", p.Tenant)
	case p.Link > 0:
		place = fmt.Sprintf("link %d of the chain", p.Link)
	}
	if !p.Time.IsZero() {
		place += ", " + p.Time.Format(time.RFC3339)
	}
	return place
}
