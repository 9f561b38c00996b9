package embedding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store/storetest"
)

// topicModel knows whether a text is about boats. Like some real models, it finds all texts rather alike.
type topicModel struct {
	inline atomic.Int64  // bytes embedded for a query
	resume chan struct{} // the background waits for it to close
	err    error
}

type inlineKey struct{}

func (*topicModel) ID() string { return "topics" }

func (m *topicModel) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	if ctx.Value(inlineKey{}) == nil {
		select {
		case <-m.resume:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	} else {
		m.inline.Add(int64(len(strings.Join(texts, ""))))
	}
	for _, text := range texts {
		vector := []float32{2, 0, 1}
		if strings.Contains(text, "boat") || strings.Contains(text, "yacht") {
			vector = []float32{2, 1, 0}
		}
		vectors = append(vectors, vector)
	}
	return vectors, m.err
}

func TestAProbeEmbedsFewPassagesAndLeavesTheRestToTheBackground(t *testing.T) {
	model := &topicModel{resume: make(chan struct{})}
	kv := storetest.Open(t, t.TempDir())
	passages := NewPassages(NewClient(model, kv, nil))
	defer passages.Close()
	ctx := context.WithValue(t.Context(), inlineKey{}, true)
	texts := []string{"the new yacht"}
	for i := range 300 {
		texts = append(texts, fmt.Sprint("the minutes of the meeting of the board in week ", i))
	}
	texts = append(texts, "the old yacht")
	search := func(passages *Passages) (found []string, probe *Probe) {
		probe = passages.Probe("boat")
		for i, score := range probe.Blend(ctx, texts, make([]float64, len(texts))) {
			if score > 0 {
				found = append(found, texts[i])
			}
		}
		return found, probe
	}

	found, probe := search(passages)
	if !slices.Equal(found, texts[:1]) || !strings.HasPrefix(probe.Note(), "Partial") {
		t.Errorf("at first it found %.200q, and said %q", found, probe.Note())
	}
	if most := probeBytes + len("boat"+strings.Join(strangers, "")); model.inline.Load() > int64(most) {
		t.Errorf("the query embedded %d bytes", model.inline.Load())
	}
	close(model.resume)
	testbed.Eventually(t, "the backlog is embedded", func() bool {
		passages.mu.Lock()
		defer passages.mu.Unlock()
		return !passages.filling
	})

	model.inline.Store(0)
	restarted := NewPassages(NewClient(model, kv, nil))
	defer restarted.Close()
	found, probe = search(restarted)
	if len(found) != 2 || probe.Note() != "" || model.inline.Load() != int64(len("boat")) {
		t.Errorf("later it found %.200q, said %q and embedded %d bytes", found, probe.Note(), model.inline.Load())
	}
}

func TestAProbeThatFailsLeavesTheScoresByWords(t *testing.T) {
	ctx := context.WithValue(t.Context(), inlineKey{}, true)
	passages := NewPassages(NewClient(&topicModel{}, nil, nil))
	defer passages.Close()
	broken := NewPassages(NewClient(&topicModel{err: errors.New("no weights")}, nil, nil))
	defer broken.Close()
	for says, probe := range map[string]*Probe{
		"no weights":         broken.Probe("boat"),
		"not from the model": passages.ProbeVector([]float32{1, 0}),
	} {
		scores := probe.Blend(ctx, []string{"a yacht", "a boat"}, []float64{0, 0.5})
		if !slices.Equal(scores, []float64{0, 0.5}) || !strings.Contains(probe.Note(), says) {
			t.Errorf("got %v and %q, want a note with %q", scores, probe.Note(), says)
		}
	}
}

func TestAnEndpointIsNotSentPassages(t *testing.T) {
	providers := NewProviders([]Endpoint{{URL: "http://127.0.0.1:1"}}, storetest.Open(t, t.TempDir()), nil)
	defer providers.Close()
	if providers.Passages(t.Context(), "acme") != nil {
		t.Error("an HTTP provider has passages")
	}
}
