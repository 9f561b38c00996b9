package main

import (
	_ "embed"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/search/embedding"
)

// These requests are model-labelled, for the 19 servers that docs/routing.md names.
var (
	//go:embed absent.txt
	absentRequests string
	//go:embed present.txt
	presentRequests string
)

// doubts are shares of queries whose reply says that no tool may fit.
type doubts struct {
	wrong float64 // of those that are shown a right tool
	right float64 // of all, once their right tools are taken out of the catalog
}

func measureWithDoubts(s set, v *vectors) figures {
	whole := newSearcher(catalog.New(s.servers...), v)
	f := measure(s.queries, whole.rank)
	lacking := map[string]searcher{} // by the tools that it lacks
	var shown, wrong, right float64
	for _, q := range s.queries {
		if slices.ContainsFunc(whole.rank(q.Text), q.wants) {
			shown++
			if whole.doubts(q.Text) {
				wrong++
			}
		}
		gold := strings.Join(q.Gold, " ")
		if _, built := lacking[gold]; !built {
			lacking[gold] = newSearcher(without(s.servers, q.wants), v)
		}
		if lacking[gold].doubts(q.Text) {
			right++
		}
	}
	f.doubts = doubts{wrong: wrong / max(shown, 1), right: right / float64(len(s.queries))}
	return f
}

func (q query) wants(tool *catalog.Tool) bool { return slices.Contains(q.Gold, tool.ID) }

func without(servers []catalog.Server, drop func(*catalog.Tool) bool) *catalog.Catalog {
	servers = slices.Clone(servers)
	for i, server := range servers {
		servers[i].Tools = slices.DeleteFunc(slices.Clone(server.Tools), drop)
	}
	return catalog.New(servers...)
}

// runRequests counts the requests that are doubted, over all the snapshots in a folder.
func runRequests(out io.Writer, folder string, client *embedding.Client) error {
	all, err := loadSnapshots(folder)
	if err != nil {
		return err
	}
	absent, present := readRequests(absentRequests), readRequests(presentRequests)
	report := func(ranking string, v *vectors) {
		s := newSearcher(all, v)
		fmt.Fprintf(out, "| %s | %d of %d | %d of %d |\n",
			ranking, countDoubted(s, absent), len(absent), countDoubted(s, present), len(present))
	}
	fmt.Fprintln(out, "\n| Ranking | Absent, doubted | Present, doubted |\n|---|--:|--:|")
	report("offline", nil)
	if client == nil {
		return nil
	}
	embedded, err := embed(client, all.Tools(), slices.Concat(absent, present))
	if err != nil {
		return err
	}
	report("with embeddings", embedded)
	return nil
}

func loadSnapshots(folder string) (*catalog.Catalog, error) {
	files, _ := filepath.Glob(filepath.Join(folder, "*.json")) // a bad pattern finds nothing
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no snapshot that ends in .json", folder)
	}
	var all []catalog.Server
	for _, file := range files {
		servers, err := catalog.Load(file)
		if err != nil {
			return nil, err
		}
		all = append(all, servers...)
	}
	return catalog.New(all...), nil
}

func readRequests(lines string) (requests []query) {
	for line := range strings.Lines(lines) {
		requests = append(requests, query{Text: strings.TrimSpace(line)})
	}
	return requests
}

func countDoubted(s searcher, requests []query) (n int) {
	for _, q := range requests {
		if s.doubts(q.Text) {
			n++
		}
	}
	return n
}
