// Package bert runs a sentence-transformers BERT model in this process, with no
// cgo and no shared library. [Load] opens a model's folder, and [Model.Embed]
// turns texts into vectors.
package bert

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"contextweaver/internal/search/embedding/bert/tokenizer"
)

const (
	// maxCores is how many cores one call may use.
	maxCores = 4
	// batchTokens is about how many tokens go through the network together. More
	// would be no quicker, since they would not fit a core's cache.
	batchTokens = 256
)

// A Model is safe for concurrent use.
type Model struct {
	tokenizer *tokenizer.Tokenizer
	encoder   *encoder
	weights   mmap.MMap
	cores     int
	// workspaces bounds the memory of all calls together. It holds one more than
	// a call can use, so that a query need not wait behind a long call.
	workspaces chan *workspace
}

// Load opens the model in a folder. It checks the form of every file, but reads
// the weights only as they are needed.
func Load(dir string) (*Model, error) {
	m, err := load(dir)
	if err != nil {
		return nil, fmt.Errorf("the model in %s: %w", dir, err)
	}
	return m, nil
}

func load(dir string) (*Model, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{cores: min(maxCores, runtime.GOMAXPROCS(0))}
	if m.tokenizer, err = readTokenizer(dir); err != nil {
		return nil, err
	}
	if m.tokenizer.Size() > c.Vocabulary {
		return nil, fmt.Errorf("%s has %d tokens, but %s only %d", TokenizerFile, m.tokenizer.Size(), ConfigFile, c.Vocabulary)
	}
	if m.weights, err = mapFile(filepath.Join(dir, WeightsFile)); err != nil {
		return nil, err
	}
	if m.encoder, err = newEncoder(c, m.weights); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", WeightsFile, err), m.Close())
	}
	m.workspaces = make(chan *workspace, m.cores+1)
	for range cap(m.workspaces) {
		m.workspaces <- &workspace{}
	}
	return m, nil
}

// Close unmaps the weights. The model may not be in use then or afterwards.
// A model that lasts as long as the process needs no Close.
func (m *Model) Close() error { return m.weights.Unmap() }

// Tokens returns the tokens of a word or a text, with no special ones around them.
func (m *Model) Tokens(word string) []int32 { return m.tokenizer.Tokens(m.prepare(word)) }

// VocabularySize returns a number that every token is below.
func (m *Model) VocabularySize() int { return m.encoder.Vocabulary }

// TokenVector returns a copy of a token's row of the input embedding table, or
// nil if the weights can no longer be read.
func (m *Model) TokenVector(id int32) (vector []float32) {
	width := m.encoder.Width
	_ = readingWeights(func() error { // Embed reports the fault.
		vector = slices.Clone(m.encoder.words[int(id)*width:][:width])
		return nil
	})
	return vector
}

func (m *Model) prepare(text string) string {
	if m.encoder.lowercase {
		return strings.ToLower(text[:min(len(text), tokenizer.MaxTextBytes)])
	}
	return text
}

// Embed returns a unit vector for each text, of which it reads as many tokens as
// the model was made for. On one machine, a text's vector is the same to the bit
// whatever the other texts and the number of cores.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	tokens := make([][]int32, len(texts))
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		tokens[i] = m.tokenizer.Encode(m.prepare(text), m.encoder.maxTokens)
	}

	vectors := make([][]float32, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(m.cores)
	rest := vectors
	for _, batch := range split(tokens, m.cores) {
		out := rest[:len(batch)]
		rest = rest[len(batch):]
		group.Go(func() error { return m.embedBatch(ctx, out, batch) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return vectors, nil
}

// split divides texts into batches of about equal length, the same number for each core.
func split(texts [][]int32, cores int) [][][]int32 {
	total := countTokens(texts)
	rounds := (total + cores*batchTokens - 1) / (cores * batchTokens)
	var batches [][][]int32
	start, tokens, share := 0, 0, 0
	for i, text := range texts {
		tokens += len(text)
		// A batch ends with the text that reaches the next equal share of the tokens.
		if reached := tokens * rounds * cores / total; reached > share {
			batches = append(batches, texts[start:i+1])
			start, share = i+1, reached
		}
	}
	return batches
}

func countTokens(texts [][]int32) int {
	count := 0
	for _, text := range texts {
		count += len(text)
	}
	return count
}

func (m *Model) embedBatch(ctx context.Context, vectors [][]float32, texts [][]int32) error {
	var w *workspace
	select {
	case w = <-m.workspaces:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { m.workspaces <- w }()
	return readingWeights(func() error { return m.encoder.encode(ctx, w, vectors, texts) })
}

// readingWeights makes an error of the fault that comes of reading a mapped file
// that someone has cut short since, or whose disk is gone.
func readingWeights(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%s can no longer be read", WeightsFile)
		default:
			panic(cause)
		}
	}()
	return read()
}
