// Multi gathers the facts of four calls, and builds the prompt that answers the last question.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
	"contextweaver/prompt"
)

// turns are the user's questions, each with the log that an agent would read for it.
var turns = []struct{ question, service string }{
	{"Why did the MRR of C-12345 drop?", "billing"},
	{"Is there a ticket from C-12345?", "tickets"},
	{"Why did the exports of C-12345 fail?", "exports"},
	{"Did a deploy break the exports, and cause the downgrade of C-12345?", "deploys"},
}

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
		Servers:  map[string]*mcp.Server{"logs": newLogServer()},
	})
	if err != nil {
		log.Fatal(err)
	}
	err = investigate(ctx, g)
	if err := errors.Join(err, g.Close(), os.RemoveAll(stateDir)); err != nil {
		log.Fatal(err)
	}
}

func investigate(ctx context.Context, g *gateway.Gateway) error {
	var history []prompt.Item
	for _, turn := range turns {
		args := fmt.Sprintf(`{"service": %q}`, turn.service)
		result := g.Execute(ctx, gateway.Call{ToolID: "logs.read", Args: []byte(args), Intent: turn.question})
		if result.Summary == nil {
			return errors.New("expected a large result, got: " + result.Text())
		}
		history = append(history,
			prompt.Item{Kind: prompt.User, Text: turn.question},
			prompt.Item{Kind: prompt.ToolCall, ID: turn.service, Text: "logs.read " + args},
			prompt.Item{
				Kind:   prompt.ToolResult,
				ID:     result.Handle,
				Parent: turn.service,
				Text:   result.Summary.Overview,
				Handle: result.Handle,
			})
		for _, fact := range result.Summary.Facts {
			history = append(history, prompt.Item{Kind: prompt.Fact, Parent: result.Handle, Text: fact.Text})
		}
	}
	answer := prompt.Build(history, prompt.Options{Phase: prompt.Answer, Budget: 800})
	fmt.Println(answer.Text)
	fmt.Printf("%d tokens; %d items kept, %d dropped\n", answer.Tokens, len(answer.Kept), len(answer.Dropped))
	return nil
}
