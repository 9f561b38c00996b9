package dashboard

import (
	"math"
	"slices"

	"contextweaver/internal/govern/audit"
)

const (
	// minTrendCalls is the fewest from which a rate or a percentile is read.
	minTrendCalls = 20
	// A difference of trendZ standard errors is a trend, and one of anomalyZ an anomaly.
	trendZ, anomalyZ = 1.96, 3.5
	// jitterMS is a delay that is no news, however quick calls usually are.
	jitterMS = 50
)

// A callTrend compares the older calls of a range with the newer. It needs only totals, so it works without episodes.
type callTrend struct {
	Errors, Latency change
	Anomalies       []anomaly
}

// A change is of the share of errors, or of the mean milliseconds.
type change struct {
	Direction    string // rising, falling or steady
	Older, Newer float64
}

// An anomaly is an hour or a day that stands out.
type anomaly struct {
	Period       string
	IsSlow       bool // in its 95th percentile, and otherwise in its share of errors
	Value, Usual float64
}

// A sample is the sum of some periods.
type sample struct{ calls, errors, ms float64 }

func (s *sample) add(u audit.Usage) {
	s.calls += float64(u.Calls)
	s.errors += float64(u.Errors)
	s.ms += float64(u.Calls) * u.Latency.Mean
}

// errorZ is how many standard errors the share of errors in a is above that in b.
func errorZ(a, b sample) float64 {
	pooled := (a.errors + b.errors) / (a.calls + b.calls)
	if pooled == 0 || pooled == 1 {
		return 0
	}
	return (a.errors/a.calls - b.errors/b.calls) / math.Sqrt(pooled*(1-pooled)*(1/a.calls+1/b.calls))
}

func isSlower(ms, than float64) bool { return ms > max(2*than, than+jitterMS) }

func directionOf(isRising, isFalling bool) string {
	switch {
	case isRising:
		return "rising"
	case isFalling:
		return "falling"
	}
	return "steady"
}

// trendOf returns nil unless each half of the periods with calls has enough of them.
func trendOf(totals audit.Totals) *callTrend {
	periods := slices.DeleteFunc(slices.Clone(totals.ByPeriod), func(p audit.PeriodUsage) bool { return p.Calls == 0 })
	var older, newer sample
	for i, p := range periods {
		if i < len(periods)/2 {
			older.add(p.Usage)
		} else {
			newer.add(p.Usage)
		}
	}
	if min(older.calls, newer.calls) < minTrendCalls {
		return nil
	}
	z := errorZ(newer, older)
	olderMS, newerMS := older.ms/older.calls, newer.ms/newer.calls
	_, layout := stepOf(totals)
	return &callTrend{
		Errors:    change{directionOf(z > trendZ, z < -trendZ), older.errors / older.calls, newer.errors / newer.calls},
		Latency:   change{directionOf(isSlower(newerMS, olderMS), isSlower(olderMS, newerMS)), olderMS, newerMS},
		Anomalies: anomaliesOf(periods, layout),
	}
}

// anomaliesOf compares each period with the rest, the latest first.
func anomaliesOf(periods []audit.PeriodUsage, layout string) (found []anomaly) {
	var all sample
	var tails []float64
	for _, p := range periods {
		all.add(p.Usage)
		tails = append(tails, p.Latency.P95)
	}
	slices.Sort(tails)
	usualTail := tails[(len(tails)-1)/2]
	for _, p := range slices.Backward(periods) {
		if p.Calls < minTrendCalls {
			continue
		}
		var own sample
		own.add(p.Usage)
		rest := sample{calls: all.calls - own.calls, errors: all.errors - own.errors}
		name := p.Start.UTC().Format(layout)
		if errorZ(own, rest) > anomalyZ {
			found = append(found, anomaly{Period: name, Value: own.errors / own.calls, Usual: rest.errors / rest.calls})
		}
		if isSlower(p.Latency.P95, usualTail) {
			found = append(found, anomaly{Period: name, IsSlow: true, Value: p.Latency.P95, Usual: usualTail})
		}
	}
	return found[:min(len(found), listedInsights)]
}
