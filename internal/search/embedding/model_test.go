package embedding

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"contextweaver/internal/store/storetest"
)

// letterModel needs no server: a vector counts each letter of its text.
type letterModel struct{ texts atomic.Int64 }

func (*letterModel) ID() string { return "letters" }

func (m *letterModel) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	m.texts.Add(int64(len(texts)))
	for _, text := range texts {
		var counts []float32
		for letter := 'a'; letter <= 'z'; letter++ {
			counts = append(counts, float32(strings.Count(text, string(letter))))
		}
		vectors = append(vectors, counts)
	}
	return vectors, nil
}

func TestAnyModelIsIndexedAndCached(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	model := &letterModel{}
	tools := catalogOf("apple", "zigzag")
	for _, wantEmbedded := range []int64{3, 1} { // two tools and the query; then the query alone
		index := newIndex(NewClient(model, kv, nil))
		index.Prepare(tools)
		index.work.Wait()
		cosines := index.Similarity(t.Context(), tools, "zigzag")
		index.Close()
		if len(cosines) != 2 || cosines[0] >= cosines[1] || cosines[1] > 1 {
			t.Errorf("got the cosines %v", cosines)
		}
		if got := model.texts.Swap(0); got != wantEmbedded {
			t.Errorf("embedded %d texts, want %d", got, wantEmbedded)
		}
	}
}

type faultyModel func() [][]float32

func (faultyModel) ID() string { return "faulty" }

func (m faultyModel) Embed(context.Context, []string) ([][]float32, error) { return m(), nil }

func TestAModelsFaultsAreErrors(t *testing.T) {
	for want, model := range map[string]faultyModel{
		"1 vectors for 2": func() [][]float32 { return [][]float32{{1}} },
		"dimensions":      func() [][]float32 { return [][]float32{{1}, {1, 2}} },
		"zero":            func() [][]float32 { return slices.Repeat([][]float32{{0}}, 2) },
		"out of range":    func() [][]float32 { panic("out of range") },
	} {
		_, err := NewClient(model, nil, nil).Embed(t.Context(), []string{"a", "b"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
