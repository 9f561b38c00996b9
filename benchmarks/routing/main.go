// Routing measures how often the right tool is among the cards that a query gets,
// beside plain BM25. Run it with `make benchmark-routing`.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/search/embedding"
)

func main() {
	folder := flag.String("sets", "", "a `folder` of sets, each a folder with catalog.json and queries.jsonl")
	url := flag.String("embeddings", "", "the `URL` of an OpenAI-compatible endpoint; its key is read from EMBEDDINGS_API_KEY")
	model := flag.String("model", "", "the `name` of its model; without a URL, the name or folder of an installed one")
	snapshots := flag.String("catalogs", "", "a `folder` of snapshots, to ask for what absent.txt and present.txt list")
	flag.Parse()
	var client *embedding.Client
	switch {
	case *url != "":
		client = embedding.NewClient(embedding.Endpoint{URL: *url, Model: *model, APIKey: os.Getenv("EMBEDDINGS_API_KEY")}.NewModel(), nil, nil)
	case *model != "":
		client = embedding.NewClient(embedding.NewLocal(*model), nil, nil)
	}
	err := run(os.Stdout, *folder, client)
	if err == nil && *snapshots != "" {
		err = runRequests(os.Stdout, *snapshots, client)
	}
	if err != nil {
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
	fmt.Fprintln(out, "| Set | Ranking | Recall@1 | Recall@5 | MRR | Tokens | Wrongly doubted | Rightly doubted |")
	fmt.Fprintln(out, "|---|---|--:|--:|--:|--:|--:|--:|")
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
		cells := "|"
		if r.doubts != (doubts{}) {
			cells = fmt.Sprintf("%.1f | %.1f", 100*r.doubts.wrong, 100*r.doubts.right)
		}
		fmt.Fprintf(out, "| %s | %s | %.1f | %.1f | %.3f | %.0f | %s |\n",
			name, r.ranking, 100*r.recall1, 100*r.recall5, r.mrr, r.tokens, cells)
	}
}

func compare(s set, distractors []catalog.Server, client *embedding.Client) ([]row, error) {
	alone := catalog.New(s.servers...)
	r := newSearcher(alone, nil)
	lessons, rest := halve(s.queries)
	taught := r
	taught.router = r.router.Learn(lessons)
	rows := []row{
		{"plain BM25", measure(s.queries, plainBM25(alone.Tools()))},
		{"offline", measureWithDoubts(s, nil)},
		{"half, before learning", measure(rest, r.rank)},
		{"half, after learning", measure(rest, taught.rank)},
	}
	if distractors != nil {
		withDistractors := catalog.New(slices.Concat(s.servers, distractors)...)
		rows = append(rows,
			row{"plain BM25, distractors", measure(s.queries, plainBM25(withDistractors.Tools()))},
			row{"offline, distractors", measure(s.queries, newSearcher(withDistractors, nil).rank)})
	}
	if client == nil {
		return rows, nil
	}
	embedded, err := embed(client, alone.Tools(), s.queries)
	if err != nil {
		return nil, err
	}
	return append(rows, row{"with embeddings", measureWithDoubts(s, embedded)}), nil
}
