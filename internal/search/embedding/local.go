package embedding

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"contextweaver/internal/search/embedding/bert"
	"contextweaver/internal/search/embedding/hub"
)

// A Local is a [WordModel] that `contextweaver model install` has fetched. It is
// loaded on first use. One that is missing is looked for again at the next.
type Local struct {
	name string // or folder

	mu     sync.Mutex
	id     string
	model  *bert.Model
	centre []float32 // of the tokens' vectors
}

// NewLocal returns the model of a name or in a folder. It reads nothing yet.
func NewLocal(name string) *Local { return &Local{name: name} }

// ID implements [Model]. It changes with the weights.
func (l *Local) ID() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.id == "" {
		_, l.id, _ = hub.Locate(l.name) // Without the model, there are no vectors to name.
	}
	return l.id
}

// Load implements [WordModel].
func (l *Local) Load() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.model != nil {
		return nil
	}
	dir, id, err := hub.Locate(l.name)
	if err != nil {
		return err
	}
	model, err := bert.Load(dir)
	if err != nil {
		return fmt.Errorf("%w; mend it with `contextweaver model install NAME`, or name another", err)
	}
	l.id, l.model, l.centre = id, model, centreOf(model)
	// A request may outlast its gateway's Close, so only the collector knows when to unmap.
	runtime.AddCleanup(l, func(model *bert.Model) { _ = model.Close() }, model)
	return nil
}

// centreOf estimates the mean of the tokens' vectors. All lean that way, which
// would make any two words look alike.
func centreOf(model *bert.Model) []float32 {
	const samples = 256
	centre := make([]float32, len(model.TokenVector(0)))
	for i := range samples {
		for j, x := range model.TokenVector(int32(i * model.VocabularySize() / samples)) {
			centre[j] += x / samples
		}
	}
	return centre
}

// Embed implements [Model].
func (l *Local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if err := l.Load(); err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(l)
	return l.model.Embed(ctx, texts)
}

// WordVectors implements [WordModel].
func (l *Local) WordVectors(word string) (vectors [][]float32) {
	defer runtime.KeepAlive(l)
	for _, token := range l.model.Tokens(word) {
		vector := l.model.TokenVector(token)
		for i := range min(len(vector), len(l.centre)) {
			vector[i] -= l.centre[i]
		}
		if normalize(vector) {
			vectors = append(vectors, vector)
		}
	}
	return vectors
}
