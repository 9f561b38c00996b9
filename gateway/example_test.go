package gateway_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/gateway"
)

func Example() {
	ctx := context.Background()
	builds := mcp.NewServer(&mcp.Implementation{Name: "builds"}, nil)
	mcp.AddTool(builds, &mcp.Tool{Name: "read_log", Description: "Read the build log."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			noise := strings.Repeat("INFO compiled a file\n", 1000)
			text := &mcp.TextContent{Text: noise + "ERROR disk is full\n" + noise}
			return &mcp.CallToolResult{Content: []mcp.Content{text}}, nil, nil
		})
	stateDir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(stateDir)

	g, err := gateway.Open(ctx, gateway.Options{
		Config:   "builtins: []",
		StateDir: stateDir,
		Servers:  map[string]*mcp.Server{"builds": builds},
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer g.Close()

	fmt.Println(g.Browse(ctx, gateway.Query{Text: "build logs"}).Text())
	result := g.Execute(ctx, gateway.Call{ToolID: "builds.read_log"})
	fmt.Println(result.Summary.Facts[0].Text)
	fmt.Print(g.View(ctx, gateway.View{Handle: result.Handle, Lines: "1000-1001"}).Text())
	// Output:
	// builds.read_log() Read the build log.
	// ERROR disk is full
	// INFO compiled a file
	// ERROR disk is full
}
