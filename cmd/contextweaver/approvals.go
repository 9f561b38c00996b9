package main

import (
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

func (a *app) approvals() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "approvals",
		Short:   "List the calls that a policy holds for review",
		Example: "  contextweaver approvals --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withApprovals(cmd, func(approvals *approval.Store) error {
				all, err := approvals.All(cmd.Context())
				switch {
				case err != nil:
					return err
				case a.json:
					return printJSON(map[string]any{"approvals": all})
				case len(all) == 0:
					return show(os.Stdout, "No call is waiting for approval.")
				}
				var entries []string
				for _, held := range all {
					entries = append(entries, describeApproval(held))
				}
				return show(os.Stdout, strings.Join(entries, "\n"))
			})
		},
	})
}

func (a *app) approve() *cobra.Command {
	return &cobra.Command{
		Use:     "approve ID",
		Short:   "Let a held call run, once; needs a terminal",
		Example: "  contextweaver approvals\n  contextweaver approve ID",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.decide(cmd, args[0], true) },
	}
}

func (a *app) deny() *cobra.Command {
	return &cobra.Command{
		Use:     "deny ID",
		Short:   "Refuse a held call",
		Example: "  contextweaver approvals\n  contextweaver deny ID",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.decide(cmd, args[0], false) },
	}
}

// decide approves or denies a held call.
func (a *app) decide(cmd *cobra.Command, id string, approve bool) error {
	return a.withApprovals(cmd, func(approvals *approval.Store) error {
		held, err := approvals.Find(cmd.Context(), id)
		if err == nil {
			err = held.Undecided()
		}
		if err != nil {
			return fmt.Errorf("%q: %w; `contextweaver approvals` lists the held calls", id, err)
		}
		outcome := "Denied."
		if approve {
			outcome = "Approved. The agent can now repeat the call, once."
			fmt.Fprint(os.Stderr, describeApproval(held))
			if err := confirm("Let this call run once?"); err != nil {
				return err
			}
		}
		if err := approvals.Decide(cmd.Context(), held.Tenant, id, approve, currentUser()); err != nil {
			return err
		}
		return show(os.Stdout, outcome)
	})
}

func (a *app) withApprovals(cmd *cobra.Command, use func(*approval.Store) error) error {
	return a.withStore(cmd, func(_ *config.Config, kv store.KV) error {
		return use(approval.New(kv, audit.NewLog(kv, audit.Options{})))
	})
}

func currentUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "local"
}

func describeApproval(held approval.Approval) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s until %s\n", held.ID, held.State, held.Expires.Local().Format(time.DateTime))
	for _, field := range [][2]string{
		{"Who", fmt.Sprintf("%s (tenant %s)", held.Principal, held.Tenant)},
		{"Workspace", held.Workspace},
		{"Tool", held.ToolID},
		{"Intent", held.Intent},
		{"Policy", fmt.Sprintf("%s (version %d)", held.Policy, held.PolicyVersion)},
		{"Reason", held.Reason},
	} {
		if field[1] != "" {
			writeFolded(&text, fmt.Sprintf("  %-10s ", field[0]), safetext.SpellOut(field[1]), "           ┆ ")
		}
	}
	text.WriteString("  Arguments\n")
	writeFields(&text, held.Outline(), "    ")
	if caveat := held.Caveat(); caveat != "" {
		fmt.Fprintf(&text, "  %s\n", caveat)
	}
	return text.String()
}

func writeFields(text *strings.Builder, fields []approval.Field, indent string) {
	for _, f := range fields {
		writeFolded(text, indent, strings.TrimSpace(f.Name+": "+f.Value), indent+"  ┆ ")
		for _, line := range f.Lines {
			writeFolded(text, indent+"  │ ", strings.ReplaceAll(line, "\t", "⇥"), indent+"  ┆ ")
		}
		writeFields(text, f.Fields, indent+"  ")
	}
}

// writeFolded breaks a long line itself. If the terminal did, the rest could pose as another field.
func writeFolded(text *strings.Builder, margin, line, nextMargin string) {
	const columns = 80
	text.WriteString(margin)
	used := utf8.RuneCountInString(margin)
	for _, r := range line {
		width := min(utf8.RuneLen(r), 2) // at most
		if used+width > columns {
			text.WriteString("\n" + nextMargin)
			used = utf8.RuneCountInString(nextMargin)
		}
		text.WriteRune(r)
		used += width
	}
	text.WriteByte('\n')
}
