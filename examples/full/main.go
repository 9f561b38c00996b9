// Full finds a tool, reads its schema, calls it, and queries the stored result.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

func main() {
	ctx := context.Background()
	// With no StateDir, the gateway would use the user's own store.
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "firewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  map[string]*mcp.Server{"warehouse": newWarehouse()},
	})
	if err != nil {
		log.Fatal(err)
	}
	err = explainRevenue(ctx, g)
	if err := errors.Join(err, g.Close(), os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

func explainRevenue(ctx context.Context, g *gateway.Gateway) error {
	fmt.Println(g.Browse(ctx, gateway.Query{Text: "query a customer's MRR history", Limit: 3}).Text())
	fmt.Println(g.Hydrate(ctx, "warehouse.run_query").Text())

	result := g.Execute(ctx, gateway.Call{
		ToolID: "warehouse.run_query",
		Args:   []byte(`{"sql": "SELECT * FROM mrr_changes"}`),
		Intent: "Why did the MRR drop?",
	})
	if result.IsError() {
		return errors.New(result.Text())
	}
	fmt.Println(result.Text())

	total := g.View(ctx, gateway.View{Handle: result.Handle, JQ: "map(.mrr_delta_usd) | add"})
	if total.IsError() {
		return errors.New(total.Text())
	}
	fmt.Print("Net change over all rows: ", total.Text())
	return nil
}
