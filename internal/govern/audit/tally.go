package audit

import (
	"math"
)

// The counters of a tally. Their order is part of the stored format.
const (
	calls = iota
	failures
	refusals
	micros // that the calls which ran took
	rawTokens
	sentTokens
	lookups
	lookupTokens
	summarized
	summarizedTokens
	viewTokens
	histogram // the first of its buckets

	bucketsPerDoubling = 4
	histogramEnd       = histogram + 32*bucketsPerDoubling // from a microsecond to over an hour

	// excessTokens are the savings that lay beyond ResultCap. Format 1 lacks this counter.
	excessTokens = histogramEnd
	counters     = excessTokens + 1
)

// ResultCap is the most tokens that a result counts as in the capped savings, since no client would have taken more.
const ResultCap = 25_000

// A tally is counters that can be added up in any order.
type tally [counters]int64

func (t *tally) add(other *tally) {
	for i, n := range other {
		t[i] += n
	}
}

// countsInTotals reports whether e is a lookup, or a call that the gateway saw and that has its outcome.
func (e *Event) countsInTotals() bool {
	switch e.Type {
	case ToolCall, PolicyEvaluation, ExecutionBlocked, Lookup:
		return e.Status != Started && !e.Reported
	}
	return false
}

func (t *tally) count(e *Event) {
	if e.Type == Lookup || e.Status == DryRun { // Neither runs a tool, and both cost tokens.
		t[lookups]++
		t[lookupTokens] += int64(e.SentTokens)
		if e.Handle != "" {
			t[viewTokens] += int64(e.SentTokens)
		}
		return
	}
	t[calls]++
	t[rawTokens] += int64(e.RawTokens)
	t[sentTokens] += int64(e.SentTokens)
	// A result that was passed on whole is cut by the client either way, so it saves and costs nothing.
	t[excessTokens] += int64(max(e.RawTokens, ResultCap) - max(e.SentTokens, ResultCap))
	if e.Handle != "" {
		t[summarized]++
		t[summarizedTokens] += int64(e.RawTokens)
	}
	switch e.Status {
	case Refused:
		t[refusals]++
		return
	case Failed:
		t[failures]++
	}
	took := max(int64(math.Round(e.DurationMS*1000)), 1)
	t[micros] += took
	bucket := int(math.Log2(float64(took)) * bucketsPerDoubling)
	t[min(histogram+bucket, histogramEnd-1)]++
}

// mostExcess returns the most that excessTokens can be, given the other counters:
// that of one result which had nearly all the summarized tokens.
func (t *tally) mostExcess() int64 {
	saved, summarizedRaw := t[rawTokens]-t[sentTokens], t[summarizedTokens]
	if saved > summarizedRaw { // some results could not be stored, so their summaries were not counted
		summarizedRaw = t[rawTokens]
	}
	most := summarizedRaw - ResultCap
	if t[refusals] == 0 { // a refusal costs tokens; any other call at worst saves none
		most = min(most, saved)
	}
	return max(most, 0)
}

// percentile returns the middle of the bucket that holds that share of the calls which ran, in microseconds.
func (t *tally) percentile(share float64) float64 {
	left := int64(math.Ceil(share * float64(t[calls]-t[refusals])))
	for bucket, n := range t[histogram:histogramEnd] {
		left -= n
		if n > 0 && left <= 0 {
			return math.Exp2((float64(bucket) + 0.5) / bucketsPerDoubling)
		}
	}
	return 0
}
