package summary

import (
	"strings"
	"sync"

	"contextweaver/internal/search/lexical"
)

// thesaurus has on each line words that a question and a payload use for the
// same thing. Abbreviations that are prefixes need no entry.
const thesaurus = `
limit maximum max cap quota most
minimum min least
size big large bytes length len largest biggest smallest longest
number num no nr id
count total cnt quantity qty
amount amt price cost total pay paid charge cheapest expensive
salary earn wage pay
duration elapsed latency took slow ms seconds slowest fastest longest
timeout deadline wait
expire expiry expiration ttl
create open add new
delete remove drop rm purge
change update set modify alter
start begin launch boot
stop end finish shutdown exit complete
release publish
fail error err exception crash broken
block stuck wait hang
skip ignore pending
enable on
disable off
switch turn toggle
retry attempt
define declare func def fn const class
function func fn def method
directory dir folder
message msg
request req
response resp reply
package pkg module
database db
configuration cfg setting option
option flag
author user login owner creator
phone tel mobile
address addr ip
version ver
depend require
license licence
percent pct
average avg mean
temperature warm hot cold
employment job
customer client account
ticket issue bug
url link href
mutex lock
crawler bot spider
send sent
write wrote written
run ran
keep kept
build built
find found
`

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
	q.initials[stem[0]] = true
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
