package main

import (
	"github.com/spf13/cobra"

	"contextweaver/internal/app/shell"
)

func (a *app) run() *cobra.Command {
	var intent string
	cmd := &cobra.Command{
		Use:   "run [--intent TEXT] -- COMMAND...",
		Short: "Run a command, and summarize its output if that is large",
		Long: "Run passes on a command's input, signals, exit status and small output.\n" +
			"Large output is stored, and replaced by a summary with a handle for `contextweaver view`.",
		Example: "  contextweaver run -- go test ./...\n" +
			"  contextweaver run --intent \"why the link failed\" -- sh -c 'make clean && make'",
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("give a command, as in: contextweaver run -- make test")
			}
			return exitStatus(shell.Run(a.shellOptions(), shell.Command{Args: args, Intent: intent}))
		},
	}
	cmd.Flags().SetInterspersed(false) // the command's flags are its own, with or without --
	cmd.Flags().StringVar(&intent, "intent", "", "what you need from the output")
	return cmd
}

// shellOptions keeps our log out of a command's output, unless it is asked for.
func (a *app) shellOptions() shell.Options {
	opts := shell.Options{ConfigFile: a.configFile, StateDir: a.stateDir}
	if a.logLevel != "" {
		opts.Logger = a.log
	}
	return opts
}
