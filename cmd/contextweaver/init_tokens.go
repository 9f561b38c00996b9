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
func (a *app) definitionTokens(cmd *cobra.Command) string {
	fmt.Fprintln(os.Stderr, "Starting the servers to count their tools…")
	before, down, errBefore := a.listedTools(cmd, config.ModeTransparent, true)
	after, _, errAfter := a.listedTools(cmd, a.mode, false)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return fmt.Sprintf("The tokens of tool definitions could not be counted: %v", err)
	}
	// Clients prefix names much as transparent mode does, but they list none of the gateway's tools.
	before = slices.DeleteFunc(before, func(tool json.RawMessage) bool {
		return !bytes.Contains(rawjson.Get(tool, "name"), []byte("__"))
	})
	report := fmt.Sprintf("Tool definitions: %d tokens before (%d tools), %d tokens after.", tokensOf(before), len(before), tokensOf(after))
	if down != "" {
		return down + "\nThose are not counted; 'contextweaver doctor' gives the fix.\n" + report
	}
	return report
}

// listedTools returns what a client sees in a mode. If it waits for the servers, it names those that are down.
func (a app) listedTools(cmd *cobra.Command, mode string, wait bool) (tools []json.RawMessage, down string, err error) {
	a.mode = mode
	err = a.withGateway(cmd, func(g *gateway.Gateway) error {
		if wait {
			ctx, cancel := context.WithTimeout(cmd.Context(), measureTimeout)
			defer cancel()
			if _, err := snapshot.Live(ctx, g); err != nil {
				down = err.Error()
			}
		}
		var reply bytes.Buffer
		if err := g.Serve(cmd.Context(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), &reply); err != nil {
			return err
		}
		return json.Unmarshal(rawjson.Get(reply.Bytes(), "result", "tools"), &tools)
	})
	return tools, down, err
}

func tokensOf(tools []json.RawMessage) (count int) {
	for _, tool := range tools {
		count += tokens.Count(string(tool))
	}
	return count
}
