package playbook

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
)

// Kinds of pattern.
const (
	Sequence = "sequence"
	Recovery = "recovery" // its tools are the one that failed and the next that did not
)

const (
	z95      = 1.96 // the z-score of a two-sided 95% interval
	maxCited = 5    // episodes named as a pattern's evidence
)

// A Pattern is something that recurs. Its figures are of the episodes that were examined.
type Pattern struct {
	// ID spells out the kind and tools, so it is the same in every gateway and needs no storage.
	ID    string   `json:"pattern_id"`
	Kind  string   `json:"kind"`
	Tools []string `json:"tools"`
	// Support is the episodes that have it, and Rated those of them with a known outcome.
	Support     int     `json:"support"`
	Rated       int     `json:"rated"`
	SuccessRate float64 `json:"success_rate"`
	// Confidence is the Wilson lower bound of SuccessRate.
	Confidence float64 `json:"confidence"`
	// Score ranks a recommendation.
	Score    float64  `json:"score,omitempty"`
	Episodes []string `json:"episode_ids"`

	evidence []*digest
}

// measure returns a pattern with its figures among episodes.
func measure(kind string, tools []string, episodes []*digest) Pattern {
	escaped := make([]string, len(tools))
	for i, tool := range tools {
		escaped[i] = url.PathEscape(tool)
	}
	p := Pattern{ID: kind + ":" + strings.Join(escaped, ","), Kind: kind, Tools: tools}
	p.evidence = filter(episodes, func(d *digest) bool {
		if kind == Recovery {
			return slices.Contains(d.Recoveries, [2]string(tools))
		}
		return isSubsequence(tools, d.Tools)
	})
	rate, rated := successRate(p.evidence)
	p.Support = len(p.evidence)
	p.Rated = rated
	p.SuccessRate = round(rate)
	p.Confidence = round(wilson(rate, rated))
	for _, d := range first(p.evidence, maxCited) {
		p.Episodes = append(p.Episodes, d.ID)
	}
	return p
}

func parseID(id string) (kind string, tools []string, ok bool) {
	kind, list, _ := strings.Cut(id, ":")
	for escaped := range strings.SplitSeq(list, ",") {
		tool, err := url.PathUnescape(escaped)
		if err != nil || tool == "" {
			return "", nil, false
		}
		tools = append(tools, tool)
	}
	isSequence := kind == Sequence && len(tools) <= maxSteps
	isRecovery := kind == Recovery && len(tools) == 2
	return kind, tools, isSequence || isRecovery
}

func successRate(episodes []*digest) (rate float64, rated int) {
	for _, d := range filter(episodes, (*digest).rated) {
		rate += d.success()
		rated++
	}
	return rate / float64(max(rated, 1)), rated
}

// wilson is the lower end of the 95% Wilson score interval of a rate in so many trials.
func wilson(rate float64, trials int) float64 {
	if trials == 0 {
		return 0
	}
	n := float64(trials)
	centre := rate + z95*z95/(2*n)
	margin := z95 * math.Sqrt(rate*(1-rate)/n+z95*z95/(4*n*n))
	return max(0, (centre-margin)/(1+z95*z95/n))
}

func round(x float64) float64 { return math.Round(x*1000) / 1000 }

// mine returns the patterns of episodes, the most confident first. Each outcome
// is mined apart, so that a common way to fail does not hide a rarer way to succeed.
func mine(episodes []*digest) []Pattern {
	var patterns []Pattern
	unrated := func(d *digest) bool { return !d.rated() }
	for _, group := range []func(*digest) bool{(*digest).worked, (*digest).failed, unrated} {
		for _, tools := range sequences(filter(episodes, group)) {
			patterns = append(patterns, measure(Sequence, tools, episodes))
		}
	}
	recoveries := map[[2]string]int{}
	for _, d := range episodes {
		for _, recovery := range d.Recoveries {
			recoveries[recovery]++
			if recoveries[recovery] == minSupport {
				patterns = append(patterns, measure(Recovery, recovery[:], episodes))
			}
		}
	}
	slices.SortFunc(patterns, func(a, b Pattern) int {
		return cmp.Or(cmp.Compare(b.Confidence, a.Confidence), b.Support-a.Support, strings.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(patterns, func(a, b Pattern) bool { return a.ID == b.ID })
}

// Findings are patterns and how much history they rest on.
type Findings struct {
	Patterns []Pattern `json:"items"`
	Examined int       `json:"episodes_examined"`
	// Note says why there are none.
	Note string `json:"note,omitempty"`
}

func findings(patterns []Pattern, examined, limit int) Findings {
	f := Findings{Patterns: first(patterns, limit), Examined: examined}
	if len(patterns) == 0 {
		f.Note = tooLittleHistory(examined)
	}
	return f
}

func tooLittleHistory(examined int) string {
	return fmt.Sprintf(
		"Too little history: a pattern needs %d episodes, and none that qualifies was found in the %d that match. Complete more with complete_episode.",
		minSupport, examined)
}

// A Filter selects patterns.
type Filter struct {
	Kind           string // empty for both
	MinSuccessRate float64
	Limit          int // patterns
}

// Analyze returns the patterns of the episodes that q selects, the most confident first.
func (s *Store) Analyze(ctx context.Context, who *identity.Principal, q Query, f Filter) (Findings, error) {
	episodes, err := s.find(ctx, who, q, window)
	if err != nil {
		return Findings{}, err
	}
	patterns := filter(mine(episodes), func(p Pattern) bool {
		return (f.Kind == "" || f.Kind == p.Kind) &&
			(q.Tool == "" || slices.Contains(p.Tools, q.Tool)) &&
			p.SuccessRate >= f.MinSuccessRate
	})
	return findings(patterns, len(episodes), f.Limit), nil
}

// An Explanation is a pattern with what it rests on.
type Explanation struct {
	Pattern
	Meaning  string         `json:"meaning"`
	Outcomes map[string]int `json:"outcomes"`
	Tasks    []string       `json:"tasks"` // of the cited episodes
	Feedback Tally          `json:"feedback"`
}

// Explain returns a pattern as it stands in the newest episodes that have it, whatever their task.
func (s *Store) Explain(ctx context.Context, who *identity.Principal, id string) (Explanation, error) {
	p, err := s.get(ctx, who, id)
	if err != nil {
		return Explanation{}, err
	}
	x := Explanation{Pattern: p, Outcomes: map[string]int{}, Meaning: "Call " + strings.Join(p.Tools, ", then ") + "."}
	if p.Kind == Recovery {
		x.Meaning = fmt.Sprintf("After %s failed, the next call to succeed was %s.", p.Tools[0], p.Tools[1])
	}
	for i, d := range p.evidence {
		x.Outcomes[d.Outcome]++
		if i < maxCited {
			x.Tasks = append(x.Tasks, d.Task)
		}
	}
	x.Feedback, err = s.tally(ctx, who, p.ID)
	return x, err
}

// get returns the pattern that an id spells out. The index finds episodes by one tool at a time,
// so it measures the pattern among those of each tool, and keeps the measure with the most support.
func (s *Store) get(ctx context.Context, who *identity.Principal, id string) (Pattern, error) {
	var best Pattern
	if kind, tools, ok := parseID(id); ok {
		for _, tool := range tools {
			episodes, err := s.find(ctx, who, Query{Tool: tool}, window)
			if err != nil {
				return Pattern{}, err
			}
			if p := measure(kind, tools, episodes); p.Support > best.Support {
				best = p
			}
			if len(episodes) < window { // these are all that there are
				break
			}
		}
	}
	if best.Support < minSupport {
		return Pattern{}, fault.New(fault.NotFound,
			"there is no pattern %.200q. Copy a pattern_id from analyze_patterns or recommend_playbook.", id)
	}
	return best, nil
}
