package builtin

import (
	"context"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/lexical"
)

// latestSummaries is how many results are searched by their summaries.
// Older ones are found by their facts, which are memories.
const latestSummaries = 300

// A finding is a memory, an episode or the summary of an artifact.
type finding struct {
	Content   string          `json:"content"`
	Score     float64         `json:"score"`
	MatchedBy string          `json:"matched_by,omitempty"`
	Metadata  findingMetadata `json:"metadata"`
}

type findingMetadata struct {
	Type      string    `json:"type"`
	Memory    string    `json:"memory_id,omitempty"`
	Kind      string    `json:"memory_kind,omitempty"`
	Trust     string    `json:"trust_level,omitempty"`
	Status    string    `json:"status,omitempty"`
	Episode   string    `json:"episode_id,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Artifact  string    `json:"artifact,omitempty"`
	ToolID    string    `json:"tool_id,omitempty"`
	Workspace string    `json:"workspace_id,omitempty"`
	Created   time.Time `json:"created_at"`
	Seen      label.Set `json:"seen,omitempty"`
}

func findingOf(text string, score float64, metadata findingMetadata) candidate[finding] {
	return candidate[finding]{item: finding{Content: text, Metadata: metadata}, text: text, score: score}
}

type brainSearchArgs struct {
	Query string `json:"query" min:"1" max:"8000"`
	Limit int    `json:"limit" default:"10" min:"1" max:"50"`
	orgScope
}

func (s *Services) brainSearch(ctx context.Context, who *identity.Principal, a brainSearchArgs) (any, error) {
	provider := s.Meanings.For(ctx, who.Tenant)
	query := s.Hide(a.Query)
	var candidates []candidate[finding]
	for _, source := range []findingSource{s.memoryFindings, s.episodeFindings, s.summaryFindings} {
		found, err := source(ctx, who, query, provider != nil)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found...)
	}
	if probe := s.probe(ctx, who, query); probe != nil {
		return rankByProbe(ctx, probe, candidates, a.Limit, scoredFinding), nil
	}
	return rankByMeaning(ctx, provider, query, candidates, a.Limit, scoredFinding), nil
}

func scoredFinding(c candidate[finding]) finding {
	f := c.item
	f.Content, f.Score, f.MatchedBy = safetext.Clip(f.Content, maxContent), c.score, c.matchedBy
	return f
}

// A findingSource returns what matches the words. With latest, it adds the newest items whatever
// their words, for an embedding model to rank.
type findingSource func(
	ctx context.Context, who *identity.Principal, words string, latest bool,
) ([]candidate[finding], error)

func (s *Services) memoryFindings(
	ctx context.Context, who *identity.Principal, words string, latest bool,
) (found []candidate[finding], err error) {
	matches, _, err := s.Memories.Find(ctx, who, memory.Query{
		Words:         words,
		Limit:         matchedCandidates,
		AllWorkspaces: true,
	})
	if latest && err == nil {
		var newest []memory.Match
		newest, _, err = s.Memories.Find(ctx, who, memory.Query{Limit: memory.MaxLimit, AllWorkspaces: true})
		matches = append(matches, newest...)
	}
	for _, m := range distinct(matches, func(m memory.Match) string { return m.ID }) {
		found = append(found, findingOf(m.Text, m.Score, findingMetadata{
			Type:      "memory",
			Memory:    m.ID,
			Kind:      m.Kind,
			Trust:     m.Trust,
			Status:    m.Status,
			Artifact:  m.Artifact,
			ToolID:    m.Source.ToolID,
			Workspace: m.Workspace,
			Created:   m.Created,
			Seen:      m.Seen,
		}))
	}
	return found, err
}

func (s *Services) episodeFindings(
	ctx context.Context, who *identity.Principal, words string, latest bool,
) (found []candidate[finding], err error) {
	episodes, err := s.episodeCandidates(ctx, who, episode.Query{Words: words, AllWorkspaces: true}, latest)
	for _, c := range episodes {
		// The task of an implicit episode only quotes a call, which may be this very search.
		if e := c.item; !e.Implicit {
			found = append(found, findingOf(c.text, c.score, findingMetadata{
				Type:      "episode",
				Episode:   e.ID,
				Outcome:   e.Outcome,
				Workspace: e.Workspace,
				Created:   e.Created,
				Seen:      e.Seen,
			}))
		}
	}
	return found, err
}

func (s *Services) summaryFindings(
	ctx context.Context, who *identity.Principal, words string, latest bool,
) (found []candidate[finding], err error) {
	events, _, err := s.Events.Find(ctx, who, audit.Query{Summarized: true, Limit: latestSummaries})
	if err != nil {
		return nil, err
	}
	terms := slices.Compact(slices.Sorted(slices.Values(lexical.Terms(words))))
	seen := map[string]bool{}
	for _, e := range events {
		// A result of a built-in tool only repeats what is searched here, or what was since withdrawn.
		if seen[e.Handle] || !who.MaySee(e.Source) || e.Builtin() {
			continue
		}
		seen[e.Handle] = true
		text := strings.Join(append([]string{e.Overview}, e.Facts...), "\n")
		score := shareOfTerms(terms, e.ToolID+" "+e.Intent+" "+text)
		if score == 0 && !latest {
			continue
		}
		withheld, err := s.Memories.Withheld(ctx, who, e.Handle, e.Facts...)
		if err != nil {
			return nil, err
		}
		if !withheld {
			found = append(found, findingOf(text, score, findingMetadata{
				Type:      "artifact",
				Artifact:  e.Handle,
				ToolID:    e.ToolID,
				Workspace: e.Workspace,
				Created:   e.Time,
				Seen:      e.Seen,
			}))
		}
	}
	return found, nil
}

// shareOfTerms scores a text that is in no index, from 0 to 1 as the indexes do.
func shareOfTerms(terms []string, text string) float64 {
	has, shared := lexical.Terms(text), 0
	for _, term := range terms {
		if slices.Contains(has, term) {
			shared++
		}
	}
	return float64(shared) / float64(max(len(terms), 1))
}
