// Serve gives agents the gateway over HTTP and a person the dashboard, and reloads its config on SIGHUP.
//
//	go run ./examples/serve -for 1h
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"contextweaver/examples/internal/company"
	"contextweaver/gateway"
)

var life = flag.Duration("for", time.Second, "how long to serve")

func main() {
	flag.Parse()
	company.Run(serve)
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
	fmt.Printf("%d tools at http://%s/mcp\n", len(g.Catalog().Tools()), agents.Addr())

	ctx, stop := context.WithTimeout(ctx, *life)
	defer stop()
	ended := make(chan error)
	go func() { ended <- g.ServeListener(ctx, agents) }()
	go func() { ended <- g.ServeDashboard(ctx, people, func(link string) { fmt.Println("Dashboard:", link) }) }()

	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	for {
		select {
		case <-hangups:
			if err := g.Reload(); err != nil {
				fmt.Println("The old config stays:", err)
			}
		case err := <-ended:
			stop()
			return errors.Join(err, <-ended)
		}
	}
}
