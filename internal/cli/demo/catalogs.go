package demo

import (
	"context"
	"fmt"
	"strings"

	"contextweaver/catalog"
	"contextweaver/catalogs"
	"contextweaver/gateway"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/tokens"
)

func loadCatalog(name string) ([]catalog.Server, error) {
	data, err := catalogs.FS.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return catalog.Parse(name, data)
}

// runRealCatalogs finds and hydrates tools of three real servers, from their snapshot.
func runRealCatalogs(ctx context.Context, s *session) error {
	var listed [][]byte
	for _, tool := range catalog.New(s.snapshot...).Tools() {
		listed = append(listed, tool.Raw)
	}
	everything := tokens.Count(string(rawjson.Array(listed...)))
	ownTools, err := s.listedTokens(ctx)
	if err != nil {
		return err
	}
	s.step("Three real servers, from their snapshot", fmt.Sprintf(
		"Listing their %d tools takes %d tokens. The gateway's five take %d.", len(listed), everything, ownTools))

	queries := []string{"rename a file", "add two numbers", "search the knowledge graph"}
	spent := 0
	for _, query := range queries {
		cards, err := text(s.Browse(ctx, gateway.Query{Text: query}))
		if err != nil {
			return err
		}
		toolID, _, _ := strings.Cut(cards, "(")
		hydrated, err := text(s.Hydrate(ctx, toolID))
		if err != nil {
			return err
		}
		spent += tokens.Count(cards) + tokens.Count(hydrated)
		s.step(fmt.Sprintf("tool_browse(%q), then tool_hydrate(%q)", query, toolID), cards+"\n\n"+hydrated)
	}
	perTask := ownTools + spent/len(queries)
	s.figures([]figure{
		{"catalog_tools", len(listed)},
		{"list_all_tokens", everything},
		{"gateway_tokens_per_task", perTask},
		{"tokens_saved", everything - perTask},
		{"tokens_saved_pct", fmt.Sprintf("%.1f", 100-100*float64(perTask)/float64(everything))},
	})
	return nil
}

// listedTokens returns the size of the gateway's own tools, as a client gets them.
func (s *session) listedTokens(ctx context.Context) (int, error) {
	var reply strings.Builder
	err := s.Serve(ctx, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), &reply)
	return tokens.Count(string(rawjson.Get([]byte(reply.String()), "result", "tools"))), err
}
