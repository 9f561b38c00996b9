package upstream_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/upstream"
)

// greeter is a server with one tool.
func greeter() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "greeter"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(_ context.Context, _ *mcp.CallToolRequest, args struct{ Name string }) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Hello, " + args.Name}}}, nil, nil
	})
	return server
}

func Example() {
	ctx := context.Background()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return greeter() }, nil))
	defer remote.Close()

	server, err := upstream.Start(ctx, upstream.Options{Name: "people", URL: remote.URL})
	if err != nil {
		log.Print(err)
		return
	}
	defer server.Close()

	tool := server.Tools().Tools[0]
	result, err := server.Call(ctx, tool.Name, []byte(`{"Name": "Ada"}`))
	fmt.Println(tool.ID, "said:", result.Text(), err)
	// Output: people.greet said: Hello, Ada <nil>
}
