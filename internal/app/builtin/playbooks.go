package builtin

import (
	"context"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/memory/playbook"
)

func (s *Services) patternTools() []toolDef {
	return []toolDef{
		tool("analyze_patterns", reads,
			"List the tool sequences and error recoveries that recur in recent episodes, with their success rates.",
			s.analyzePatterns),
		tool("search_patterns", reads,
			"Search learned patterns by the words of the tasks that they were used for.",
			s.searchPatterns),
		tool("explain_pattern", reads,
			"Explain a learned pattern: its steps, confidence, feedback and the episodes behind it.",
			s.explainPattern),
		tool("recommend_patterns", reads,
			"Recommend patterns that worked for similar tasks, the best first.",
			s.recommendPatterns),
		tool("recommend_playbook", reads,
			"Get a playbook for a task: the steps that worked for similar tasks, and what to avoid.",
			s.recommendPlaybook),
		tool("advanced_pattern_analysis", reads,
			"Find trends and anomalies in the success rate and latency of episodes.",
			s.patternTrends),
		tool("quality_metrics", reads,
			"Score the quality of one finished episode, or of recent ones.",
			s.qualityMetrics),
		tool("record_recommendation_session", writes,
			"Record which patterns were recommended, to give feedback on them later.",
			s.recordSession),
		tool("record_recommendation_feedback", writes,
			"Report how a recommendation worked out, which moves its ranking. Once per session.",
			s.recordFeedback),
		tool("get_recommendation_stats", reads,
			"Count how often recommendations were followed and succeeded.",
			s.recommendationStats),
	}
}

// taskKind, history and patternFilter are embedded in the arguments of pattern tools.
type (
	taskKind struct {
		Domain string `json:"domain,omitempty" max:"200"`
		Type   string `json:"task_type,omitempty" max:"200"`
		scope
	}
	history struct {
		ToolID   string `json:"tool_id,omitempty" max:"500" help:"Only episodes that called this tool"`
		DaysBack int    `json:"days_back" default:"365" min:"1" max:"36500"`
		taskKind
	}
	patternFilter struct {
		Kind           string  `json:"kind" enum:"sequence,recovery,all" default:"all"`
		MinSuccessRate float64 `json:"min_success_rate,omitempty" min:"0" max:"1"`
		Limit          int     `json:"limit" default:"5" min:"1" max:"50"`
		history
	}
)

func (h history) query(words string) playbook.Query {
	return playbook.Query{Words: words, Domain: h.Domain, Type: h.Type, Tool: h.ToolID, Since: daysAgo(h.DaysBack)}
}

func (s *Services) analyzePatterns(ctx context.Context, who *identity.Principal, a patternFilter) (any, error) {
	return s.searchPatterns(ctx, who, searchPatternsArgs{patternFilter: a})
}

type searchPatternsArgs struct {
	Query string `json:"query" min:"1" max:"8000"`
	patternFilter
}

func (s *Services) searchPatterns(ctx context.Context, who *identity.Principal, a searchPatternsArgs) (any, error) {
	return s.Patterns.Analyze(ctx, who, a.query(a.Query), playbook.Filter{
		Kind:           unlessAll(a.Kind),
		MinSuccessRate: a.MinSuccessRate,
		Limit:          a.Limit,
	})
}

type explainPatternArgs struct {
	PatternID string `json:"pattern_id" min:"1" max:"16000"`
	scope
}

func (s *Services) explainPattern(ctx context.Context, who *identity.Principal, a explainPatternArgs) (any, error) {
	return s.Patterns.Explain(ctx, who, a.PatternID)
}

type playbookArgs struct {
	Task string `json:"task_description" min:"1" max:"8000"`
	taskKind
}

func (a playbookArgs) query() playbook.Query {
	return playbook.Query{Words: a.Task, Domain: a.Domain, Type: a.Type}
}

func (s *Services) recommendPlaybook(ctx context.Context, who *identity.Principal, a playbookArgs) (any, error) {
	return s.Patterns.Playbook(ctx, who, a.query())
}

type recommendPatternsArgs struct {
	playbookArgs
	Limit int `json:"limit" default:"5" min:"1" max:"50"`
}

func (s *Services) recommendPatterns(ctx context.Context, who *identity.Principal, a recommendPatternsArgs) (any, error) {
	return s.Patterns.Recommend(ctx, who, a.query(), a.Limit)
}

func (s *Services) patternTrends(ctx context.Context, who *identity.Principal, a history) (any, error) {
	return s.Patterns.Trends(ctx, who, a.query(""))
}

type qualityArgs struct {
	EpisodeID string `json:"episode_id,omitempty" max:"100" help:"Default: the newest episodes"`
	Limit     int    `json:"limit" default:"10" min:"1" max:"200"`
	history
}

func (s *Services) qualityMetrics(ctx context.Context, who *identity.Principal, a qualityArgs) (any, error) {
	if a.EpisodeID != "" {
		return s.Patterns.Quality(ctx, who, a.EpisodeID)
	}
	return s.Patterns.RecentQuality(ctx, who, a.query(""), a.Limit)
}

type recordSessionArgs struct {
	PatternIDs []string `json:"pattern_ids" min:"1" max:"10" help:"As recommended, the best first"`
	scope
}

func (s *Services) recordSession(ctx context.Context, who *identity.Principal, a recordSessionArgs) (any, error) {
	id, err := s.Patterns.RecordSession(ctx, who, a.PatternIDs)
	return map[string]string{"session_id": id}, err
}

type recordFeedbackArgs struct {
	SessionID string   `json:"session_id" min:"1" max:"100"`
	Outcome   string   `json:"outcome" enum:"success,partial_success,failure"`
	Applied   []string `json:"applied_pattern_ids,omitempty" max:"10" help:"Those that you followed; [] for none. Default: the session's first"`
	scope
}

func (s *Services) recordFeedback(ctx context.Context, who *identity.Principal, a recordFeedbackArgs) (any, error) {
	return map[string]bool{"recorded": true}, s.Patterns.RecordFeedback(ctx, who, a.SessionID, a.Applied, a.Outcome)
}

func (s *Services) recommendationStats(ctx context.Context, who *identity.Principal, _ scope) (any, error) {
	return s.Patterns.Stats(ctx, who)
}
