package postcall

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/search/embedding"
)

// minutes returns prose of about size bytes, with one sentence on a flood in the middle.
func minutes(size int) []byte {
	words := strings.Fields(`budget review hiring travel agenda roadmap vendor contract training launch survey forecast
		quarter office design customer pricing support audit meeting proposal schedule partner report region campaign`)
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for isPlanted := false; len(text) < size; {
		if !isPlanted && len(text) > size/2 {
			text, isPlanted = append(text, "A burst pipe has soaked the carpet.\n\n"...), true
		}
		text = append(text, "We discussed"...)
		for range 22 {
			text = fmt.Appendf(text, " %s", words[random.IntN(len(words))])
		}
		text = append(text, ".\n\n"...)
	}
	return text
}

const flood = "Is there water damage anywhere?"

func TestSummarizeByMeaning(t *testing.T) {
	model, data := embedding.NewLocal(testbed.Model(t)), minutes(50_000)
	opts := SummaryOptions{Intent: flood, Budget: 700}
	byWords := Summarize(t.Context(), data, opts, nil).Text
	_, near, _ := strings.Cut(Summarize(t.Context(), data, opts, model).Text, "Near in meaning")
	if !strings.Contains(near, "burst pipe") || strings.Contains(byWords, "burst pipe") {
		t.Errorf("by meaning: %s\nby words: %s", near, byWords)
	}
	if got := Summarize(t.Context(), data, opts, embedding.NewLocal(t.TempDir())).Text; got != byWords {
		t.Errorf("a missing model changed the summary: %s", got)
	}
	opts.Intent = "burst pipe"
	if got := Summarize(t.Context(), data, opts, model).Text; got != Summarize(t.Context(), data, opts, nil).Text {
		t.Errorf("the model changed a summary whose words all match: %s", got)
	}
}

func BenchmarkSummarizeByMeaning(b *testing.B) {
	model, opts := embedding.NewLocal(testbed.Model(b)), SummaryOptions{Intent: flood, Budget: 700}
	Summarize(b.Context(), minutes(1000), opts, model)
	for _, size := range []int{200e3, 10e6} {
		b.Run(fmt.Sprintf("%dKB", size/1000), func(b *testing.B) {
			data := minutes(size)
			for b.Loop() {
				Summarize(b.Context(), data, opts, model)
			}
		})
	}
}
