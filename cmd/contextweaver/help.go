package main

import (
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/cli/demo"
	"contextweaver/internal/cli/install"
	"contextweaver/internal/memory"
)

// addSection adds commands under one heading of the help.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(contextweaver completion bash)"
		completion.RunE = showHelp // or an unknown shell would pass for success
	}
	complete(root)
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// complete sets up shell completion for cmd and its subcommands: the values of
// flags, and no file names for a command that takes none.
func complete(cmd *cobra.Command) {
	for flag, values := range map[string][]string{
		"log-level":  {"debug", "info", "warn", "error"},
		"log-format": {"text", "json"},
		"mode":       {config.ModeGateway, config.ModeTransparent},
		"scenario":   demo.Scenarios(),
		"since":      {"1h", "24h", "7d", "30d"},
		"kind":       memory.Kinds(),
		"trust":      memory.TrustLevels(),
		"status":     memory.Statuses(),
	} {
		// It fails for a flag that cmd lacks, or that has its completion already.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = cmd.RegisterFlagCompletionFunc("from", completeClients)
	takesFiles := strings.Contains(cmd.Use, "FILE") || cmd.Name() == "diff"
	if !takesFiles && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		complete(sub)
	}
}

func completeClients(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	clients, _ := install.Clients() // with no home folder there is nothing to offer
	for _, client := range clients {
		names = append(names, client.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
