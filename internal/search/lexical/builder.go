package lexical

import "strings"

// The usual BM25 constants.
const (
	saturation   = 1.2  // k1: how soon repeats of a term stop counting
	lengthEffect = 0.75 // b: how much a long field dilutes its terms
)

const stopWord = -1 // in place of a term's number

// A Builder collects the documents of an [Index]. It numbers each term, and
// keeps the documents as one run of numbers until it knows how large each list is.
type Builder struct {
	weights []float64
	words   map[string]int32 // the number of each spelling's term
	terms   map[string]int32
	run     []int32    // every field of every document
	lengths []int32    // of each field in run
	latest  []analysis // by field
}

// An analysis is a field's text, and where its terms are in the run.
type analysis struct {
	text       string
	start, end int
}

// NewBuilder starts an index whose documents have one field for each weight.
// A term in a field of weight 2 counts like two in a field of weight 1.
func NewBuilder(weight float64, more ...float64) *Builder {
	return &Builder{
		weights: append([]float64{weight}, more...), latest: make([]analysis, 1+len(more)),
		words: map[string]int32{}, terms: map[string]int32{},
	}
}

// Add adds the next document, with its fields in the order of their weights.
// Missing fields are empty. The index keeps no reference to the text.
func (b *Builder) Add(fields ...string) {
	for i, previous := range b.latest {
		now := analysis{start: len(b.run)}
		if i < len(fields) {
			now.text = fields[i]
		}
		if now.text == previous.text { // as a server's description is, for each of its tools
			b.run = append(b.run, b.run[previous.start:previous.end]...)
		} else {
			b.analyze(now.text)
		}
		now.end = len(b.run)
		b.latest[i], b.lengths = now, append(b.lengths, int32(now.end-now.start))
	}
}

func (b *Builder) analyze(text string) {
	for word := range wordsAndCompounds(text) {
		word = word[:min(len(word), maxWordBytes)]
		number, known := b.words[word]
		if !known {
			number = b.number(Term(word))
			b.words[strings.Clone(word)] = number
		}
		if number != stopWord {
			b.run = append(b.run, number)
		}
	}
}

func (b *Builder) number(term string) int32 {
	if term == "" {
		return stopWord
	}
	number, known := b.terms[term]
	if !known {
		number = int32(len(b.terms))
		b.terms[term] = number
	}
	return number
}

// Build returns the index of the documents added so far.
func (b *Builder) Build() *Index {
	docs := len(b.lengths) / len(b.weights)
	index := &Index{docs: docs, postings: make(map[string][]posting, len(b.terms))}
	index.tallies.New = func() any { return &tally{scores: make([]float32, docs)} }
	lists := b.frequencies()
	for term, number := range b.terms {
		postings := lists[number]
		for i, p := range postings {
			postings[i].score = p.score * (saturation + 1) / (p.score + saturation)
		}
		index.postings[term] = postings
	}
	return index
}

// frequencies returns, for each term, the sum of its weighted occurrences in each document.
func (b *Builder) frequencies() [][]posting {
	lists, counts, rest := b.emptyLists(), make([]int32, len(b.terms)), b.run
	for i, worth := range b.occurrenceWorth() {
		doc, field := int32(i/len(b.weights)), rest[:b.lengths[i]]
		rest = rest[len(field):]
		for _, term := range field {
			counts[term]++
		}
		for _, term := range field {
			list := lists[term]
			if len(list) == 0 || list[len(list)-1].doc != doc {
				list = append(list, posting{doc: doc})
			}
			list[len(list)-1].score += float32(counts[term]) * worth
			lists[term], counts[term] = list, 0
		}
	}
	return lists
}

// emptyLists gives each term room for all its occurrences, out of one allocation.
func (b *Builder) emptyLists() [][]posting {
	occurrences := make([]int, len(b.terms))
	for _, term := range b.run {
		occurrences[term]++
	}
	lists, room := make([][]posting, len(b.terms)), make([]posting, len(b.run))
	for term, n := range occurrences {
		lists[term], room = room[:0:n], room[n:]
	}
	return lists
}

// occurrenceWorth returns what one occurrence counts for in each field of each
// document: the field's weight, diluted by its length. Empty fields stay out of
// the mean length, or a field that few documents have would always seem long.
func (b *Builder) occurrenceWorth() []float32 {
	worth := make([]float32, len(b.lengths))
	for field, weight := range b.weights {
		var total, filled float64
		for i := field; i < len(worth); i += len(b.weights) {
			total += float64(b.lengths[i])
			filled += float64(min(b.lengths[i], 1))
		}
		for i := field; i < len(worth) && total > 0; i += len(b.weights) {
			worth[i] = float32(weight / (1 - lengthEffect + lengthEffect*float64(b.lengths[i])*filled/total))
		}
	}
	return worth
}
