// Parts builds the tools of an agent's loop from the packages beneath the gateway.
// Where a model would choose, the choices are written out.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/artifacts"
	"contextweaver/catalog"
	"contextweaver/firewall"
	"contextweaver/router"
	"contextweaver/upstream"
)

const question = "Why did the MRR drop?"

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// A real program would give the URL or the command of a server that exists.
	warehouse := newWarehouse()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return warehouse }, nil))
	defer remote.Close()
	server, err := upstream.Start(ctx, upstream.Options{Name: "warehouse", URL: remote.URL})
	if err != nil {
		return err
	}
	defer server.Close()

	stateDir, err := os.MkdirTemp("", "contextweaver-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	store, err := artifacts.Open(ctx, artifacts.Options{StateDir: stateDir})
	if err != nil {
		return err
	}
	defer store.Close()

	// The program's own tools rank beside the server's.
	askUser, err := catalog.ParseTool("app", []byte(`{"name": "ask_user", "description": "Ask the user which query to run."}`))
	if err != nil {
		return err
	}
	tools := catalog.New(server.Tools(), catalog.Server{Name: "app", Tools: []*catalog.Tool{askUser}})
	for _, match := range router.New(tools).Search("run a SQL query", router.Options{Limit: 3}) {
		fmt.Println(router.Card(match.Tool))
	}

	rows, err := call(ctx, server, tools, "warehouse.run_query", `{"sql": "SELECT * FROM mrr_changes"}`)
	if err != nil {
		return err
	}
	handle, err := store.Put(ctx, rows)
	if err != nil {
		return err
	}
	fmt.Println(firewall.Summarize(rows, firewall.Options{Intent: question, Budget: 200, Handle: handle}).Text)

	page, err := store.View(ctx, handle, artifacts.Selector{Grep: "downgrade"})
	if errors.Is(err, artifacts.ErrBadSelector) || errors.Is(err, artifacts.ErrNotFound) {
		page.Note = err.Error() // the model's own mistake, which it can correct
	} else if err != nil {
		return err
	}
	fmt.Println(page.Data + page.Note)
	return nil
}

// call checks what the model asked for, and returns the tool's text.
func call(ctx context.Context, server *upstream.Server, tools *catalog.Catalog, id, args string) ([]byte, error) {
	tool, ok := tools.Tool(id)
	if !ok {
		return nil, fmt.Errorf("there is no tool %s", id)
	}
	checked, err := tool.Check([]byte(args))
	if err != nil {
		return nil, err
	}
	result, err := server.Call(ctx, tool.Name, checked)
	switch {
	case errors.Is(err, upstream.ErrUnavailable):
		return nil, fmt.Errorf("%s did not run, and may be tried again: %w", id, err)
	case err != nil:
		return nil, fmt.Errorf("%s may have run: %w", id, err)
	case result.IsError():
		return nil, errors.New(result.Text())
	}
	return []byte(result.Text()), nil
}
