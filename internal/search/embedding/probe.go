package embedding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// probeBytes of passages are the most that one query embeds itself: about a thousand tokens.
	probeBytes = 4000
	// wordsShare of a score is decided by words, and the rest by meaning.
	wordsShare = 0.4
	// leastCloseness is what a passage needs that has none of the query's words.
	leastCloseness = 0.25
)

// MatchedByMeaning labels what was found without any of the query's words.
const MatchedByMeaning = "meaning"

// ErrForeignVector means that a query's vector cannot be from the model in use.
var ErrForeignVector = errors.New("the vector is not from the model in use")

// strangers have nothing to do with each other, or with most queries. A query's
// cosine to them is its zero, which is near 0 for some models and 0.75 for others.
var strangers = []string{
	"The violin was tuned before the concert.",
	"Glaciers carve wide valleys.",
	"She folded the blue towels.",
	"The senate met in ancient Rome.",
	"Bees carry pollen between flowers.",
	"He lost the chess match in twelve moves.",
	"Simmer the lentils with cumin.",
}

// A Probe compares one query with passages, and keeps track of what it could not
// compare. It is for one goroutine. If nil, there is no model.
type Probe struct {
	passages *Passages
	query    string
	vector   []float32
	zero     float64 // the cosine of what is unrelated
	isReady  bool

	spent   int // of probeBytes
	pending int // passages that had no vector
	isCut   bool
	err     error
}

// Probe returns the probe of a query, or nil if that is blank.
func (p *Passages) Probe(query string) *Probe {
	if p == nil || strings.TrimSpace(query) == "" {
		return nil
	}
	return &Probe{passages: p, query: passage(query)}
}

// ProbeVector is Probe for a query that is a unit vector already.
func (p *Passages) ProbeVector(vector []float32) *Probe {
	if p == nil {
		return nil
	}
	return &Probe{passages: p, vector: vector}
}

// Blend returns the scores of texts, given their scores by words. All are from 0 to 1, and
// 0 is no match. A text without a vector keeps its score. Of those, the first few are
// embedded now, and the others in the background.
func (p *Probe) Blend(ctx context.Context, texts []string, byWords []float64) []float64 {
	scores := slices.Clone(byWords)
	if len(texts) == 0 || !p.prepare(ctx) {
		return scores
	}
	for i, vector := range p.vectorsOf(ctx, texts) {
		cosine := float64(Dot(p.vector, vector))
		if math.IsNaN(cosine) {
			continue
		}
		closeness := min(max((cosine-p.zero)/(1-p.zero), 0), 1)
		if byWords[i] > 0 || closeness >= leastCloseness {
			scores[i] = wordsShare*byWords[i] + (1-wordsShare)*closeness
		}
	}
	return scores
}

// prepare embeds the query once, and reports whether it could.
func (p *Probe) prepare(ctx context.Context) bool {
	if !p.isReady && p.err == nil {
		p.err = p.calibrate(ctx)
		p.isReady = p.err == nil
	}
	return p.isReady
}

func (p *Probe) calibrate(ctx context.Context) error {
	if p.vector == nil {
		vectors, err := p.passages.client.fetch(ctx, []string{p.query}) // A query is not worth storing.
		if err != nil {
			return err
		}
		p.vector = vectors[0]
	}
	known, missing := p.passages.lookUp(ctx, strangers)
	fresh, err := p.passages.embed(ctx, missing)
	if err != nil {
		return err
	}
	maps.Copy(known, fresh)
	var cosines []float64
	for _, vector := range known {
		cosines = append(cosines, float64(Dot(p.vector, vector)))
	}
	if slices.ContainsFunc(cosines, math.IsNaN) {
		return ErrForeignVector
	}
	slices.Sort(cosines)
	const highestZero = 0.9 // which leaves a scale above it
	p.zero = min(max(cosines[len(cosines)/2], 0), highestZero)
	return nil
}

// vectorsOf returns nil in place of those that the query has no time for.
func (p *Probe) vectorsOf(ctx context.Context, texts []string) [][]float32 {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		inputs[i] = passage(text)
	}
	known, missing := p.passages.lookUp(ctx, inputs)
	n, size := fitting(missing, probeBytes-p.spent)
	p.spent += size
	fresh, _ := p.passages.embed(ctx, missing[:n]) // What fails is counted as pending.
	maps.Copy(known, fresh)
	p.pending += len(missing) - len(fresh)
	p.passages.embedLater(missing[n:])

	vectors := make([][]float32, len(inputs))
	for i, text := range inputs {
		vectors[i] = known[text]
	}
	return vectors
}

// NoteCut records that older passages were left out.
func (p *Probe) NoteCut() { p.isCut = true }

// Err returns why the query itself could not be embedded.
func (p *Probe) Err() error { return p.err }

// IsPartial reports whether a passage that was offered could not be compared.
func (p *Probe) IsPartial() bool { return p != nil && (p.err != nil || p.pending > 0) }

// Note says what was matched by words alone, or is "" if nothing was.
func (p *Probe) Note() string {
	if p.err != nil {
		return fmt.Sprintf("Matched by words alone: %v.", p.err)
	}
	var notes []string
	if p.pending > 0 {
		notes = append(notes, fmt.Sprintf(
			"Partial: %d entries were matched by words alone, since they are not embedded yet. Ask again shortly.", p.pending))
	}
	if p.isCut {
		notes = append(notes, "Only the latest entries are searched by meaning; older ones need a word of the query.")
	}
	return strings.Join(notes, " ")
}
