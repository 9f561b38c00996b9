// Full finds a tool, reads its schema, calls it, and queries the stored result.
package main

import (
	"context"
	"errors"
	"fmt"

	"contextweaver/examples/internal/company"
	"contextweaver/gateway"
)

func main() { company.Run(explainRevenue) }

func explainRevenue(ctx context.Context, g *gateway.Gateway) error {
	fmt.Println(g.Browse(ctx, gateway.Query{Text: "query a customer's MRR history", Limit: 3}).Text())
	fmt.Println(g.Hydrate(ctx, "bigquery.run_query").Text())

	result := g.Execute(ctx, gateway.Call{
		ToolID: "bigquery.run_query",
		Args:   []byte(`{"sql": "SELECT * FROM billing.mrr_changes"}`),
		Intent: "Why did the MRR drop?",
	})
	if result.IsError() {
		return errors.New(result.Text())
	}
	fmt.Println(result.Text())

	total := g.View(ctx, gateway.View{Handle: result.Handle, JQ: "map(.mrr_delta_usd) | add"})
	fmt.Print("Net change over all rows: ", total.Text())
	return nil
}
