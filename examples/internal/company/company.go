// Package company gives the examples a gateway with something behind it.
package company

import (
	"context"
	"errors"
	"log"
	"os"

	"contextweaver/gateway"
	"contextweaver/internal/demo"
)

// An Agent is a program's use of a gateway.
type Agent func(context.Context, *gateway.Gateway) error

// Run gives each agent in turn a new gateway, on one store, in front of the demo's ten invented servers, and
// exits if one fails. A program of your own would name its servers in a config, or bring its own *mcp.Server values.
func Run(agents ...Agent) {
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	for _, agent := range agents {
		if err == nil {
			err = run(context.Background(), stateDir, agent)
		}
	}
	if err = errors.Join(err, os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, stateDir string, agent Agent) error {
	servers, _, err := demo.Company{DowngradeDay: 47}.Servers()
	if err != nil {
		return err
	}
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "builtins: [context, episodes]\nfirewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  servers,
	})
	if err != nil {
		return err
	}
	return errors.Join(agent(ctx, g), g.Close())
}
