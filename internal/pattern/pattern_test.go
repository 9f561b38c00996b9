package pattern

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/episode"
	"contextweaver/internal/event"
	"contextweaver/internal/identity"
	"contextweaver/internal/store/storetest"
)

var owner = identity.Local("shop")

// calls makes steps. Those that end in "!" failed, and those in "?" were refused.
func calls(tools ...string) (steps []event.Event) {
	for _, tool := range tools {
		step := event.Event{Type: event.ToolCall, Status: event.OK, DurationMS: 10, Source: identity.Source{ToolID: strings.TrimRight(tool, "!?")}}
		if strings.HasSuffix(tool, "!") {
			step.Status = event.Failed
		} else if strings.HasSuffix(tool, "?") {
			step.Status = event.Refused
		}
		steps = append(steps, step)
	}
	return steps
}

func learn(t *testing.T, s *Store, times int, task, outcome string, steps []event.Event) (last episode.Episode) {
	t.Helper()
	for range times {
		last = episode.Episode{ID: rand.Text(), Task: task, Outcome: outcome, Workspace: owner.Workspace, Completed: time.Now()}
		storetest.Must(t, s.Learn(t.Context(), owner, last, steps))
	}
	return last
}

func playbook(tb testing.TB, s *Store, who *identity.Principal, task string) (tools []string) {
	tb.Helper()
	book, err := s.Playbook(tb.Context(), who, Query{Words: task})
	storetest.Must(tb, err)
	if (len(book.Steps) == 0) != (book.Note != "") {
		tb.Errorf("want either steps or a note: %+v", book)
	}
	for _, step := range book.Steps {
		tools = append(tools, step.ToolID)
	}
	return tools
}

func wantPlaybook(t *testing.T, s *Store, who *identity.Principal, task string, want ...string) {
	t.Helper()
	if got := playbook(t, s, who, task); !slices.Equal(got, want) {
		t.Errorf("playbook for %q = %v, want %v", task, got, want)
	}
}

func TestPlaybook(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()))
	learn(t, s, 9, "ship the billing service", episode.Failure, calls("a.wipe"))
	wantPlaybook(t, s, owner, "ship the billing service")
	learn(t, s, 6, "ship the billing service", episode.Success, calls("a.count", "a.count", "weaver.record_memory", "a.drop?", "a.deploy!", "a.login", "a.deploy"))
	wantPlaybook(t, s, owner, "ship the search service", "a.count", "a.login", "a.deploy")
	book, err := s.Playbook(t.Context(), owner, Query{Words: "ship billing", Domain: "unseen"})
	if err != nil || book.Steps[2].OnError != "a.login" || book.Avoid[0].ID != "sequence:a.wipe" || book.Pattern.Confidence != 0.61 {
		t.Errorf("got %+v, %v", book, err)
	}
	wantPlaybook(t, s, owner, "water the plants")
	for _, stranger := range []*identity.Principal{
		identity.Local("other"),
		{Tenant: "other", Workspace: owner.Workspace},
		{Tenant: owner.Tenant, Workspace: owner.Workspace, Tools: []string{"a.count", "a.deploy"}},
	} {
		wantPlaybook(t, s, stranger, "ship the billing service")
		if _, err := s.Explain(t.Context(), stranger, book.Pattern.ID); err == nil {
			t.Errorf("explained to %+v", stranger)
		}
	}
}

func TestLearnCountsOnceAndForgetUndoesIt(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()))
	e := learn(t, s, 3, "ship", episode.Success, calls("a.x,y"))
	storetest.Must(t, s.Learn(t.Context(), owner, e, calls("a.x,y")))
	if x, err := s.Explain(t.Context(), owner, "sequence:a.x%2Cy"); err != nil || x.Support != 3 || !slices.Contains(x.Episodes, e.ID) {
		t.Errorf("got %+v, %v", x, err)
	}
	for range 2 {
		storetest.Must(t, s.Forget(t.Context(), owner, e))
	}
	wantPlaybook(t, s, owner, "ship")
}

func TestFeedbackMovesTheRankingOnce(t *testing.T) {
	ctx, s := t.Context(), New(storetest.Open(t, t.TempDir()))
	learn(t, s, 6, "ship", episode.Success, calls("a.build", "a.push"))
	learn(t, s, 5, "ship", episode.Success, calls("a.build", "a.copy"))
	wantPlaybook(t, s, owner, "ship", "a.build", "a.push")
	id, err := s.RecordSession(ctx, owner, []string{"sequence:a.build,a.push"})
	storetest.Must(t, err)
	if s.RecordFeedback(ctx, owner, id, []string{"sequence:a.copy"}, episode.Success) == nil {
		t.Error("took feedback on a pattern outside the session")
	}
	storetest.Must(t, s.RecordFeedback(ctx, owner, id, nil, episode.Failure))
	if s.RecordFeedback(ctx, owner, id, nil, episode.Success) == nil {
		t.Error("took feedback twice")
	}
	wantPlaybook(t, s, owner, "ship", "a.build", "a.copy")
	if stats, err := s.Stats(ctx, owner); err != nil || stats.Tally != (Tally{Sessions: 1, Answered: 1, Applied: 1}) {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestTrendsAndQuality(t *testing.T) {
	ctx, s := t.Context(), New(storetest.Open(t, t.TempDir()))
	if trends, err := s.Trends(ctx, owner, Query{}); err != nil || trends.SuccessRate != nil || trends.Note == "" {
		t.Errorf("with no history: %+v, %v", trends, err)
	}
	learn(t, s, 10, "ship", episode.Success, calls("a.push"))
	learn(t, s, 9, "ship", episode.Failure, calls("a.push!"))
	steps := calls("a.push!", "a.push", "a.push", "a.check!")
	steps[0].DurationMS = 5000
	slow := learn(t, s, 1, "ship", episode.PartialSuccess, steps)
	trends, err := s.Trends(ctx, owner, Query{})
	if err != nil || trends.SuccessRate.Direction != "falling" || trends.Latency.Direction != "steady" || len(trends.Anomalies) != 1 || trends.Anomalies[0].EpisodeID != slow.ID {
		t.Errorf("got %+v, %v", trends, err)
	}
	if report, err := s.Quality(ctx, owner, slow.ID); err != nil || *report.Mean < 0.537 || *report.Mean > 0.538 { // .25 + .1 + .075 + .1125
		t.Errorf("got %+v, %v", report, err)
	}
}
