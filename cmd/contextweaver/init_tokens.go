package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/cli/snapshot"
)

// measureTimeout bounds the wait for servers to list their tools.
const measureTimeout = 30 * time.Second

// definitionTokens compares the servers' tool definitions with the gateway's, or says why it cannot.
// It opens the gateway once in each mode, because the mode is fixed when a gateway opens.
func (a *app) definitionTokens(cmd *cobra.Command) string {
	fmt.Fprintln(os.Stderr, "Starting the servers to count their tools…")
	before, down, errBefore := a.serverTools(cmd)
	after, errAfter := a.gatewayTools(cmd)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return fmt.Sprintf("The tokens of tool definitions could not be counted: %v", err)
	}
	report := fmt.Sprintf("Tool definitions: %d tokens before (%d tools), %d tokens after.",
		tokensOf(before), len(before), tokensOf(after))
	if down != "" {
		return down + "\nThose are not counted; 'contextweaver doctor' gives the fix.\n" + report
	}
	return report
}

// serverTools returns about what a client lists with no gateway, and describes the servers that are down.
func (a *app) serverTools(cmd *cobra.Command) (tools []json.RawMessage, down string, err error) {
	transparent := *a
	transparent.mode = config.ModeTransparent
	err = transparent.withGateway(cmd, func(g *gateway.Gateway) (err error) {
		ctx, cancel := context.WithTimeout(cmd.Context(), measureTimeout)
		defer cancel()
		if _, err := snapshot.Live(ctx, g); err != nil {
			down = err.Error()
		}
		tools, err = listTools(cmd.Context(), g)
		return err
	})
	// Clients prefix names much as transparent mode does. Only the gateway's own tools have no prefix.
	tools = slices.DeleteFunc(tools, func(tool json.RawMessage) bool {
		return !bytes.Contains(rawjson.Get(tool, "name"), []byte("__"))
	})
	return tools, down, err
}

// gatewayTools returns what a client lists through the gateway, as it is configured.
func (a *app) gatewayTools(cmd *cobra.Command) (tools []json.RawMessage, err error) {
	err = a.withGateway(cmd, func(g *gateway.Gateway) (err error) {
		tools, err = listTools(cmd.Context(), g)
		return err
	})
	return tools, err
}

func listTools(ctx context.Context, g *gateway.Gateway) (tools []json.RawMessage, err error) {
	request := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	var reply bytes.Buffer
	if err := g.Serve(ctx, request, &reply); err != nil {
		return nil, err
	}
	err = json.Unmarshal(rawjson.Get(reply.Bytes(), "result", "tools"), &tools)
	return tools, err
}

func tokensOf(tools []json.RawMessage) (count int) {
	for _, tool := range tools {
		count += tokens.Count(string(tool))
	}
	return count
}
