package router

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"contextweaver/catalog"
)

const workshop = `
servers:
  - name: code
    tools:
      - {name: merge_pull_request}
      - {name: list_pull_requests}
      - {name: get_pull_request}
      - {name: close_pull_request}
      - {name: create_pull_request}
      - {name: review_pull_request}
      - {name: run_action}
  - name: desk
    tools:
      - {name: take_screenshot}
      - {name: delete_directory}
      - {name: weatherforecast}
      - {name: notify, description: Post to a channel that many people in the office read each morning}
      - {name: shot, description: "take_screenshot take_screenshot take_screenshot"}
`

func workshopRouter(t *testing.T) *Router {
	t.Helper()
	servers, err := catalog.Parse("s.yaml", []byte(workshop))
	if err != nil {
		t.Fatal(err)
	}
	return New(catalog.New(servers...))
}

func ids(matches []Match) (ids []string) {
	for _, match := range matches {
		ids = append(ids, match.Tool.ID)
	}
	return ids
}

func first(r *Router, query string, opts Options) string {
	opts.Limit = 1
	return strings.Join(ids(r.Search(query, opts)), "")
}

func TestOtherWordsFindATool(t *testing.T) {
	r := workshopRouter(t)
	for query, want := range map[string]string{
		"merge PR":                    "code.merge_pull_request",
		"remove folder":               "desk.delete_directory",
		"dierctory":                   "desk.delete_directory",
		"forecast":                    "desk.weatherforecast",
		"Take_Screenshot":             "desk.take_screenshot",
		"merge it with `desk.notify`": "desk.notify",
		"violin bow auctions":         "",
		"list violins":                "",
	} {
		if got := first(r, query, Options{}); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestEachStepGetsACard(t *testing.T) {
	r := workshopRouter(t)
	const query = "review, close or merge the listed code pull requests then zap it in the office each morning"
	five := ids(r.Search(query, Options{}))
	if !slices.Contains(five, "desk.notify") {
		t.Errorf("the second step has no card: %v", five)
	}
	if more := ids(r.Search(query, Options{Limit: math.MaxInt})); !slices.Equal(more[:5], five) {
		t.Errorf("a higher limit gives %v, not %v and more", more, five)
	}
}

func TestLearnLeavesItsRouterAlone(t *testing.T) {
	r := workshopRouter(t)
	taught := r.Learn(map[string][]string{"code.merge_pull_request": {"land my work"}, "gone.tool": {"land"}, "notify": {"land"}})
	if got := ids(taught.Search("land it", Options{})); !slices.Equal(got, []string{"code.merge_pull_request"}) {
		t.Errorf("after learning: %v", got)
	}
	if got := first(r, "land it", Options{}) + first(taught.Learn(nil), "land it", Options{}); got != "" {
		t.Errorf("without the lesson: %v", got)
	}
}

func TestSimilarityWorksInAnyRange(t *testing.T) {
	r := workshopRouter(t)
	for _, cosines := range [][2]float32{{-0.1, 0.6}, {0.80, 0.83}} {
		similarity := slices.Repeat(cosines[:1], len(r.tools))
		if got := first(r, "umbrella", Options{Similarity: similarity}); got != "" {
			t.Errorf("%v: nothing stands out, yet %q is offered", cosines, got)
		}
		similarity[0], similarity[9] = float32(math.NaN()), cosines[1]
		for query, want := range map[string]string{"umbrella": "desk.weatherforecast", "merge_pull_request": "code.merge_pull_request"} {
			if got := first(r, query, Options{Similarity: similarity}); got != want {
				t.Errorf("%v: %q finds %q, want %q", cosines, query, got, want)
			}
		}
	}
}

// BenchmarkScale draws words by Zipf's law, so that some are in nearly every tool.
func BenchmarkScale(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 20000)
	for i := range words {
		for range 2 + random.IntN(3) {
			words[i] += string([]byte{"bcdfghklmnprstvw"[random.IntN(16)], "aeiou"[random.IntN(5)]})
		}
	}
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	text := func(n int, separator string) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = words[zipf.Uint64()]
		}
		return strings.Join(picked, separator)
	}
	for _, size := range []int{500, 10_000, 100_000} {
		server := catalog.Server{Name: "s"}
		for i := range size {
			server.Tools = append(server.Tools, parseTool(b, "s", fmt.Sprintf(
				`{"name":"%s_%d","description":%q,"inputSchema":{"properties":{%q:{"description":%q},"id":{}}}}`,
				text(3, "_"), i, text(25, " "), text(2, "_"), text(15, " "))))
		}
		c := catalog.New(server)
		b.Run(fmt.Sprintf("tools=%d/parse", size), func(b *testing.B) {
			for b.Loop() {
				again := catalog.Server{Name: "s", Tools: make([]*catalog.Tool, size)}
				for i, tool := range server.Tools {
					again.Tools[i], _ = catalog.ParseTool("s", tool.Raw)
				}
				catalog.New(again)
			}
		})
		b.Run(fmt.Sprintf("tools=%d/index", size), func(b *testing.B) {
			for b.Loop() {
				New(c)
			}
		})
		r := New(c)
		for _, length := range []int{6, 60, 15000} {
			query := text(length, " ")
			b.Run(fmt.Sprintf("tools=%d/browse/words=%d", size, length), func(b *testing.B) {
				for b.Loop() {
					for _, match := range r.Search(query, Options{}) {
						Card(match.Tool)
					}
				}
			})
		}
	}
}
