package builtin

import (
	"context"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
)

func (s *Services) adminTools() []toolDef {
	return []toolDef{
		tool("get_recent_traces", adminReads,
			"List the latest traces of the gateway: which agent called which tool, how long it took and the tokens saved.",
			s.recentTraces),
		tool("get_trace_stats", adminReads,
			"Get the gateway's usage statistics: calls, error rate, latency percentiles, tokens and net savings.",
			s.traceStats),
		tool("get_episode_stats", adminReads, "Count the organization's episodes by outcome.", s.episodeStats),
		tool("get_recent_episodes", adminReads, "List the latest episodes of all workspaces.", s.recentEpisodes),
		tool("list_agents", adminReads,
			"List the agents (principals) of the gateway with their grants and use.",
			s.listAgents),
		tool("get_agent_detail", adminReads, "Show one agent's grants, use and latest calls.", s.agentDetail),
		tool("brain_search", adminReads,
			"Search all that the organization knows: memories, episodes and summaries of results, in every workspace.",
			s.brainSearch),
		tool("health_check", adminReads,
			"Check the health of the gateway, its store and its upstream servers.",
			s.healthCheck),
		tool("get_metrics", adminReads, "Read this gateway's metrics: its counters since it started.", s.metrics),
	}
}

// timeRange is embedded in the arguments of tools that look back.
type timeRange struct {
	Since string `json:"since,omitempty" max:"40" help:"A time (RFC 3339), a date, or a span back such as 24h. Default: all that is kept"`
	Until string `json:"until,omitempty" max:"40" help:"Likewise, and not included. Default: now"`
}

func (r timeRange) bounds() (since, until time.Time, err error) {
	if since, err = parseTime("since", r.Since); err != nil {
		return since, until, err
	}
	if until, err = parseTime("until", r.Until); err != nil {
		return since, until, err
	}
	if !until.IsZero() && !since.Before(until) {
		return since, until, fault.New(fault.ArgsInvalid, "since is not before until. Swap them, or leave one out.")
	}
	return since, until, nil
}

func parseTime(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if back, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-back.Abs()), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.New(fault.ArgsInvalid,
		"%s is %q, which is no time. Write it like 2026-01-31T09:00:00Z, 2026-01-31 or 24h.", name, text)
}

// A trace is the event of a call.
type trace struct {
	ID          string    `json:"trace_id"`
	Agent       string    `json:"agent_id"`
	Tenant      string    `json:"tenant_id"`
	ToolID      string    `json:"tool_id"`
	Status      string    `json:"status"`
	Code        string    `json:"code,omitempty"`
	Started     time.Time `json:"started_at"`
	DurationMS  float64   `json:"duration_ms"`
	TotalTokens int       `json:"total_tokens"` // sent to the model
	SavedTokens int       `json:"tokens_saved"`
	Handle      string    `json:"handle,omitempty"`
}

func (s *Services) traces(ctx context.Context, who *identity.Principal, query audit.Query) (list[trace], error) {
	query.Types = []string{audit.ToolCall, audit.PolicyEvaluation, audit.ExecutionBlocked}
	events, next, err := s.Events.Find(ctx, who, query)
	traces := make([]trace, len(events))
	for i, e := range events {
		traces[i] = trace{
			ID:          e.ID,
			Agent:       e.Principal,
			Tenant:      e.Tenant,
			ToolID:      e.ToolID,
			Status:      e.Status,
			Code:        e.Code,
			Started:     e.Time,
			DurationMS:  e.DurationMS,
			TotalTokens: e.SentTokens,
			SavedTokens: e.RawTokens - e.SentTokens,
			Handle:      e.Handle,
		}
	}
	return listOf(traces, next), err
}

type recentTracesArgs struct {
	Agent string `json:"agent_id,omitempty" max:"255"`
	timeRange
	paging
	orgScope
}

func (s *Services) recentTraces(ctx context.Context, who *identity.Principal, a recentTracesArgs) (any, error) {
	since, until, err := a.bounds()
	if err != nil {
		return nil, err
	}
	return s.traces(ctx, who, audit.Query{
		Principal: a.Agent,
		Since:     since,
		Until:     until,
		Limit:     a.Limit,
		Cursor:    a.Cursor,
	})
}

type traceStatsArgs struct {
	GroupBy string `json:"group_by,omitempty" enum:"tool,server,agent,time" help:"Adds a breakdown, the most called first; time is by hour up to three days, or else by day"`
	Limit   int    `json:"limit" default:"10" min:"1" max:"200" help:"Rows of the breakdown; of time, the latest"`
	timeRange
	orgScope
}

type traceStats struct {
	Tenant string    `json:"tenant_id"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	audit.Usage
	Groups  []audit.NamedUsage  `json:"groups,omitzero"`
	Period  string              `json:"period,omitempty"`
	Periods []audit.PeriodUsage `json:"periods,omitzero"`
	// LeftOut is the number of rows past the limit.
	LeftOut int `json:"left_out,omitempty"`
}

func (s *Services) traceStats(ctx context.Context, who *identity.Principal, a traceStatsArgs) (any, error) {
	since, until, err := a.bounds()
	if err != nil {
		return nil, err
	}
	totals, err := s.Events.Totals(ctx, who, audit.TotalsQuery{Since: since, Until: until})
	if err != nil {
		return nil, err
	}
	stats := traceStats{Tenant: who.Tenant, Since: totals.Since, Until: totals.Until, Usage: totals.Usage}
	var groups []audit.NamedUsage
	switch a.GroupBy {
	case "time":
		stats.LeftOut = max(len(totals.ByPeriod)-a.Limit, 0)
		stats.Period = totals.Period
		stats.Periods = totals.ByPeriod[stats.LeftOut:]
		return stats, nil
	case "tool":
		groups = totals.ByTool
	case "server":
		groups = totals.ByServer
	case "agent":
		groups = totals.ByPrincipal
	}
	stats.Groups = groups[:min(len(groups), a.Limit)]
	stats.LeftOut = len(groups) - len(stats.Groups)
	return stats, err
}

type episodeStats struct {
	Tenant    string         `json:"tenant_id"`
	Total     int            `json:"total"`
	ByOutcome episode.Counts `json:"by_outcome"`
}

func (s *Services) episodeStats(ctx context.Context, who *identity.Principal, _ orgScope) (any, error) {
	counts, err := s.Episodes.Counts(ctx, who)
	stats := episodeStats{Tenant: who.Tenant, ByOutcome: counts}
	for _, n := range counts {
		stats.Total += n
	}
	return stats, err
}

type recentEpisodesArgs struct {
	Outcome string `json:"outcome" enum:"open,success,partial_success,failure,unknown,all" default:"all"`
	paging
	orgScope
}

type recentEpisode struct {
	ID string `json:"episode_id"`
	// Session is the same as ID: an episode is all that the gateway keeps of a session.
	Session   string    `json:"session_id"`
	Content   string    `json:"content"`
	Outcome   string    `json:"outcome,omitempty"`
	Agent     string    `json:"agent_id"`
	Workspace string    `json:"workspace_id,omitempty"`
	Created   time.Time `json:"created_at"`
	Seen      label.Set `json:"seen,omitempty"`
}

// maxContent is how much of a text a list shows.
const maxContent = 600

func (s *Services) recentEpisodes(ctx context.Context, who *identity.Principal, a recentEpisodesArgs) (any, error) {
	found, next, err := s.Episodes.Search(ctx, who, episode.Query{
		Outcome:       unlessAll(a.Outcome),
		Limit:         a.Limit,
		Cursor:        a.Cursor,
		AllWorkspaces: true,
	})
	episodes := make([]recentEpisode, len(found))
	for i, e := range found {
		episodes[i] = recentEpisode{
			ID:        e.ID,
			Session:   e.ID,
			Content:   safetext.Clip(e.Task, maxContent),
			Outcome:   e.Outcome,
			Agent:     e.Principal,
			Workspace: e.Workspace,
			Created:   e.Created,
			Seen:      e.Seen,
		}
	}
	return listOf(episodes, next), err
}

func (s *Services) healthCheck(ctx context.Context, who *identity.Principal, _ orgScope) (any, error) {
	return s.Health(ctx, who), nil
}

func (s *Services) metrics(_ context.Context, who *identity.Principal, _ orgScope) (any, error) {
	return s.Metrics(who.Tenant), nil
}
