package lexical

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"List the open pull_requests":   "list open pull request",
		"parseHTTPResponse":             "pars http respons parsehttprespons",
		"GitHub github":                 "git hub github github",
		"URLs, IDs; k8s s3Bucket":       "url id k8s s3 bucket s3bucket",
		"Café cafe\u0301 Straße ＡＢＣ ﬁx": "cafe cafe strass abc fix",
		"customer C-12345's 007":        "custom c 12345 007",
		"查询天气api 雨":                     "查询 询天 天气 api 雨",
		"コーヒー":                          "コー ーヒ ヒー",
		"ที่นี่มี":                      "ที่นี่ นี่มี",
		"Ошибка \xff not found":         "ошибка not found",
		"what is it?":                   "",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("Terms(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWordsAllocateNothing(t *testing.T) {
	text := []byte("The fetchURL of Zürich 天气预报 failed 3 times")
	words := 0
	allocations := testing.AllocsPerRun(10, func() {
		words = 0
		for range Words(text) {
			words++
		}
	})
	if allocations != 0 || words != 11 {
		t.Errorf("%v allocations for %d words, want 0 for 11", allocations, words)
	}
}

func TestARepeatedFieldCountsEachTime(t *testing.T) {
	builder := NewBuilder(2, 1)
	builder.Add("alpha", "shared shared text")
	builder.Add("gamma", "shared shared text")
	builder.Add("delta")
	builder.Add("omega", "Shared shared text")
	index := builder.Build()
	hits := index.Search(Terms("shared"), 5, nil)
	if len(hits) != 3 || hits[0].Doc != 0 || hits[1] != (Hit{1, hits[0].Score}) || hits[2] != (Hit{3, hits[0].Score}) {
		t.Errorf("got %v", hits)
	}
}

func FuzzWords(f *testing.F) {
	f.Add("aB HTTPServer e\u0301 天气\u0301x \xff ǅ")
	f.Fuzz(func(t *testing.T, text string) {
		var terms []string
		for word := range wordsAndCompounds([]byte(text)) {
			if len(word) == 0 || !strings.Contains(text, string(word)) {
				t.Fatalf("%q is no word of %q", word, text)
			}
			if term := Term(word); term != "" {
				terms = append(terms, term)
			}
		}
		if want := Terms(text); !slices.Equal(terms, want) {
			t.Fatalf("bytes give %q, a string %q", terms, want)
		}
	})
}

func TestRanking(t *testing.T) {
	builder := NewBuilder(3, 1)
	builder.Add("notes", "send invoices")
	builder.Add("invoices", "send notes")
	builder.Add("notes", "send invoices")
	builder.Add("notes", "send invoices to customers by post every month")
	builder.Add("weather")
	index := builder.Build()
	for query, want := range map[string][]int{
		"invoice":                {1, 0, 2, 3}, // the heavy field, a tie, the long field
		"send send send weather": {4, 0, 1, 2, 3},
		"saxophone":              nil,
	} {
		var got []int
		for _, hit := range index.Search(Terms(query), 10, nil) {
			got = append(got, hit.Doc)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q ranks %v, want %v", query, got, want)
		}
	}
}

func TestBestFewAreTheHeadOfTheWholeRanking(t *testing.T) {
	const docs = 500
	index := build(corpus(docs))
	var searches sync.WaitGroup
	for seed := range uint64(50) {
		searches.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			query, limit := Terms(sentence(random, 4)), random.IntN(20)
			want := slices.DeleteFunc(index.Search(query, docs, nil), func(hit Hit) bool { return hit.Doc%3 == 0 })
			got := index.Search(query, limit, func(doc int) bool { return doc%3 != 0 })
			if !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Errorf("seed %d: the best %d are %v", seed, limit, got)
			}
		})
	}
	searches.Wait()
}

// sentence draws words of which a few are very common, as in a language.
func sentence(random *rand.Rand, words int) string {
	zipf := rand.NewZipf(random, 1.1, 2, 20000)
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%d ", zipf.Uint64())
	}
	return text.String()
}

func corpus(docs int) (fields [][]string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range docs {
		fields = append(fields, []string{sentence(random, 3), sentence(random, 60)})
	}
	return fields
}

func build(corpus [][]string) *Index {
	builder := NewBuilder(3, 1)
	for _, fields := range corpus {
		builder.Add(fields...)
	}
	return builder.Build()
}

func BenchmarkBuild10000(b *testing.B) {
	docs := corpus(10000)
	for b.Loop() {
		build(docs)
	}
}

func BenchmarkSearch10000(b *testing.B) {
	index, query := build(corpus(10000)), Terms("w0 w3 w20 w150 w900")
	for b.Loop() {
		index.Search(query, 5, nil)
	}
}
