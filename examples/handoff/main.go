// Handoff has one agent begin a task, and another, on a gateway of its own, take it over.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

func main() {
	ctx := context.Background()
	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		log.Fatal(err)
	}
	// The two gateways have only their state folder in common. They could be in two programs.
	opts := gateway.Options{
		Config:   "builtins: [context, episodes]\nfirewall: {threshold_bytes: 2000, budget_tokens: 200}",
		StateDir: stateDir,
		Servers:  map[string]*mcp.Server{"warehouse": newWarehouse()},
	}

	first, err := gateway.Open(ctx, opts)
	if err != nil {
		log.Fatal(err)
	}
	episodeID, err := begin(ctx, first)
	if err := errors.Join(err, first.Close()); err != nil {
		log.Fatal(err)
	}

	second, err := gateway.Open(ctx, opts)
	if err != nil {
		log.Fatal(err)
	}
	err = resume(ctx, second, episodeID)
	if err := errors.Join(err, second.Close(), os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

// begin opens an episode, works on it, and leaves a note for whoever comes next.
func begin(ctx context.Context, g *gateway.Gateway) (episodeID string, err error) {
	created := g.Execute(ctx, gateway.Call{
		ToolID: "weaver.create_episode",
		Args:   []byte(`{"task_description": "Find out why the customer downgraded"}`),
	})
	if created.IsError() {
		return "", errors.New(created.Text())
	}
	var episode struct {
		ID string `json:"episode_id"`
	}
	if err := json.Unmarshal([]byte(created.Text()), &episode); err != nil {
		return "", err
	}

	// A call that names the episode becomes one of its steps, whether or not it succeeds.
	g.Execute(ctx, gateway.Call{
		ToolID:  "warehouse.run_query",
		Args:    []byte(`{"sql": "SELECT * FROM mrr_changes"}`),
		Episode: episode.ID,
	})

	const note = "Found the day. Next: look for a ticket before it."
	return episode.ID, show(g.Execute(ctx, gateway.Call{
		ToolID: "weaver.checkpoint_episode",
		Args:   fmt.Appendf(nil, `{"episode_id": %q, "note": %q}`, episode.ID, note),
	}))
}

// resume prints what the next agent is told of the work so far.
func resume(ctx context.Context, g *gateway.Gateway, episodeID string) error {
	return show(g.Execute(ctx, gateway.Call{
		ToolID: "weaver.resume_from_handoff",
		Args:   fmt.Appendf(nil, `{"episode_id": %q}`, episodeID),
	}))
}

func show(result gateway.Result) error {
	if result.IsError() {
		return errors.New(result.Text())
	}
	fmt.Println(result.Text())
	return nil
}
