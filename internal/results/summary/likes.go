package summary

import (
	"bytes"
	"slices"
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

var synonyms = sync.OnceValue(func() map[string][]string {
	byStem := map[string][]string{}
	for line := range strings.Lines(thesaurus) {
		stems := lexical.Terms(line)
		for _, stem := range stems {
			byStem[stem] = append(byStem[stem], stems...)
		}
	}
	return byStem
})

// isFiller reports whether a stem belongs to the asking more than to the subject.
func isFiller(stem string) bool {
	switch stem {
	case "mani", "much", "tell", "show", "need", "want", "know", "get", "got", "give", "use", "someon", "peopl", "happen":
		return true
	}
	return false
}

// addLikes adds and returns the term for whatever is like a word.
func (q *query) addLikes(word int) termSet {
	t := q.terms[word]
	if t.loose != 0 || t.boost < wordBoost || t.stem[0] >= 0xe0 || hasDigit(t.stem) && len(t.stem) < minIDPrefix {
		return t.loose
	}
	loose := q.add(term{stem: t.stem, boost: t.boost * looseShare})
	q.terms[word].loose, q.loose = loose, q.loose|loose
	for _, stem := range synonyms()[t.stem] {
		q.addLike(stem, loose)
	}
	return loose
}

func (q *query) addLike(stem string, terms termSet) {
	q.likes[stem] |= terms
	q.initials[stem[0]] = true
}

// addJoined lets "useragent" stand for both words of "user agent".
func (q *query) addJoined(chunks []string) {
	spellings := slices.Collect(lexical.Words(strings.Join(chunks, " ")))
	for i := 1; i < len(spellings); i++ {
		both := q.byStem[lexical.Term(spellings[i-1])] | q.byStem[lexical.Term(spellings[i])]
		if stem := lexical.Term(spellings[i-1] + spellings[i]); stem != "" && both != 0 {
			q.addLike(stem, q.withLoose(both))
		}
	}
}

func (q *query) withLoose(words termSet) termSet {
	for i := range words.all() {
		words |= q.terms[i].loose
	}
	return words
}

// word returns the terms that a folded word without digits stands for.
func (q *query) word(folded []byte) termSet {
	terms := q.simpleWord(folded)
	const leastHead, leastTail = 3, 4
	if len(folded) < leastHead+leastTail {
		return terms
	}
	// It may be two words run together, as in MAXHEADERS or Umgebungsvariable.
	for i := range q.loose.all() {
		stem := q.terms[i].stem
		if at := bytes.LastIndex(folded, []byte(stem)); len(stem) >= leastTail && at >= leastHead && len(folded)-at-len(stem) <= 2 {
			head := q.simpleWord(folded[:at]) & q.loose
			terms |= 1<<i | head | q.pairsOf(head, 1<<i)
		}
	}
	return terms
}

func (q *query) simpleWord(folded []byte) termSet {
	// Stemming is slow, and keeps a word's first letter.
	if len(folded) == 0 || !q.initials[folded[0]] {
		return 0
	}
	stem := lexical.Stem(string(folded))
	terms := q.withLoose(q.byStem[stem]) | q.likes[stem]
	for i := range q.loose.all() {
		if isAlike(q.terms[i].stem, stem) {
			terms |= 1 << i
		}
	}
	return terms
}

// isAlike reports whether one stem abbreviates the other, or both are long and
// differ only in their endings, as spellings and inflections do.
func isAlike(asked, found string) bool {
	n := 0
	for n < len(asked) && n < len(found) && asked[n] == found[n] {
		n++
	}
	return n >= 3 && n == len(found) || n >= 4 && n == len(asked) || n >= 6 && n+3 >= max(len(asked), len(found))
}

// minIDPrefix is how much of a hash people quote.
const minIDPrefix = 7

// number returns the terms that a word with digits stands for: itself, or a
// hash that starts with it.
func (q *query) number(word []byte) termSet {
	if word[0] < 0x80 && !q.initials[word[0]|0x20] {
		return 0
	}
	var terms termSet
	for i := range q.numbers.all() {
		switch t := &q.terms[i]; {
		case len(word) < len(t.stem) || word[len(t.stem)-1]|0x20 != t.stem[len(t.stem)-1]|0x20:
		case !bytes.EqualFold(word[:len(t.stem)], []byte(t.stem)):
		case len(word) == len(t.stem):
			terms |= 1<<i | t.loose
		default:
			terms |= t.loose
		}
	}
	return terms
}
