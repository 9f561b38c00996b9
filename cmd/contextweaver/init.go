package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/cli/install"
)

func (a *app) initClients() *cobra.Command {
	var from string
	var yes, undo, project, model, hooks, guard bool
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Move your MCP clients' servers behind the gateway, or back",
		Example: "  contextweaver init\n  contextweaver init --from cursor --yes\n  contextweaver init --project\n  contextweaver init --hooks\n  contextweaver init --guard\n  contextweaver init --undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := a.installOptions(from, project)
			switch {
			case err != nil:
				return err
			case undo:
				opts.Hooks = hooks
				return moveBack(opts, yes)
			}
			isMoved, err := a.moveIn(cmd, opts, yes)
			switch {
			case hooks && errors.Is(err, errNotConfirmed): // The hooks may be wanted without the gateway.
				isMoved, err = false, installHooks(opts, yes)
			case hooks && err == nil:
				err = installHooks(opts, yes)
			case err == nil:
				err = offerHooks(opts)
			}
			if err == nil && guard {
				err = a.useGuard(cmd, opts.Config)
			}
			switch {
			case err != nil:
				return err
			case model:
				return useModel(cmd.Context(), opts.Config)
			case isMoved:
				return offerModel(cmd.Context(), opts.Config, !yes)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "only this `client`, such as cursor or claude-code")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&project, "project", false, "the servers or hooks of the project in this folder, in place of your own")
	cmd.Flags().BoolVar(&undo, "undo", false, "give the clients their servers back, and remove the hooks; with --hooks, only the latter")
	cmd.Flags().BoolVar(&hooks, "hooks", false, "also install hooks that summarize long output of the clients' own shells")
	cmd.Flags().BoolVar(&model, "model", false, "also download the model that matches by meaning, and use it")
	cmd.Flags().BoolVar(&guard, "guard", false, "also mask secrets, hold changed tools, and hold calls that could leak data")
	cmd.MarkFlagsMutuallyExclusive("guard", "undo")
	cmd.MarkFlagsMutuallyExclusive("model", "undo")
	return cmd
}

func (a *app) moveIn(cmd *cobra.Command, opts install.Options, yes bool) (isMoved bool, err error) {
	plan, err := install.Prepare(opts)
	if err != nil {
		return false, err
	}
	err = confirmAndApply(plan, opts, "Nothing to move.", yes)
	if err == nil && !plan.Empty() {
		a.configFile = opts.Config
		err = show(os.Stdout, a.definitionTokens(cmd))
	}
	return !plan.Empty(), errors.Join(err, plan.Skipped)
}

func installHooks(opts install.Options, yes bool) error {
	plan, err := install.PrepareHooks(opts)
	if err != nil {
		return err
	}
	return errors.Join(confirmAndApply(plan, opts, "Nothing to change.", yes), plan.Skipped)
}

// offerHooks mentions the hooks to a user who has none, and has a client that takes them.
func offerHooks(opts install.Options) error {
	statuses := install.CheckHooks(opts)
	if len(statuses) == 0 || slices.ContainsFunc(statuses, func(s install.HookStatus) bool { return s.Installed }) {
		return nil
	}
	return show(os.Stdout, "Hooks also summarize the long output of a client's own shell. To add them: contextweaver init --hooks")
}

func moveBack(opts install.Options, yes bool) error {
	plan, err := install.PrepareUndo(opts)
	if err != nil {
		return err
	}
	return errors.Join(confirmAndApply(plan, opts, "Nothing to undo.", yes), plan.Skipped)
}

// confirmAndApply shows a plan, and applies it once that is confirmed.
func confirmAndApply(plan *install.Plan, opts install.Options, ifEmpty string, yes bool) error {
	if plan.Empty() {
		return show(os.Stdout, strings.TrimSpace(plan.String()+"\n"+ifEmpty))
	}
	if err := show(os.Stdout, plan.String()); err != nil {
		return err
	}
	if !yes {
		if !isTerminal(os.Stdin) {
			return errors.New("there is no terminal to ask on, so nothing was changed; pass --yes")
		}
		if err := confirm("Make these changes?"); err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	return show(os.Stdout, "Done; restart the clients. Backups are in "+install.BackupDir(opts.Config))
}

func (a *app) installOptions(from string, project bool) (opts install.Options, err error) {
	opts.From, opts.Project = from, project
	if opts.Clients, err = install.Clients(); err != nil {
		return opts, err
	}
	var names []string
	for _, c := range opts.Clients {
		names = append(names, c.Name)
	}
	if from != "" && !slices.Contains(names, from) {
		return opts, usagef("--from %q is not one of %s", from, strings.Join(names, ", "))
	}
	if opts.Dir, err = workingDir(); err != nil {
		return opts, err
	}
	if opts.Config, err = a.configPath(); err != nil {
		return opts, err
	}
	if _, isNamed := config.File(a.configFile); isNamed {
		opts.HookConfig = opts.Config
	}
	if project && a.configFile == "" {
		opts.Config = install.ProjectConfig(opts.Config, opts.Dir)
	}
	if config.StateDirIsChosen(a.stateDir) {
		if opts.StateDir, err = config.StateDir(a.stateDir); err != nil {
			return opts, err
		}
	}
	opts.Program, err = install.Program()
	return opts, err
}

// workingDir returns the working directory as clients record it, with no symlinks.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// configPath returns the absolute path of the config to write, which need not exist.
func (a *app) configPath() (string, error) {
	file, _ := config.File(a.configFile)
	if file == "" {
		return "", usagef("you have no config folder; pass --config")
	}
	return filepath.Abs(file)
}
