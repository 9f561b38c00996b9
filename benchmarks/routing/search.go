package main

import (
	"context"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/search/embedding"
	"contextweaver/router"
)

// vectors are those of a set's tools, by id, and of its queries, by text.
type vectors struct{ tools, queries map[string][]float32 }

func embed(client *embedding.Client, tools []*catalog.Tool, queries []query) (*vectors, error) {
	var texts []string
	for _, tool := range tools {
		texts = append(texts, embedding.ToolText(tool))
	}
	for _, q := range queries {
		texts = append(texts, q.Text)
	}
	all, err := client.Embed(context.Background(), texts)
	if err != nil {
		return nil, err
	}
	v := &vectors{tools: map[string][]float32{}, queries: map[string][]float32{}}
	for i, tool := range tools {
		v.tools[tool.ID] = all[i]
	}
	for i, q := range queries {
		v.queries[q.Text] = all[len(tools)+i]
	}
	return v, nil
}

// A searcher searches one catalog, by words alone if it has no vectors.
type searcher struct {
	router  *router.Router
	tools   []*catalog.Tool
	vectors *vectors
}

func newSearcher(c *catalog.Catalog, v *vectors) searcher {
	return searcher{router: router.New(c), tools: c.Tools(), vectors: v}
}

func (s searcher) search(query string) []router.Match {
	opts := router.Options{Limit: cards}
	if s.vectors != nil {
		for _, tool := range s.tools {
			opts.Similarity = append(opts.Similarity, embedding.Dot(s.vectors.queries[query], s.vectors.tools[tool.ID]))
		}
	}
	return s.router.Search(query, opts)
}

func (s searcher) rank(query string) (tools []*catalog.Tool) {
	for _, match := range s.search(query) {
		tools = append(tools, match.Tool)
	}
	return tools
}

// doubts reports whether the reply would start with "No tool fits" or "Weak matches".
func (s searcher) doubts(query string) bool {
	return !slices.ContainsFunc(s.search(query), func(match router.Match) bool { return !match.Weak })
}
