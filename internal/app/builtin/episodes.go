package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
)

func (s *Services) episodeTools() []toolDef {
	return []toolDef{
		tool("create_episode", writes,
			"Start an episode for a task. Calls that pass its id as episode become its steps.",
			s.createEpisode),
		tool("add_episode_step", writes,
			"Report a step of an open episode that did not go through the gateway.",
			s.addEpisodeStep),
		tool("complete_episode", writes,
			"Finish an episode with its outcome, so that later tasks learn from it.",
			s.completeEpisode),
		tool("get_episode", reads, "Get an episode by id: its task, outcome and tags.", s.getEpisode),
		tool("get_episode_timeline", reads,
			"List an episode's steps in order: each tool, its arguments, status and handle.",
			s.episodeTimeline),
		tool("update_episode", writes, "Change an episode's task description, domain or type.", s.updateEpisode),
		tool("delete_episode", writes,
			"Delete an episode with its links and what was learned from it. Audit events stay.",
			s.deleteEpisode),
		tool("bulk_episodes", reads, "Get several episodes at once by their ids.", s.bulkEpisodes),
		tool("query_memory", reads,
			"Recall past episodes: search earlier tasks by words, domain, type and outcome.",
			s.queryEpisodes),
	}
}

// oneEpisode and someEpisodes are embedded in the arguments of tools that name episodes.
type (
	oneEpisode struct {
		ID string `json:"episode_id" min:"1" max:"100"`
	}
	someEpisodes struct {
		IDs []string `json:"episode_ids" min:"1" max:"200"`
	}
)

type createEpisodeArgs struct {
	Task   string   `json:"task_description" min:"1" max:"8000"`
	Domain string   `json:"domain,omitempty" max:"100" help:"Such as billing"`
	Type   string   `json:"task_type,omitempty" max:"100" help:"Such as debugging"`
	Tags   []string `json:"tags,omitempty" max:"32"`
	scope
}

func (s *Services) createEpisode(ctx context.Context, who *identity.Principal, a createEpisodeArgs) (any, error) {
	return s.Episodes.Create(ctx, who, episode.Episode{
		Task:   s.Hide(a.Task),
		Domain: s.Hide(a.Domain),
		Type:   s.Hide(a.Type),
		Tags:   s.hideTags(a.Tags),
	})
}

type addEpisodeStepArgs struct {
	oneEpisode
	Tool       string          `json:"tool,omitempty" max:"200" help:"What was used"`
	Action     string          `json:"action,omitempty" max:"8000" help:"What was done"`
	Args       json.RawMessage `json:"args,omitempty" help:"The tool's arguments; their start is kept"`
	Result     string          `json:"result,omitempty" max:"100000" help:"What came of it; its start is kept"`
	Success    bool            `json:"success" default:"true"`
	DurationMS float64         `json:"duration_ms,omitempty" min:"0" max:"1e10"`
}

func (s *Services) addEpisodeStep(ctx context.Context, who *identity.Principal, a addEpisodeStepArgs) (any, error) {
	const keptText = 2000
	if a.Tool == "" && a.Action == "" {
		return nil, fault.New(fault.ArgsInvalid, "a step needs a tool or an action. Say what was done.")
	}
	step := audit.Event{
		Source:     identity.Source{ToolID: s.Hide(a.Tool)},
		Args:       audit.MaskArgs(a.Args, s.Hide),
		Status:     audit.OK,
		DurationMS: a.DurationMS,
		Intent:     safetext.Clip(s.Hide(a.Action), keptText),
		Sent:       safetext.Clip(s.Hide(a.Result), keptText),
	}
	if !a.Success {
		step.Status = audit.Failed
	}
	step, err := s.Episodes.Report(ctx, who, a.ID, step)
	return timelineStepOf(step), err
}

type completeEpisodeArgs struct {
	oneEpisode
	Outcome string `json:"outcome" enum:"success,partial_success,failure"`
}

func (s *Services) completeEpisode(ctx context.Context, who *identity.Principal, a completeEpisodeArgs) (any, error) {
	return s.Episodes.Complete(ctx, who, a.ID, a.Outcome)
}

func (s *Services) getEpisode(ctx context.Context, who *identity.Principal, a oneEpisode) (any, error) {
	return s.Episodes.Get(ctx, who, a.ID)
}

// A timelineStep is what a timeline shows of an event.
type timelineStep struct {
	ID         string    `json:"id"`
	Time       time.Time `json:"time"`
	Type       string    `json:"event_type"`
	Tool       string    `json:"tool,omitempty"`
	Action     string    `json:"action,omitempty"`
	Args       string    `json:"args,omitempty"`
	Status     string    `json:"status"`
	Code       string    `json:"code,omitempty"`
	Handle     string    `json:"handle,omitempty"`
	Result     string    `json:"result,omitempty"` // of a reported step, which has no handle to open
	DurationMS float64   `json:"duration_ms,omitempty"`
	Observed   bool      `json:"observed"`
	Seen       label.Set `json:"seen,omitempty"`
}

func timelineStepOf(e audit.Event) timelineStep {
	step := timelineStep{
		ID:         e.ID,
		Time:       e.Time,
		Type:       e.Type,
		Tool:       e.ToolID,
		Action:     e.Intent,
		Args:       e.Args,
		Status:     e.Status,
		Code:       e.Code,
		Handle:     e.Handle,
		DurationMS: e.DurationMS,
		Observed:   !e.Reported,
		Seen:       e.Seen,
	}
	if e.Reported {
		step.Result = safetext.Clip(e.Sent, 200)
	}
	return step
}

type episodeTimelineArgs struct {
	oneEpisode
	Limit  int    `json:"limit" default:"50" min:"1" max:"200"`
	Cursor string `json:"cursor,omitempty" max:"100"`
}

func (s *Services) episodeTimeline(ctx context.Context, who *identity.Principal, a episodeTimelineArgs) (any, error) {
	events, next, err := s.Episodes.Steps(ctx, who, a.ID, a.Limit, a.Cursor)
	var steps []timelineStep
	for _, e := range events {
		steps = append(steps, timelineStepOf(e))
	}
	return listOf(steps, next), err
}

type updateEpisodeArgs struct {
	oneEpisode
	Task   string  `json:"task_description,omitempty" min:"1" max:"8000"`
	Domain *string `json:"domain,omitempty" max:"100"`
	Type   *string `json:"task_type,omitempty" max:"100"`
}

func (s *Services) updateEpisode(ctx context.Context, who *identity.Principal, a updateEpisodeArgs) (any, error) {
	return s.Episodes.Update(ctx, who, a.ID, func(e *episode.Episode) {
		e.Task = cmp.Or(s.Hide(a.Task), e.Task)
		if a.Domain != nil {
			e.Domain = s.Hide(*a.Domain)
		}
		if a.Type != nil {
			e.Type = s.Hide(*a.Type)
		}
	})
}

type deleteEpisodeArgs struct {
	oneEpisode
	Confirm bool `json:"confirm,omitempty" help:"Must be true"`
}

func (s *Services) deleteEpisode(ctx context.Context, who *identity.Principal, a deleteEpisodeArgs) (any, error) {
	if !a.Confirm {
		return nil, fault.New(fault.ArgsInvalid,
			"deleting an episode cannot be undone, and needs confirm: true. Nothing was deleted.")
	}
	return map[string]any{"episode_id": a.ID, "deleted": true}, s.Episodes.Delete(ctx, who, a.ID)
}

func (s *Services) bulkEpisodes(ctx context.Context, who *identity.Principal, a someEpisodes) (any, error) {
	found, missing, err := s.Episodes.GetAll(ctx, who, a.IDs)
	for i, id := range missing {
		missing[i] = safetext.Clip(id, 100)
	}
	return struct {
		list[episode.Episode]
		NotFound []string `json:"not_found,omitempty"`
	}{listOf(found, ""), missing}, err
}

type queryEpisodesArgs struct {
	Query   string   `json:"query,omitempty" max:"8000" help:"Left out: the newest first"`
	Domain  string   `json:"domain,omitempty" max:"100"`
	Type    string   `json:"task_type,omitempty" max:"100"`
	Outcome string   `json:"outcome" enum:"success,partial_success,failure,unknown,open,all" default:"all"`
	Tags    []string `json:"tags,omitempty" max:"32"`
	paging
	scope
}

func (s *Services) queryEpisodes(ctx context.Context, who *identity.Principal, a queryEpisodesArgs) (any, error) {
	probe := s.probe(ctx, who, a.Query)
	found, next, err := s.Episodes.Search(ctx, who, episode.Query{
		Words:   a.Query,
		Meaning: probe,
		Domain:  a.Domain,
		Type:    a.Type,
		Outcome: unlessAll(a.Outcome),
		Tags:    a.Tags,
		Limit:   a.Limit,
		Cursor:  a.Cursor,
	})
	return rankedBy(probe, listOf(found, next)), err
}
