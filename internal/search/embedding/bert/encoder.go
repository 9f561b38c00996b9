package bert

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"contextweaver/internal/search/embedding/bert/kernel"
)

const (
	lanes = kernel.Lanes
	// feedForwardPanels is how many panels go through the wide part of a layer at a time, so that it fits the cache.
	feedForwardPanels = 4
)

// An encoder is the network: its settings and its weights.
type encoder struct {
	config
	words, positions, tokenTypes []float32
	inputNorm                    kernel.LayerNorm
	layers                       []layer
}

type layer struct {
	query, key, value, output kernel.Linear
	attentionNorm             kernel.LayerNorm
	expand, contract          kernel.Linear
	outputNorm                kernel.LayerNorm
}

func newEncoder(c config, file []byte) (*encoder, error) {
	f, err := parseTensors(file)
	if err != nil {
		return nil, err
	}
	linear := func(name string, rows, columns int) kernel.Linear {
		return kernel.Linear{Weights: f.tensor(name+".weight", rows, columns), Bias: f.tensor(name+".bias", rows)}
	}
	norm := func(name string) kernel.LayerNorm {
		return kernel.LayerNorm{
			Scale:   f.tensor(name+".LayerNorm.weight", c.Width),
			Shift:   f.tensor(name+".LayerNorm.bias", c.Width),
			Epsilon: c.Epsilon,
		}
	}
	e := &encoder{
		config:     c,
		words:      f.tensor("embeddings.word_embeddings.weight", c.Vocabulary, c.Width),
		positions:  f.tensor("embeddings.position_embeddings.weight", c.Positions, c.Width),
		tokenTypes: f.tensor("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Width),
		inputNorm:  norm("embeddings"),
	}
	for i := range c.Layers {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, layer{
			query:         linear(name+"attention.self.query", c.Width, c.Width),
			key:           linear(name+"attention.self.key", c.Width, c.Width),
			value:         linear(name+"attention.self.value", c.Width, c.Width),
			output:        linear(name+"attention.output.dense", c.Width, c.Width),
			attentionNorm: norm(name + "attention.output"),
			expand:        linear(name+"intermediate.dense", c.InnerWidth, c.Width),
			contract:      linear(name+"output.dense", c.Width, c.InnerWidth),
			outputNorm:    norm(name + "output"),
		})
	}
	return e, f.err
}

// A workspace is the scratch memory for one batch, whose texts lie end to end in the lanes of its panels.
type workspace struct {
	x, query, key, value []kernel.Row // of the whole batch
	inner                []kernel.Row // of feedForwardPanels

	// These serve one head of attention in one text.
	keys, values  []float32
	scores, mixed []kernel.Row
}

// resize returns a buffer of some length. What it holds is left over from earlier use.
func resize[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

// encode sets a vector for each text of a batch.
func (e *encoder) encode(ctx context.Context, w *workspace, vectors [][]float32, texts [][]int32) error {
	e.lookUp(w, texts)
	for i := range e.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.attend(w, &e.layers[i], texts)
		e.feedForward(w, &e.layers[i])
	}
	start := 0
	for i, text := range texts {
		vector, err := e.pool(w.x, start, len(text))
		if err != nil {
			return err
		}
		vectors[i] = vector
		start += len(text)
	}
	return nil
}

// features returns the panel that holds a token of the batch, and its lane there.
func (e *encoder) features(panels []kernel.Row, token int) (panel []kernel.Row, lane int) {
	return panels[token/lanes*e.Width:][:e.Width], token % lanes
}

// lookUp sizes the workspace, and sets x to the input of the first layer.
func (e *encoder) lookUp(w *workspace, texts [][]int32) {
	rows := (countTokens(texts) + lanes - 1) / lanes * e.Width
	for _, buffer := range []*[]kernel.Row{&w.x, &w.query, &w.key, &w.value} {
		*buffer = resize(*buffer, rows)
		clear((*buffer)[rows-e.Width:]) // for the lanes that no token takes
	}
	token := 0
	for _, text := range texts {
		for position, id := range text {
			x, lane := e.features(w.x, token)
			residual, _ := e.features(w.key, token)
			word := e.words[int(id)*e.Width:]
			place := e.positions[position*e.Width:]
			for i := range x {
				x[i][lane] = word[i] + e.tokenTypes[i]
				residual[i][lane] = place[i]
			}
			token++
		}
	}
	e.inputNorm.AddAndApply(w.x, w.key)
}

func (e *encoder) attend(w *workspace, l *layer, texts [][]int32) {
	l.query.Apply(w.query, w.x)
	l.key.Apply(w.key, w.x)
	l.value.Apply(w.value, w.x)
	start := 0
	for _, text := range texts {
		for head := range e.Heads {
			e.attendHead(w, head, start, start+len(text))
		}
		start += len(text)
	}
	l.output.Apply(w.key, w.query)
	l.attentionNorm.AddAndApply(w.x, w.key)
}

var noBias [maxDimension]float32

// attendHead replaces one head's queries, for the tokens of one text, by the mix of values that they select.
func (e *encoder) attendHead(w *workspace, head, start, end int) {
	length := end - start
	width := e.Width / e.Heads
	scale := float32(1 / math.Sqrt(float64(width)))
	ofHead := func(panels []kernel.Row, token int) []kernel.Row {
		panel, _ := e.features(panels, token)
		return panel[head*width:][:width]
	}

	// Keys and values take the place of weights, so they leave their panels.
	w.keys = resize(w.keys, length*width)
	w.values = resize(w.values, width*length)
	for token := start; token < end; {
		from, to := token%lanes, min(lanes, token%lanes+end-token)
		key, value := ofHead(w.key, token), ofHead(w.value, token)
		for i := range key {
			copy(w.values[i*length+token-start:], value[i][from:to])
			keys := w.keys[(token-start)*width+i:]
			for j, k := range key[i][from:to] {
				keys[j*width] = k * scale
			}
		}
		token += to - from
	}

	w.scores = resize(w.scores, length)
	w.mixed = resize(w.mixed, width)
	for token := start; token < end; {
		// A panel's other lanes belong to other texts. They are computed too, and dropped.
		from, to := token%lanes, min(lanes, token%lanes+end-token)
		query := ofHead(w.query, token)
		kernel.Linear{Weights: w.keys, Bias: noBias[:length]}.Apply(w.scores, query)
		kernel.Softmax(w.scores)
		kernel.Linear{Weights: w.values, Bias: noBias[:width]}.Apply(w.mixed, w.scores)
		for i := range query {
			copy(query[i][from:to], w.mixed[i][from:to])
		}
		token += to - from
	}
}

func (e *encoder) feedForward(w *workspace, l *layer) {
	for x := range slices.Chunk(w.x, feedForwardPanels*e.Width) {
		w.inner = resize(w.inner, len(x)/e.Width*e.InnerWidth)
		l.expand.Apply(w.inner, x)
		kernel.GELU(w.inner)
		l.contract.Apply(w.key, w.inner)
		l.outputNorm.AddAndApply(x, w.key)
	}
}

// pool returns the unit vector of the text that starts at a token of the batch.
func (e *encoder) pool(x []kernel.Row, start, length int) ([]float32, error) {
	if e.poolFirst {
		length = 1
	}
	vector := make([]float32, e.Width)
	for token := start; token < start+length; token++ {
		panel, lane := e.features(x, token)
		for i := range vector {
			vector[i] += panel[i][lane]
		}
	}
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	if squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) {
		return nil, errors.New("the model's weights are damaged: they yield no usable vector")
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range vector {
		vector[i] *= scale
	}
	return vector, nil
}
