package dashboard

import (
	"slices"
	"testing"
	"time"

	"contextweaver/internal/govern/audit"
)

func TestATrendTellsAChangeFromChance(t *testing.T) {
	days := func(errors []int64, ms ...float64) audit.Totals {
		totals := audit.Totals{Period: "day"}
		for i := range errors {
			usage := audit.Usage{Calls: 100, Errors: errors[i], Latency: audit.Latency{Mean: ms[i], P95: 2 * ms[i]}}
			totals.ByPeriod = append(totals.ByPeriod, audit.PeriodUsage{Start: time.Date(2026, 3, 1+i, 0, 0, 0, 0, time.UTC), Usage: usage})
		}
		return totals
	}
	if got := trendOf(days([]int64{50}, 10)); got != nil {
		t.Errorf("one day has the trend %+v", got)
	}
	quiet := trendOf(days([]int64{2, 4, 3, 5}, 1, 2, 9, 4))
	if quiet.Errors.Direction != "steady" || quiet.Latency.Direction != "steady" || len(quiet.Anomalies) > 0 {
		t.Errorf("chance gives %+v", quiet)
	}
	bad := trendOf(days([]int64{2, 2, 2, 30}, 900, 20, 20, 20))
	want := []anomaly{{Period: "Mar 4", Value: 0.3, Usual: 0.02}, {Period: "Mar 1", IsSlow: true, Value: 1800, Usual: 40}}
	if bad.Errors.Direction != "rising" || bad.Latency.Direction != "falling" || !slices.Equal(bad.Anomalies, want) {
		t.Errorf("got %+v", bad)
	}
}
