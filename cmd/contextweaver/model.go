package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"contextweaver/internal/app/config"
	"contextweaver/internal/cli/install"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/embedding/hub"
)

func (a *app) model() *cobra.Command {
	download := &cobra.Command{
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
	return group("model", "Install a model that matches by meaning", download, list, remove)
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

// offerModel asks whether to use the default model or, if it may not ask, says how to.
func offerModel(ctx context.Context, configFile string, mayAsk bool) error {
	const offer = "A model of 90 MB, run inside the gateway, also finds tools and answers that use other words."
	if len(modelsOf(configFile)) > 0 {
		return nil
	}
	if mayAsk && confirm(offer+" Download it?") == nil {
		return useModel(ctx, configFile)
	}
	return show(os.Stdout, offer+" To add it: contextweaver init --model")
}

// useModel installs the model that a config runs, or else the default, which the config then gets.
func useModel(ctx context.Context, configFile string) error {
	if models := modelsOf(configFile); len(models) > 0 {
		name := models[0].Local
		switch {
		case name == "":
			return usagef("%s has an embeddings.url; remove it to use a local model instead", configFile)
		case filepath.IsAbs(name):
			return hub.Verify(name)
		}
		return hub.Install(ctx, name, os.Stderr)
	}
	if err := hub.Install(ctx, hub.Default, os.Stderr); err != nil {
		return err
	}
	if err := install.UseModel(configFile); err != nil {
		return err
	}
	return show(os.Stdout, configFile+" now uses the model; restart the clients.")
}

// modelsOf returns none for a config that does not load here, as when only a client sets its variables.
func modelsOf(configFile string) []embedding.Endpoint {
	cfg, err := config.Load(configFile)
	if err != nil {
		return nil
	}
	return cfg.Embeddings
}
