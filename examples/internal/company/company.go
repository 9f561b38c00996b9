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

// Run calls use with a gateway in front of the demo's ten invented servers, and exits if that fails.
// A program of your own would name its servers in a config, or bring its own *mcp.Server values.
func Run(use func(context.Context, *gateway.Gateway) error) {
	if err := run(context.Background(), use); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, use func(context.Context, *gateway.Gateway) error) error {
	servers, _, err := demo.Company{DowngradeDay: 47}.Servers()
	if err != nil {
		return err
	}
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "firewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  servers,
	})
	if err != nil {
		return err
	}
	return errors.Join(use(ctx, g), g.Close())
}
