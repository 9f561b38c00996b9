// Package router finds the few tools of a catalog that fit a request, and
// renders each as a ChoiceCard: one short line in place of a schema.
//
// Begin with [New], which indexes a catalog; [Router.Search] ranks its tools, and
// [Card] renders one. Ranking is deterministic, and needs no model or network.
// [Router.Learn] adds earlier queries to it, and [Options.Similarity] a model's opinion.
//
// Later releases keep every name here and its meaning, and may add fields to
// structs. The ranking and the wording of a card may improve.
package router

import (
	"slices"
	"strings"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/base/argschema"
	"contextweaver/internal/base/fuzzy"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/search/lexical"
)

const (
	defaultLimit = 5
	// maxTextBytes is how much of a query, and of each field of a tool, is read.
	maxTextBytes = 16 << 10
)

// How much a word counts in each field of a tool.
const (
	nameWeight        = 3
	descriptionWeight = 1.3
	serverWeight      = 1.5
	aboutServerWeight = 0.3
	paramNameWeight   = 0.5
	paramTextWeight   = 0.3
	generalJobWeight  = descriptionWeight
)

// A Router ranks the tools of one catalog. It is safe for concurrent use.
type Router struct {
	tools     []*catalog.Tool // a tool's position is its number in the index
	index     *lexical.Index
	named     map[string][]int // by id and by name, in lower case
	speller   *fuzzy.Speller
	scratches *sync.Pool // of *scratch
	learned   learnedQueries
}

// Options narrow a search.
type Options struct {
	// Limit is the most matches to return. Zero or less means 5.
	Limit int
	// Allow leaves out the tools for which it returns false. Nil allows all.
	Allow func(*catalog.Tool) bool
	// Similarity is the cosine of the query's embedding to each tool's, in the
	// order of [catalog.Catalog.Tools], and NaN where it is unknown. It is blended
	// with the score by words. Nil, or any other length, ranks by words alone.
	Similarity []float32
}

// A Match is a tool that fits a query.
type Match struct {
	Tool *catalog.Tool
	// Weak says that the tool answers to little of the query. If every match
	// is weak, the catalog may well have no tool for the job.
	Weak bool
	// ByMeaning says that only [Options.Similarity] found the tool, and no word of the query.
	ByMeaning bool
}

// New indexes the names, descriptions and parameters of a catalog's tools, and
// the names and descriptions of their servers. It compiles no schema.
func New(c *catalog.Catalog) *Router {
	about := map[string]string{}
	for _, server := range c.Servers() {
		about[server.Name] = head(server.Description)
	}
	r := &Router{tools: c.Tools(), named: make(map[string][]int, 2*len(c.Tools())), scratches: &sync.Pool{}}
	r.scratches.New = func() any { return newScratch(len(r.tools)) }
	builder := lexical.NewBuilder(
		nameWeight, descriptionWeight, serverWeight, aboutServerWeight, paramNameWeight, paramTextWeight, generalJobWeight)
	// Reading schemas is a third of the work, and runs beside the rest.
	params := make(chan paramFields, len(r.tools))
	var reader wait.Group
	reader.Go(func() {
		defer close(params) // after a panic too, so that the loop below ends
		for _, tool := range r.tools {
			params <- readParams(tool)
		}
	})
	for doc, tool := range r.tools {
		for _, name := range []string{strings.ToLower(tool.ID), strings.ToLower(tool.Name)} {
			r.named[name] = append(r.named[name], doc)
		}
		p := <-params
		builder.Add(head(tool.Name), head(tool.Description), tool.Server, about[tool.Server],
			head(p.names), head(p.text), p.jobs)
	}
	reader.Wait()
	r.index = builder.Build()
	r.speller = fuzzy.NewSpeller(r.index.Vocabulary())
	return r
}

// paramFields are the names of a tool's parameters, their descriptions and allowed
// values, and the jobs that they fit it for.
type paramFields struct{ names, text, jobs string }

func readParams(tool *catalog.Tool) paramFields {
	names, text := make([]byte, 0, 256), make([]byte, 0, 1024) // on the stack
	params := argschema.Params(tool.InputSchema)
	for _, param := range params {
		names = append(append(names, param.Name...), ' ')
		text = append(append(text, param.Description...), ' ')
		for _, value := range param.Values {
			text = append(rawjson.AppendUnquoted(text, value), ' ')
		}
	}
	return paramFields{string(names), string(text), generalJobs(tool, params)}
}

// Search returns the tools that best fit the first 16 KiB of a query, best
// first and ties by id. It returns none if nothing fits.
func (r *Router) Search(query string, opts Options) []Match {
	if opts.Limit <= 0 {
		opts.Limit = defaultLimit
	}
	query = head(query)
	if strings.TrimSpace(query) == "" {
		return nil
	}
	s := r.scratches.Get().(*scratch)
	defer r.scratches.Put(s)

	q := r.parseQuery(query)
	reserved := r.bestForSteps(s, query, q.concepts, opts)
	if !q.understood {
		q.concepts = nil
	}
	r.score(s, q.concepts)
	copy(s.evidence, s.scores)
	r.addLearned(s.evidence, q.concepts, 1-learnedWeight) // a call has borne these words out
	isNear := func(int) bool { return false }
	if len(opts.Similarity) == len(r.tools) {
		mean := r.blend(s.scores, opts.Similarity)
		isNear = func(doc int) bool { return float64(opts.Similarity[doc])-mean >= convincingMargin }
	}
	named := r.namedBy(query)
	boost(s.scores, named)

	var matches []Match
	for _, doc := range r.choose(s.scores, reserved, opts) {
		match := Match{Tool: r.tools[doc]}
		if !slices.Contains(named, doc) {
			match.ByMeaning = s.evidence[doc] == 0
			match.Weak = s.evidence[doc] < r.convincingScore(q) && !isNear(doc)
		}
		matches = append(matches, match)
	}
	return matches
}

func head(text string) string {
	return text[:min(len(text), maxTextBytes)]
}
