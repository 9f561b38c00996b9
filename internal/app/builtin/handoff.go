package builtin

import (
	"context"
	"fmt"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/contextpack"
)

func (s *Services) handoffTools() []toolDef {
	return []toolDef{
		tool("checkpoint_episode", writes,
			"Mark where a task stands, with a note for whoever takes it over.",
			s.checkpoint),
		tool("get_handoff_pack", reads,
			"Get what another agent needs to take over a task: what was tried, what failed, the facts and their handles.",
			s.handoffPack),
		tool("resume_from_handoff", writes,
			"Take over an open task from another agent, and get its handoff pack.",
			s.resume),
	}
}

type checkpointArgs struct {
	EpisodeID string `json:"episode_id" max:"100"`
	Note      string `json:"note,omitempty" max:"2000" help:"What is known, and what to do next"`
	scope
}

func (s *Services) checkpoint(ctx context.Context, who *identity.Principal, a checkpointArgs) (any, error) {
	id, err := s.addCheckpoint(ctx, who, a.EpisodeID, s.Hide(a.Note))
	return map[string]string{"checkpoint_id": id, "episode_id": a.EpisodeID}, err
}

// addCheckpoint leaves a checkpoint on an open episode, and renews the hold on its artifacts.
func (s *Services) addCheckpoint(
	ctx context.Context, who *identity.Principal, episodeID, note string,
) (id string, err error) {
	if err := s.Episodes.CheckOpen(ctx, who, episodeID); err != nil {
		return "", err
	}
	if err := s.Packs.KeepArtifacts(ctx, who, episodeID); err != nil {
		return "", err
	}
	e := audit.Event{
		Type:      audit.Checkpoint,
		Tenant:    who.Tenant,
		Workspace: who.Workspace,
		Principal: who.Name,
		ActorType: audit.Agent,
		Reported:  true,
		Episode:   episodeID,
		Intent:    note,
		Seen:      label.Seen(ctx),
		Status:    audit.OK,
	}
	err = s.Events.Commit(ctx, &e)
	return e.ID, err
}

type handoffArgs struct {
	EpisodeID string `json:"episode_id" max:"100"`
	MaxTokens int    `json:"max_tokens" default:"2000" min:"250" max:"20000"`
	scope
}

func (s *Services) handoffPack(ctx context.Context, who *identity.Principal, a handoffArgs) (any, error) {
	e, err := s.Episodes.Get(ctx, who, a.EpisodeID)
	if err != nil {
		return nil, err
	}
	label.Note(ctx, "", e.Seen)
	task := fmt.Sprintf("Task (pass \"episode\": %q with each call): %s", e.ID, e.Task)
	if e.Outcome != "" {
		task = fmt.Sprintf("Task (episode %s, which ended in %s): %s", e.ID, e.Outcome, e.Task)
	}
	request := contextpack.Request{Task: e.Task, Episode: e.ID, MaxTokens: a.MaxTokens}
	return budgeted(s.Packs.Handoff(ctx, who, task, request)), nil
}

func (s *Services) resume(ctx context.Context, who *identity.Principal, a handoffArgs) (any, error) {
	if _, err := s.addCheckpoint(ctx, who, a.EpisodeID, ""); err != nil {
		return nil, err
	}
	return s.handoffPack(ctx, who, a)
}
