// Package company gives the examples something to call: the demo's servers, behind a gateway or alone.
package company

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
	"contextweaver/internal/cli/demo"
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
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "builtins: [context, episodes]\nfirewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  servers(),
	})
	if err != nil {
		return err
	}
	return errors.Join(agent(ctx, g), g.Close())
}

// Remote serves one of the servers over HTTP, on this machine.
func Remote(name string) *httptest.Server {
	server := servers()[name]
	return httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
}

func servers() map[string]*mcp.Server {
	servers, _, err := demo.Company{DowngradeDay: 47}.Servers()
	if err != nil {
		log.Fatal(err)
	}
	return servers
}
