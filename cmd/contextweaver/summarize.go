package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/firewall"
	"contextweaver/internal/config"
)

func (a *app) summarize() *cobra.Command {
	var opts firewall.Options
	cmd := &cobra.Command{
		Use:     "summarize [FILE]",
		Short:   "Show the firewall's summary of a file or standard input",
		Example: "  contextweaver summarize app.log\n  go test -v ./... | contextweaver summarize --intent \"what failed\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := config.Load(a.configFile)
			if err != nil {
				return err
			}
			if opts.Budget < 0 {
				return usagef("--max-tokens must be 0 or more")
			}
			data, err := readInput(args, cfg.Firewall.MaxResultBytes)
			if err != nil {
				return err
			}
			opts.Budget = cmp.Or(opts.Budget, cfg.Firewall.BudgetTokens)
			return a.printSummary(firewall.Summarize(data, opts))
		},
	}
	cmd.Flags().StringVar(&opts.Intent, "intent", "", "what you need from it")
	cmd.Flags().IntVar(&opts.Budget, "max-tokens", 0, "the summary's budget (default: firewall.budget_tokens)")
	return a.withJSON(cmd)
}

// readInput reads the file that args names, or standard input for none or "-".
func readInput(args []string, limit int64) (data []byte, err error) {
	in := os.Stdin
	if len(args) > 0 && args[0] != "-" {
		if in, err = os.Open(args[0]); err != nil {
			return nil, err
		}
		defer in.Close()
	}
	if data, err = io.ReadAll(io.LimitReader(in, limit+1)); int64(len(data)) > limit {
		return nil, fmt.Errorf("the input is larger than %d bytes; raise firewall.max_result_bytes or give a part of it", limit)
	}
	return data, err
}

func (a *app) printSummary(summary firewall.Summary) error {
	if !a.json {
		return show(os.Stdout, summary.Text)
	}
	facts := []map[string]any{}
	for _, fact := range summary.Facts {
		facts = append(facts, map[string]any{"text": fact.Text, "line": fact.Line})
	}
	return printJSON(map[string]any{"text": summary.Text, "overview": summary.Overview, "facts": facts})
}

func printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return show(os.Stdout, text.String())
}
