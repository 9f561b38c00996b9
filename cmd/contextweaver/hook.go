package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/cli/hook"
)

func (a *app) hook() *cobra.Command {
	var userShell string
	clients := strings.Join(hook.Clients(), ", ")
	cmd := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Summarize a large result of a client's own shell or search tool",
		Long: "A client runs this after its tool; `contextweaver init --hooks` sets that up. CLIENT is one of\n" + clients + ".\n" +
			"On input that it does not know, or any fault, it prints nothing and exits 0. --log-level debug says why.",
		Example:   "  contextweaver hook claude-code --log-level debug < event.json",
		ValidArgs: hook.Clients(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case userShell != "" && len(args) == 2:
				status, err := hook.RunScript(a.shellOptions(), userShell, args[1])
				if err != nil {
					return err
				}
				return exitStatus(status)
			case userShell != "":
				return usagef("give a client and a script")
			case len(args) != 1 || isTerminal(os.Stdin):
				return usagef("give one of %s, and pipe its message in", clients)
			}
			reply, err := hook.Answer(cmd.Context(), a.shellOptions(), args[0], os.Stdin)
			if err != nil {
				a.log.Debug("the result is not summarized", "reason", err)
			}
			_, err = os.Stdout.Write(reply)
			return err
		},
	}
	cmd.Flags().StringVar(&userShell, "shell", "", "run the script that follows CLIENT in this `shell`, as Claude Code's shell prefix does")
	return cmd
}

// isClientsHook reports whether a client is running the hook, which then must not
// fail: to some, status 2 means that the tool's result is to be withheld.
func isClientsHook(cmd *cobra.Command) bool {
	// An unknown flag before the command's name hides that from the parser.
	isHook := cmd.Name() == "hook" || (!cmd.HasParent() && slices.Contains(os.Args, "hook"))
	return isHook && !slices.Contains(os.Args, "--shell") && !isTerminal(os.Stdin)
}
