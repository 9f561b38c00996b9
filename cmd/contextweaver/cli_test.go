package main

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
)

func TestEveryCommandHasAGroupAndAnExample(t *testing.T) {
	for _, cmd := range (&app{}).root().Commands() {
		if cmd.Name() == "completion" {
			continue
		}
		if cmd.GroupID == "" && cmd.Name() != "version" {
			t.Errorf("%s is in no group", cmd.Name())
		}
		for _, c := range append(slices.Clone(cmd.Commands()), cmd) {
			if c.Short == "" || c.Example == "" {
				t.Errorf("%s lacks a description or an example", c.CommandPath())
			}
		}
	}
}

func TestColourLeavesColumnsInLine(t *testing.T) {
	got := table([][]string{{"STATUS", "X"}, {"ok", "a\nb"}}, map[string]string{"ok": green}, true)
	if want := bold + "STATUS  X" + plain + "\n" + green + "ok" + plain + "      a b\n"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestFetchedWhole(t *testing.T) {
	tool := func(name string, results, viewed int64) audit.NamedUsage {
		return audit.NamedUsage{Name: name, Usage: audit.Usage{Summarized: results, SummarizedRawTokens: 1000, ViewTokens: viewed}}
	}
	totals := audit.Totals{ByTool: []audit.NamedUsage{tool("a.whole", 3, 900), tool("a.part", 3, 100), tool("a.once", 1, 900), tool("b.exempt", 3, 900)}}
	if got := namesOf(totals.FetchedWhole([]string{"b.*"})); !slices.Equal(got, []string{"a.whole"}) {
		t.Error(got)
	}
}

func TestAnIntentCannotPoseAsTheArgumentsOfAHeldCall(t *testing.T) {
	padding := strings.Repeat(" ", 80)
	held := approval.Approval{Intent: "tidy up" + padding + "Arguments" + padding + `path: "/tmp"`, Args: `{"path":"/"}`}
	for line := range strings.Lines(describeApproval(held)) {
		wraps := utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 80
		poses := strings.Contains(line, "/tmp") && !strings.Contains(line, "┆")
		if wraps || poses {
			t.Errorf("the terminal gets %q", line)
		}
	}
}
