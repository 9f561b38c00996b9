package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/search/embedding"
)

// maxBudget is far more than any summary takes.
const maxBudget = 1 << 24

func (a *app) summarize() *cobra.Command {
	var opts postcall.SummaryOptions
	cmd := &cobra.Command{
		Use:     "summarize [FILE]",
		Short:   "Show the firewall's summary of a file or standard input",
		Example: "  contextweaver summarize app.log\n  go test -v ./... | contextweaver summarize --intent \"what failed\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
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
			opts.Budget = min(cmp.Or(opts.Budget, cfg.Firewall.BudgetTokens), maxBudget)
			var model embedding.WordModel
			if len(cfg.Embeddings) > 0 {
				if local, ok := cfg.Embeddings[0].NewModel().(embedding.WordModel); ok {
					model = embedding.Logged(local, a.log)
				}
			}
			return a.printSummary(postcall.Summarize(cmd.Context(), data, opts, model))
		},
	}
	cmd.Flags().StringVar(&opts.Intent, "intent", "", "what you need from it")
	cmd.Flags().IntVar(&opts.Budget, "max-tokens", 0, "the summary's budget (default: firewall.budget_tokens)")
	return a.withJSON(cmd)
}

func readInput(args []string, limit int64) ([]byte, error) {
	in, err := openInput(args)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the input is larger than %d bytes; raise firewall.max_result_bytes or give a part of it", limit)
	}
	return data, err
}

func (a *app) printSummary(summary postcall.Summary) error {
	if !a.json {
		return show(os.Stdout, summary.Text)
	}
	facts := []map[string]any{}
	for _, fact := range summary.Facts {
		facts = append(facts, map[string]any{"text": fact.Text, "line": fact.Line})
	}
	return printJSON(map[string]any{"text": summary.Text, "overview": summary.Overview, "facts": facts})
}
