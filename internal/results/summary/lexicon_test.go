package summary

import (
	"bytes"
	"slices"
	"testing"
)

func TestALexiconTellsTextsApartByAnyByte(t *testing.T) {
	var texts [][]byte
	for size := range 2 * maxShortBytes {
		texts = append(texts, make([]byte, size))
		for at := range size {
			text := make([]byte, size)
			text[at] = 1
			texts = append(texts, text)
		}
	}
	var l lexicon[[]byte]
	for _, text := range texts {
		if found := l.get(text); found != nil {
			t.Fatalf("%v is taken for %v", text, *found)
		}
		l.add(text, &text)
	}
	for _, text := range texts {
		if found := l.get(text); found == nil || !bytes.Equal(*found, text) {
			t.Fatalf("get(%v) = %v", text, found)
		}
	}
	if values := slices.Collect(l.values()); len(values) != len(texts) || l.len() != len(texts) {
		t.Errorf("%d values and a length of %d, want %d", len(values), l.len(), len(texts))
	}
}
