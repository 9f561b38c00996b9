package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/search/embedding"
)

func (a *app) browse() *cobra.Command {
	var query gateway.Query
	cmd := &cobra.Command{
		Use:     "browse [QUERY]",
		Short:   "Find tools, as an agent would",
		Example: "  contextweaver browse \"create a pull request\"\n  contextweaver browse --path /github --top-k 50",
		RunE: func(cmd *cobra.Command, args []string) error {
			query.Text = strings.Join(args, " ")
			return a.runTool(cmd, printText, func(ctx context.Context, g *gateway.Gateway) gateway.Result {
				return g.Browse(embedding.Patiently(ctx), query)
			})
		},
	}
	cmd.Flags().StringVar(&query.Path, "path", "", "/ for the servers, /NAME for the tools of one")
	cmd.Flags().IntVar(&query.Limit, "top-k", 5, "cards to show, at most 50")
	cmd.Flags().StringVar(&query.Cursor, "cursor", "", "continue an earlier listing")
	return a.withJSON(cmd)
}

func (a *app) call() *cobra.Command {
	var call gateway.Call
	cmd := &cobra.Command{
		Use:     "call TOOL_ID [JSON]",
		Short:   "Run a tool through the firewall",
		Example: `  contextweaver call filesystem.read_text_file '{"path": "app.log"}' --intent "why did it stop"`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			call.ToolID = args[0]
			if len(args) > 1 {
				call.Args = json.RawMessage(args[1])
			}
			return a.runTool(cmd, printText, func(ctx context.Context, g *gateway.Gateway) gateway.Result {
				return g.Execute(ctx, call)
			})
		},
	}
	cmd.Flags().StringVar(&call.Intent, "intent", "", "what you need from the result")
	cmd.Flags().IntVar(&call.MaxTokens, "max-tokens", 0, "let a result of this size through whole")
	cmd.Flags().StringVar(&call.Episode, "episode", "", "record the call as a step of this episode")
	cmd.Flags().BoolVar(&call.DryRun, "dry-run", false, "check the call without running it")
	return a.withJSON(cmd)
}

func (a *app) view() *cobra.Command {
	var view gateway.View
	cmd := &cobra.Command{
		Use:     "view HANDLE",
		Short:   "Show an exact part of a stored result",
		Example: "  contextweaver view artifact:… --lines 120-180\n  contextweaver view artifact:… --grep 'timeout|refused'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			view.Handle = args[0]
			cmd.SetContext(fleet.WithoutServers(cmd.Context()))
			return a.runTool(cmd, printView, func(ctx context.Context, g *gateway.Gateway) gateway.Result {
				return g.View(ctx, view)
			})
		},
	}
	cmd.Flags().StringVar(&view.Lines, "lines", "", "a `range` of lines, such as 120-180")
	cmd.Flags().StringVar(&view.Grep, "grep", "", "lines that match a regular `expression`")
	cmd.Flags().StringVar(&view.Search, "search", "", "the records that best match a `question`")
	cmd.Flags().StringVar(&view.JQ, "jq", "", "the results of a jq `filter`")
	cmd.Flags().StringVar(&view.SQL, "sql", "", "the result of a SQLite `query` over the table t, as CSV")
	cmd.Flags().StringVar(&view.Part, "part", "", "a function, file, section or test, whole, by its `name`")
	cmd.Flags().Int64Var(&view.Offset, "offset", 0, "bytes from here on, or where a cut view resumes")
	cmd.Flags().IntVar(&view.MaxTokens, "max-tokens", 0, "the most to show (default: firewall.budget_tokens)")
	cmd.MarkFlagsMutuallyExclusive("lines", "grep", "search", "jq", "sql", "part")
	return a.withJSON(cmd)
}

// A toolCall runs one of the gateway's own tools.
type toolCall func(context.Context, *gateway.Gateway) gateway.Result

// runTool opens the gateway, runs one of its tools and prints the result.
func (a *app) runTool(cmd *cobra.Command, printer func(gateway.Result) error, tool toolCall) error {
	return a.withGateway(cmd, func(g *gateway.Gateway) (err error) {
		result := tool(cmd.Context(), g)
		switch {
		case a.json:
			err = show(os.Stdout, string(result.JSON))
		case result.IsError():
			err = show(os.Stderr, result.Text())
		default:
			return printer(result)
		}
		if err == nil && result.IsError() {
			return errReported
		}
		return err
	})
}

func printText(result gateway.Result) error {
	return show(os.Stdout, cmp.Or(result.Text(), "(The result has no text; --json shows it.)"))
}

// printView prints a view's data, its first block, on standard output. Notes, such
// as where to resume, go to standard error, so that the data can be piped.
func printView(result gateway.Result) error {
	out, printer := os.Stdout, showExactly
	for block := range rawjson.Elements(rawjson.Get(result.JSON, "content")) {
		if err := printer(out, rawjson.GetString(block, "text")); err != nil {
			return err
		}
		out, printer = os.Stderr, show
	}
	return nil
}
