package embedding

import (
	"context"
	"fmt"
	"slices"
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
		return fmt.Errorf("%w; run `contextweaver model install` to mend the model", err)
	}
	l.id, l.model, l.centre = id, model, centreOf(model)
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
	return l.model.Embed(ctx, texts)
}

// WordVectors implements [WordModel].
func (l *Local) WordVectors(word string) (vectors [][]float32) {
	for _, token := range l.model.Tokens(word) {
		vector := slices.Clone(l.model.TokenVector(token))
		for i, x := range l.centre {
			vector[i] -= x
		}
		if normalize(vector) {
			vectors = append(vectors, vector)
		}
	}
	return vectors
}
