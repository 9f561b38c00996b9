package tokens

import (
	"cmp"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

// fullEncoder is tiktoken as it comes, with its whole vocabulary and its own pattern.
var fullEncoder = sync.OnceValues(func() (*tiktoken.Tiktoken, error) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	return tiktoken.GetEncoding(tiktoken.MODEL_CL100K_BASE)
})

func referenceCount(tb testing.TB, s string) int {
	encoder, err := fullEncoder()
	if err != nil {
		tb.Error(err)
		return 0
	}
	return len(encoder.EncodeOrdinary(s))
}

func TestVocabularyHasEveryRank(t *testing.T) {
	ranks, err := loader.NewOfflineLoader().LoadTiktokenBpe(vocabularyFile)
	if err != nil || len(ranks) != vocabularyTokens {
		t.Fatalf("the loader gave %d tokens: %v", len(ranks), err)
	}
	for token, want := range ranks {
		if got, ok := cl100k().rank(base64.StdEncoding.AppendEncode(nil, []byte(token))); !ok || got != want || len(token) > maxTokenBytes {
			t.Fatalf("rank(%q) = %d, %t, want %d", token, got, ok, want)
		}
	}
}

// awkward are texts at which the pattern's alternatives meet.
var awkward = []string{
	" ", "  ", "\t", "\n", "\r\n", "\u00a0", "\u2028", "'", "'s", "'LL", "'ſ", "1", "2345", "²", "Ⅷ", "٣", "a", "É", "e\u0301", "网",
	".", "--", "🦀", "\x00", "\xff", "\xe7\xbd", "\ufffd", "<|endoftext|>", strings.Repeat(" ", 140), strings.Repeat("=", 100),
}

func TestRandomTextCountsAsInTheFullEncoder(t *testing.T) {
	var counting sync.WaitGroup
	for seed := range uint64(4) {
		counting.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 1000 {
				var text []byte
				for range random.IntN(24) {
					if random.IntN(2) == 0 {
						text = append(text, awkward[random.IntN(len(awkward))]...)
					} else {
						line := cl100k().lines[random.IntN(vocabularyTokens)]
						text, _ = base64.StdEncoding.AppendDecode(text, cl100k().tokenAt(int(line.start)))
					}
				}
				checkChunk(t, string(text))
			}
		})
	}
	counting.Wait()
}

func FuzzCount(f *testing.F) {
	for _, s := range awkward {
		f.Add("it" + s + "9" + s + " is")
	}
	f.Fuzz(func(t *testing.T, s string) { checkChunk(t, s[:min(len(s), chunkBytes)]) })
}

func checkChunk(t *testing.T, s string) {
	if got, want := countChunk(s), referenceCount(t, s); got != want {
		t.Errorf("%q has %d tokens, want %d", s, got, want)
	}
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		loadVocabulary()
	}
}

// BenchmarkCount compares the full encoder with Count, on text that it has seen and on text that it has not.
func BenchmarkCount(b *testing.B) {
	for _, name := range []string{"prose", "json", "base64", "chinese", "spaces"} {
		text := cmp.Or(samples()[name], strings.Repeat(" ", chunkBytes))
		run := func(way string, count func()) {
			b.Run(name+"/"+way, func(b *testing.B) {
				count()
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					count()
				}
			})
		}
		run("full", func() { referenceCount(b, text) })
		run("seen", func() { Count(text) })
		run("new", func() {
			for line := range strings.Lines(text) {
				c := counters.Get().(*counter)
				clear(c.remembered)
				counters.Put(c)
				Count(line)
			}
		})
	}
}
