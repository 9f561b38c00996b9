// Serve gives agents the gateway over HTTP and a person the dashboard, and reloads its config on SIGHUP.
//
//	go run ./examples/serve -for 1h
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

var duration = flag.Duration("for", time.Second, "how long to serve")

func main() {
	flag.Parse()
	ctx := context.Background()
	// With no StateDir, the gateway would use the user's own store.
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "mode: gateway",
		StateDir: stateDir,
		Servers:  map[string]*mcp.Server{"clock": newClock()},
	})
	if err != nil {
		log.Fatal(err)
	}
	err = serve(ctx, g)
	if err := errors.Join(err, g.Close(), os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, g *gateway.Gateway) error {
	for server, err := range g.Servers(ctx) {
		if err != nil {
			return fmt.Errorf("%s is down: %w", server.Name, err)
		}
	}
	agents, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer agents.Close()
	people, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("Tools: %d, at http://%s/mcp\n", len(g.Catalog().Tools()), agents.Addr())

	ctx, stop := context.WithTimeout(ctx, *duration)
	defer stop()
	ended := make(chan error)
	go func() { ended <- g.ServeListener(ctx, agents) }()
	go func() { ended <- g.ServeDashboard(ctx, people, func(link string) { fmt.Println("Dashboard:", link) }) }()

	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	for {
		select {
		case <-hangups: // with Options.ConfigFile in place of Config, this reads the file again
			if err := g.Reload(); err != nil {
				fmt.Println("The old config stays:", err)
			}
		case err := <-ended:
			stop()
			return errors.Join(err, <-ended)
		}
	}
}
