package summary

import (
	_ "embed"
	"strings"
	"sync"

	"contextweaver/internal/search/lexical"
)

// thesaurus has on each line words that a question and a payload use for the
// same thing. Abbreviations that are prefixes need no entry.
//
//go:embed thesaurus.txt
var thesaurus string

var synonymsByStem = sync.OnceValue(func() map[string][]string {
	byStem := map[string][]string{}
	for line := range strings.Lines(thesaurus) {
		stems := lexical.Terms(line)
		for _, stem := range stems {
			byStem[stem] = append(byStem[stem], stems...)
		}
	}
	return byStem
})

// addSimilar adds and returns the term for whatever is similar to a word.
func (q *query) addSimilar(word int) termSet {
	t := q.terms[word]
	isShortNumber := hasDigit(t.stem) && len(t.stem) < minIDPrefix
	if t.similar != 0 || t.boost < 1 || isUnspaced(t.stem) || isShortNumber {
		return t.similar
	}
	similar := q.add(term{asked: t.asked, stem: t.stem, boost: t.boost * weights.similarTerm})
	q.terms[word].similar = similar
	q.similar |= similar
	for _, stem := range synonymsByStem()[t.stem] {
		q.addSynonym(stem, similar)
	}
	return similar
}

func (q *query) addSynonym(stem string, terms termSet) {
	q.synonyms[stem] |= terms
	q.initials.add(stem)
}

// addJoined lets "useragent" stand for both words of "user agent".
func (q *query) addJoined(chunks []string) {
	previous := ""
	for spelling := range lexical.Words(strings.Join(chunks, " ")) {
		both := q.byStem[lexical.Term(previous)] | q.byStem[lexical.Term(spelling)]
		if stem := lexical.Term(previous + spelling); stem != "" && both.len() == 2 {
			q.addSynonym(stem, q.withSimilar(both))
		}
		previous = spelling
	}
}

func (q *query) withSimilar(words termSet) termSet {
	for i := range words.all() {
		words |= q.terms[i].similar
	}
	return words
}
