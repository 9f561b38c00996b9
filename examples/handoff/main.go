// Handoff has one agent begin a task, and another, on a gateway of its own, take it over.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"contextweaver/examples/internal/company"
	"contextweaver/gateway"
)

func main() {
	var episode struct {
		ID string `json:"episode_id"`
	}
	first := func(ctx context.Context, g *gateway.Gateway) error {
		created := g.Execute(ctx, gateway.Call{ToolID: "weaver.create_episode", Args: []byte(`{"task_description": "Find out why C-12345 downgraded"}`)})
		if created.IsError() || json.Unmarshal([]byte(created.Text()), &episode) != nil {
			return errors.New(created.Text())
		}
		// These become steps by themselves. The second one fails.
		g.Execute(ctx, gateway.Call{ToolID: "bigquery.run_query", Args: []byte(`{"sql": "SELECT * FROM billing.mrr_changes"}`), Episode: episode.ID})
		g.Execute(ctx, gateway.Call{ToolID: "pagerduty.list_incidents", Episode: episode.ID})
		return show(g.Execute(ctx, gateway.Call{
			ToolID: "weaver.checkpoint_episode",
			Args:   fmt.Appendf(nil, `{"episode_id": %q, "note": "Found the day. Next: look for a ticket before it."}`, episode.ID),
		}))
	}
	second := func(ctx context.Context, g *gateway.Gateway) error {
		return show(g.Execute(ctx, gateway.Call{ToolID: "weaver.resume_from_handoff", Args: fmt.Appendf(nil, `{"episode_id": %q}`, episode.ID)}))
	}
	company.Run(first, second)
}

func show(result gateway.Result) error {
	if result.IsError() {
		return errors.New(result.Text())
	}
	fmt.Println(result.Text())
	return nil
}
