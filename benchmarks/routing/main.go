// Routing measures how often the right tool is among the cards that a query gets,
// beside plain BM25. Run it with `make benchmark-routing`.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/search/embedding"
	"contextweaver/router"
)

func main() {
	folder := flag.String("sets", "", "a `folder` of sets, each a folder with catalog.json and queries.jsonl")
	url := flag.String("embeddings", "", "the `URL` of an OpenAI-compatible endpoint; its key is read from EMBEDDINGS_API_KEY")
	model := flag.String("model", "", "the `name` of its model")
	flag.Parse()
	var client *embedding.Client
	if *url != "" {
		client = embedding.New(embedding.Options{URL: *url, Model: *model, APIKey: os.Getenv("EMBEDDINGS_API_KEY")})
	}
	if err := run(os.Stdout, *folder, client); err != nil {
		fmt.Fprintln(os.Stderr, "routing:", err)
		os.Exit(1)
	}
}

// A row is one ranking's figures on one set.
type row struct {
	ranking string
	figures
}

func run(out io.Writer, folder string, client *embedding.Client) error {
	sets, distractors, err := loadSets(folder)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Set | Ranking | Recall@1 | Recall@5 | MRR | Tokens |\n|---|---|--:|--:|--:|--:|")
	var means []row
	for _, s := range sets {
		rows, err := compare(s, distractors, client)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		printRows(out, s.name, rows)
		for i, r := range rows {
			if i == len(means) {
				means = append(means, row{ranking: r.ranking})
			}
			means[i].add(r.figures, 1/float64(len(sets)))
		}
	}
	if len(sets) > 1 {
		printRows(out, "mean", means)
	}
	return nil
}

func printRows(out io.Writer, name string, rows []row) {
	for _, r := range rows {
		fmt.Fprintf(out, "| %s | %s | %.1f | %.1f | %.3f | %.0f |\n", name, r.ranking, 100*r.recall1, 100*r.recall5, r.mrr, r.tokens)
	}
}

func compare(s set, distractors []catalog.Server, client *embedding.Client) ([]row, error) {
	alone := catalog.New(s.servers...)
	r := router.New(alone)
	lessons, rest := halve(s.queries)
	rows := []row{
		{"plain BM25", measure(s.queries, plainBM25(alone.Tools()))},
		{"offline", measure(s.queries, routed(r, nil))},
		{"half, before learning", measure(rest, routed(r, nil))},
		{"half, after learning", measure(rest, routed(r.Learn(lessons), nil))},
	}
	if distractors != nil {
		withDistractors := catalog.New(slices.Concat(s.servers, distractors)...)
		rows = append(rows,
			row{"plain BM25, distractors", measure(s.queries, plainBM25(withDistractors.Tools()))},
			row{"offline, distractors", measure(s.queries, routed(router.New(withDistractors), nil))})
	}
	if client == nil {
		return rows, nil
	}
	similarity, err := similarities(client, alone.Tools(), s.queries)
	if err != nil {
		return nil, err
	}
	return append(rows, row{"with embeddings", measure(s.queries, routed(r, similarity))}), nil
}

// similarities embeds tools and queries, and returns a function for a query's cosine to each tool.
func similarities(client *embedding.Client, tools []*catalog.Tool, queries []query) (func(string) []float32, error) {
	var texts []string
	for _, tool := range tools {
		texts = append(texts, embedding.ToolText(tool))
	}
	position := map[string]int{}
	for _, q := range queries {
		position[q.Text] = len(texts)
		texts = append(texts, q.Text)
	}
	vectors, err := client.Embed(context.Background(), texts)
	return func(query string) []float32 {
		cosines := make([]float32, len(tools))
		asked := vectors[position[query]]
		for doc := range tools {
			for i, x := range vectors[doc] {
				cosines[doc] += x * asked[i]
			}
		}
		return cosines
	}, err
}
