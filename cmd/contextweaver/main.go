// Contextweaver is a context firewall for AI agents: an MCP gateway that finds
// the few tools that matter, and replaces a huge result with a summary and a handle.
//
// This package only reads flags and prints. The commands are listed in app.root,
// and each has a file of its name or topic; their work is done by package gateway
// and the packages under internal/cli.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/version"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/local"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported is a failure that the command has already printed.
var errReported = errors.New("failed")

// An exitStatus is that of a command which we ran for the user, and so is ours too.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(run()) }

func run() int {
	// The heap is this program's own, which it is not for a package in another.
	delayFirstCollection()
	protocol.EnableEagerGC()
	local.OnIdle(debug.FreeOSMemory)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	app := &app{}
	cmd, err := app.root().ExecuteContextC(ctx)
	if err == nil || isClientsHook(cmd) {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "contextweaver:", safetext.ForTerminal(err.Error()))
	}
	if _, isUsage := errors.AsType[usageError](err); isUsage || !app.parsed {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	if _, isConfig := errors.AsType[*config.Error](err); isConfig {
		return exitUsage
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   version.Name,
		Short: "A context firewall for AI agents",
		Long: "Contextweaver stands between an agent and its MCP servers. It finds the few tools that matter,\n" +
			"shows a schema only when asked, and replaces a huge result with a summary and a handle.",
		Example:           "  contextweaver demo\n  contextweaver init\n  contextweaver serve --config servers.yaml",
		Version:           version.Number,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "config `file` (default: $CONTEXTWEAVER_CONFIG, then contextweaver/config.yaml in your config folder)")
	flags.StringVar(&a.stateDir, "state-dir", "", "`folder` of the store (default: $CONTEXTWEAVER_STATE_DIR, then your state folder)")
	flags.StringVar(&a.logLevel, "log-level", "", "debug, info, warn or error (default: info for serve, error for doctor and init, else warn)")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")
	_ = root.MarkPersistentFlagDirname("state-dir") // defined above

	addSection(root, "Set up and run:", a.initClients(), a.add(), a.remove(), a.serve(), a.doctor(), a.login(), a.model(), a.demo())
	addSection(root, "Use tools as an agent does:", a.browse(), a.call(), a.run(), a.hook(), a.view(), a.summarize(), a.catalog())
	addSection(root, "Watch and decide:", a.stats(), a.dashboard(), a.approvals(), a.approve(), a.deny(), a.trust(), a.audit(), a.memory())
	addSection(root, "Move data:", a.exportData(), a.importData())
	root.AddCommand(a.version())
	addCompletion(root)
	return root
}
