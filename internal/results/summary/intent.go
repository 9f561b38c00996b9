package summary

import (
	"slices"
	"strings"
	"unicode"

	"contextweaver/internal/results/records"
)

const maxIntentBytes = 2000

// wants is what the form of a question says about its answer.
type wants struct {
	quantity  bool // "how many", "the limit"
	extreme   bool // "the oldest", "top 10", "more than 15"
	aggregate bool // "how many", "the average"
	count     int  // the 10 of "top 10"
}

// Words that frame a question. They are poor guides to its answer, so they
// count little, and neither make a record a best match nor are reported missing.
const (
	fillerWords = "many much tell show need want know get got give use someone anyone anything something everything people happen " +
		"all any every list find see look check review compare explain summarize summary overview read like mean way thing " +
		"whether now still really currently exactly please out up going go make made did done between their not no both"
	// wholeWords name the whole of a program's output, when its failure is asked about.
	wholeWords = "build test run job command output log ci step suite compile root cause reason problem issue distinct message"
	// failureWords ask what went wrong.
	failureWords = "fail failure error wrong broke broken break crash"

	// plainWords are too common in questions for their absence to be news.
	plainWords = "went file files change changes changed kind kinds after before version versions more less other same new old " +
		"first last used using work works working value values name names default item items line lines part those long time take"

	rankWords      = "most least top bottom max maximum min minimum peak worst highest lowest"
	comparingWords = "than over under above below exceed exceeds exceeding least most"
	aggregateWords = "count total sum average mean median per rank percentage"
	quantityWords  = "limit size port timeout maximum minimum max min"
	// notSuperlatives end as superlatives do.
	notSuperlatives = "request manifest interest digest suggest ingest forest harvest contest invest protest attest honest " +
		"pytest unittest vitest doctest subtest midwest northwest southwest"
)

func isAmong(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if strings.EqualFold(word, listed) {
			return true
		}
	}
	return false
}

func isSuperlative(word string) bool {
	hasSuffix := len(word) > len("guest") && strings.HasSuffix(word, "est") && word == strings.ToLower(word)
	return isAmong(word, rankWords) || (hasSuffix && !isAmong(word, notSuperlatives) && !isCompound(word))
}

// readForm returns what a question wants, and its chunks less the numbers that
// are no values to match, as in "top 10", "3 largest" and "more than 15".
func readForm(chunks []string) (w wants, rest []string) {
	at := func(i int) string {
		if i < 0 || i >= len(chunks) {
			return ""
		}
		return chunks[i]
	}
	for i, chunk := range chunks {
		followsHow := strings.EqualFold(at(i-1), "how")
		w.quantity = w.quantity || isAmong(chunk, quantityWords) || (followsHow && isAmong(chunk, "many much long big large often old"))
		w.aggregate = w.aggregate || isAmong(chunk, aggregateWords) || (followsHow && isAmong(chunk, "many"))
		w.extreme = w.extreme || isSuperlative(chunk)

		number, isNumber := parseQuantity([]byte(chunk))
		isCount := number.value <= maxSamples && (isAmong(at(i-1), "top bottom first last") || isSuperlative(at(i+1)))
		switch {
		case isNumber && isCount:
			w.extreme, w.count = true, int(number.value)
		case isNumber && isAmong(at(i-1), comparingWords):
			w.extreme = true
		default:
			rest = append(rest, chunk)
		}
	}
	return w, rest
}

// chunksOf splits text at spaces, and drops the punctuation around each part.
func chunksOf(text string) []string {
	chunks := fieldsOf(text)
	for i, chunk := range chunks {
		chunks[i] = strings.TrimFunc(strings.TrimSuffix(chunk, "'s"), isPunctuation)
	}
	return slices.DeleteFunc(chunks, func(chunk string) bool { return chunk == "" })
}

func fieldsOf(text string) []string {
	return strings.Fields(string(records.FirstPiece([]byte(text), maxIntentBytes)))
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
