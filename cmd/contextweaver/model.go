package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"contextweaver/internal/search/embedding/hub"
)

func (a *app) model() *cobra.Command {
	install := &cobra.Command{
		Use:   "install [NAME]",
		Short: "Download a model from Hugging Face, or check and mend an installed one",
		Long: "The default is " + hub.Default + ". Models are kept in $CONTEXTWEAVER_MODELS,\n" +
			"or else in your cache folder. HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE apply.",
		Example: "  contextweaver model install\n  contextweaver model install paraphrase-multilingual-MiniLM-L12-v2",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return hub.Install(cmd.Context(), strings.Join(args, ""), os.Stderr)
		},
	}
	list := a.withJSON(&cobra.Command{
		Use: "list", Short: "List the installed models", Args: cobra.NoArgs,
		Example: "  contextweaver model list",
		RunE:    func(*cobra.Command, []string) error { return a.printModels() },
	})
	remove := &cobra.Command{
		Use: "remove NAME", Short: "Delete an installed model", Args: cobra.ExactArgs(1),
		Example: "  contextweaver model remove all-MiniLM-L6-v2",
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" {
				return usagef("name the model to remove")
			}
			if err := hub.Remove(cmd.Context(), args[0], os.Stderr); err != nil {
				return err
			}
			return show(os.Stdout, "Removed "+args[0]+".")
		},
	}
	return group("model", "Install a model that matches by meaning", install, list, remove)
}

func (a *app) printModels() error {
	models, err := hub.List()
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(models)
	case len(models) == 0:
		return show(os.Stdout, "No model is installed. Run `contextweaver model install`.")
	}
	rows := [][]string{{"NAME", "SIZE", "FOLDER"}}
	for _, m := range models {
		rows = append(rows, []string{m.Name, humanize.Bytes(uint64(m.Bytes)), cmp.Or(m.Problem, m.Folder)})
	}
	return showTable(rows, nil)
}
