package playbook

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"contextweaver/internal/base/identity"
)

const (
	trendWindow  = 500 // episodes
	minTrend     = 10  // episodes
	anomalyZ     = 3.5 // the z-score beyond which a value is an anomaly
	jitterMS     = 50  // a delay that is no anomaly, however quick calls usually are
	maxAnomalies = 10  // of each metric
)

// Trends say how success and latency have moved. A trend is nil without enough history.
type Trends struct {
	SuccessRate *Trend    `json:"success_rate"`
	Latency     *Trend    `json:"latency_ms"`
	Anomalies   []Anomaly `json:"anomalies"`
	Examined    int       `json:"episodes_examined"`
	Note        string    `json:"note,omitempty"`
}

// A Trend compares the means of the older and the newer half of the episodes.
type Trend struct {
	Direction string  `json:"direction"` // rising, falling, or steady if chance explains the difference
	Older     float64 `json:"older"`
	Newer     float64 `json:"newer"`
	Z         float64 `json:"z"`
}

// An Anomaly is a slow episode or a day of failures.
type Anomaly struct {
	Metric    string  `json:"metric"`
	EpisodeID string  `json:"episode_id,omitempty"`
	Day       string  `json:"day,omitempty"` // in UTC
	Value     float64 `json:"value"`
	Usual     float64 `json:"usual"`
}

// Trends examines the newest episodes that q selects.
func (s *Store) Trends(ctx context.Context, who *identity.Principal, q Query) (Trends, error) {
	episodes, err := s.find(ctx, who, q, trendWindow)
	rated := filter(episodes, (*digest).rated)
	timed := filter(episodes, func(d *digest) bool { return d.DurationMS > 0 })
	t := Trends{Examined: len(episodes), Anomalies: []Anomaly{}}
	if len(rated) >= minTrend {
		t.SuccessRate = trend(values(rated, (*digest).success))
		t.Anomalies = append(t.Anomalies, badDays(rated)...)
	}
	if len(timed) >= minTrend {
		t.Latency = trend(values(timed, (*digest).latency))
		t.Anomalies = append(t.Anomalies, slowEpisodes(timed)...)
	}
	if t.SuccessRate == nil || t.Latency == nil {
		t.Note = fmt.Sprintf(
			"Too little history: a trend needs %d episodes; %d have an outcome and %d have timed calls.",
			minTrend, len(rated), len(timed))
	}
	return t, err
}

// latency is the mean time of a call, in milliseconds.
func (d *digest) latency() float64 { return d.DurationMS / float64(d.Calls) }

func values(episodes []*digest, of func(*digest) float64) []float64 {
	xs := make([]float64, len(episodes))
	for i, d := range episodes {
		xs[i] = of(d)
	}
	return xs
}

// trend compares the two halves of xs, which has the newest first.
func trend(xs []float64) *Trend {
	half := len(xs) / 2
	newer, older := mean(xs[:half]), mean(xs[half:])
	t := &Trend{Direction: "steady", Older: round(older), Newer: round(newer), Z: round(zScore(xs[:half], xs))}
	if t.Z > z95 {
		t.Direction = "rising"
	} else if t.Z < -z95 {
		t.Direction = "falling"
	}
	return t
}

// zScore is how many standard errors the mean of part is from that of a random draw of as many from all.
func zScore(part, all []float64) float64 {
	k, n, centre := float64(len(part)), float64(len(all)), mean(all)
	var squares float64
	for _, x := range all {
		squares += (x - centre) * (x - centre)
	}
	if k == n || slices.Min(all) == slices.Max(all) {
		return 0
	}
	return (mean(part) - centre) / math.Sqrt(squares/n/k*(n-k)/(n-1))
}

// badDays returns the days whose success rate is too low to be chance, the latest first.
func badDays(episodes []*digest) (anomalies []Anomaly) {
	all, days := values(episodes, (*digest).success), map[string][]float64{}
	for _, d := range episodes {
		day := d.Completed.UTC().Format(time.DateOnly)
		days[day] = append(days[day], d.success())
	}
	for day, xs := range days {
		if len(xs) >= minSupport && zScore(xs, all) < -anomalyZ {
			anomalies = append(anomalies, Anomaly{
				Metric: "success_rate",
				Day:    day,
				Value:  round(mean(xs)),
				Usual:  round(mean(all)),
			})
		}
	}
	slices.SortFunc(anomalies, func(a, b Anomaly) int { return cmp.Compare(b.Day, a.Day) })
	return first(anomalies, maxAnomalies)
}

// slowEpisodes returns the outliers in latency, the slowest first. It measures from the median and
// the median absolute deviation, which the outliers themselves do not move.
func slowEpisodes(episodes []*digest) (anomalies []Anomaly) {
	const deviationsPerMAD = 1.4826
	usual := median(values(episodes, (*digest).latency))
	deviations := values(episodes, func(d *digest) float64 { return math.Abs(d.latency() - usual) })
	spread := deviationsPerMAD * median(deviations)
	for _, d := range episodes {
		if d.latency() > max(usual+anomalyZ*spread, 2*usual, usual+jitterMS) {
			anomalies = append(anomalies, Anomaly{
				Metric:    "latency_ms",
				EpisodeID: d.ID,
				Value:     round(d.latency()),
				Usual:     round(usual),
			})
		}
	}
	slices.SortStableFunc(anomalies, func(a, b Anomaly) int { return cmp.Compare(b.Value, a.Value) })
	return first(anomalies, maxAnomalies)
}

func mean(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
