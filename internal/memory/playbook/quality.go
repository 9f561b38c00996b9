package playbook

import (
	"context"
	"errors"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

const qualityFormula = "weighted mean of outcome (0.5; success 1, partial 0.5, failure 0), 1-errors/calls (0.2), " +
	"recovered/errors (0.15; 1 with no errors) and 1-repeats/calls (0.15); what is unknown is left out"

// A Quality is one episode's score, from 0 to 1, and its inputs.
type Quality struct {
	EpisodeID string  `json:"episode_id"`
	Quality   float64 `json:"quality"`
	Outcome   string  `json:"outcome"`
	Counts
}

// A QualityReport scores episodes.
type QualityReport struct {
	Episodes []Quality `json:"items"`
	Mean     *float64  `json:"mean_quality"`
	Formula  string    `json:"formula"`
	Note     string    `json:"note,omitempty"`
}

// Quality scores one finished episode.
func (s *Store) Quality(ctx context.Context, who *identity.Principal, episodeID string) (QualityReport, error) {
	row, err := s.digests.Get(ctx, who.Tenant, store.Key(who.Workspace, episodeID))
	hidden := err == nil && !who.MaySee(row.Value.Sources...)
	if hidden || errors.Is(err, store.ErrNotFound) {
		err = fault.New(fault.NotFound,
			"there is no finished episode %q. Check the id, or call complete_episode first.", episodeID)
	}
	return qualityReport([]*digest{&row.Value}), err
}

// RecentQuality scores the newest episodes that q selects.
func (s *Store) RecentQuality(ctx context.Context, who *identity.Principal, q Query, limit int) (QualityReport, error) {
	episodes, err := s.find(ctx, who, q, limit)
	return qualityReport(episodes), err
}

func qualityReport(episodes []*digest) QualityReport {
	report := QualityReport{Episodes: []Quality{}, Formula: qualityFormula}
	var sum float64
	for _, d := range filter(episodes, func(d *digest) bool { return d.rated() || d.Calls > 0 }) {
		report.Episodes = append(report.Episodes, Quality{d.ID, round(d.quality()), d.Outcome, d.Counts})
		sum += d.quality()
	}
	report.Mean = ratio(sum, len(report.Episodes))
	if report.Mean == nil {
		report.Note = "Too little history: no finished episode with an outcome or a call matches."
	}
	return report
}

// quality applies qualityFormula. The episode must have an outcome or a call.
func (d *digest) quality() float64 {
	var sum, weights float64
	if d.rated() {
		sum, weights = 0.5*d.success(), 0.5
	}
	if calls := float64(d.Calls); calls > 0 {
		recovered := 1.0
		if d.Errors > 0 {
			recovered = float64(d.Recovered) / float64(d.Errors)
		}
		sum += 0.2*(1-float64(d.Errors)/calls) + 0.15*recovered + 0.15*(1-float64(d.Repeats)/calls)
		weights += 0.5
	}
	return sum / weights
}
