// Package router finds the few tools of a catalog that fit a request, and
// renders each as a ChoiceCard: one short line in place of a schema.
//
// [New] indexes a catalog, [Router.Search] ranks its tools, and [Card] renders
// one. Ranking is lexical and deterministic, and needs no model or network.
package router

import (
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/rawjson"
	"contextweaver/internal/schema"
	"contextweaver/internal/search"
)

const (
	defaultLimit = 5
	// maxTextBytes is how much of a query, and of each field of a tool, is read.
	maxTextBytes = 16 << 10
)

// How much a word counts in each field of a tool.
const (
	nameWeight        = 3
	descriptionWeight = 1
	serverWeight      = 1.5
	aboutServerWeight = 0.3
	paramNameWeight   = 0.5
	paramTextWeight   = 0.3
)

// A Router ranks the tools of one catalog. It is safe for concurrent use.
type Router struct {
	tools []*catalog.Tool // in order of id, which makes the index break ties by id
	index *search.Index
}

// Options narrow a search.
type Options struct {
	// Limit is the most matches to return. Zero or less means 5.
	Limit int
	// Allow leaves out the tools for which it returns false. Nil allows all.
	Allow func(*catalog.Tool) bool
}

// A Match is a tool that shares words with a query.
type Match struct {
	Tool *catalog.Tool
	// Score is above zero, and comparable only within one search.
	Score float64
}

// New indexes the names, descriptions and parameters of a catalog's tools, and
// the names and descriptions of their servers. It compiles no schema.
func New(c *catalog.Catalog) *Router {
	about := map[string]string{}
	for _, server := range c.Servers() {
		about[server.Name] = head(server.Description)
	}
	tools := slices.SortedFunc(slices.Values(c.Tools()), func(a, b *catalog.Tool) int { return strings.Compare(a.ID, b.ID) })
	builder := search.NewBuilder(nameWeight, descriptionWeight, serverWeight, aboutServerWeight, paramNameWeight, paramTextWeight)
	for _, tool := range tools {
		names, text := paramFields(tool)
		builder.Add(head(tool.Name), head(tool.Description), tool.Server, about[tool.Server], head(names), head(text))
	}
	return &Router{tools: tools, index: builder.Build()}
}

// paramFields returns the names of a tool's parameters, and their descriptions and allowed values.
func paramFields(tool *catalog.Tool) (string, string) {
	var names, text []byte
	for _, param := range schema.Params(tool.InputSchema) {
		names = append(append(names, param.Name...), ' ')
		text = append(append(text, param.Description...), ' ')
		for _, value := range param.Values {
			text = append(rawjson.AppendUnquoted(text, value), ' ')
		}
	}
	return string(names), string(text)
}

// Search returns the tools that best fit the first 16 KiB of a query, best
// first and ties by id. It returns none if no tool shares a word with it.
func (r *Router) Search(query string, opts Options) []Match {
	if opts.Limit <= 0 {
		opts.Limit = defaultLimit
	}
	var allow func(doc int) bool
	if opts.Allow != nil {
		allow = func(doc int) bool { return opts.Allow(r.tools[doc]) }
	}
	hits := r.index.Search(search.Terms(head(query)), opts.Limit, allow)
	matches := make([]Match, len(hits))
	for i, hit := range hits {
		matches[i] = Match{Tool: r.tools[hit.Doc], Score: hit.Score}
	}
	return matches
}

func head(text string) string {
	return text[:min(len(text), maxTextBytes)]
}
