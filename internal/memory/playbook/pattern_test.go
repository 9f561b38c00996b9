package playbook

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

var owner = identity.Local("shop")

// calls makes steps. Those that end in "!" failed, and those in "?" were refused.
func calls(tools ...string) (steps []audit.Event) {
	for _, tool := range tools {
		step := audit.Event{Type: audit.ToolCall, Status: audit.OK, DurationMS: 10, Source: identity.Source{ToolID: strings.TrimRight(tool, "!?")}}
		if strings.HasSuffix(tool, "!") {
			step.Status = audit.Failed
		} else if strings.HasSuffix(tool, "?") {
			step.Status = audit.Refused
		}
		steps = append(steps, step)
	}
	return steps
}

func learn(t *testing.T, s *Store, times int, task, outcome string, steps []audit.Event) (last episode.Episode) {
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

func TestRareWordInALongHistory(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()))
	learn(t, s, window, "refund an order", episode.Success, calls("a.find", "a.refund"))
	for i, task := range []string{"paint room 4711", "call extension 4711", "print invoice 4711", "rename branch 4711"} {
		learn(t, s, 1, task, episode.Success, calls(fmt.Sprint("a.other", i)))
	}
	learn(t, s, 3, "dispute an order", episode.Success, calls("a.dispute"))
	learn(t, s, 3, "erase an order", episode.Failure, calls("a.erase"))
	wantPlaybook(t, s, owner, "refund order 4711", "a.find", "a.refund") // shared by chance
	wantPlaybook(t, s, owner, "dispute order", "a.dispute")              // the point of the task
	wantPlaybook(t, s, owner, "erase order")
}

func TestOldestSessionMakesWay(t *testing.T) {
	ctx, s := t.Context(), New(storetest.Open(t, t.TempDir()))
	s.maxSessions = 2
	learn(t, s, 3, "ship", episode.Success, calls("a.push"))
	var ids []string
	for range 5 {
		id, err := s.RecordSession(ctx, owner, []string{"sequence:a.push"})
		storetest.Must(t, err)
		ids = append(ids, id)
	}
	for i, id := range ids {
		if err := s.RecordFeedback(ctx, owner, id, nil, episode.Success); (err == nil) != (i >= 3) {
			t.Errorf("feedback on session %d: %v", i, err)
		}
	}
	if rows, err := store.Collect(s.sessions.Scan(ctx, owner.Tenant, store.Query{})); err != nil || len(rows) != 2 {
		t.Errorf("%d sessions are stored, %v", len(rows), err)
	}
	if stats, err := s.Stats(ctx, owner); err != nil || stats.Tally != (Tally{Sessions: 5, Answered: 2, Applied: 2, Succeeded: 2}) {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestAnalyze(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()))
	learn(t, s, 4, "ship", episode.Success, calls("a.push!", "a.login", "a.push"))
	learn(t, s, 3, "clean", episode.Failure, calls("a.wipe"))
	learn(t, s, 2, "draw", episode.Success, calls("a.paint"))
	const recovery, good, bad = "recovery:a.push,a.login", "sequence:a.login,a.push", "sequence:a.wipe"
	for _, c := range []struct {
		query  Query
		filter Filter
		want   []string
	}{
		{Query{}, Filter{Limit: 9}, []string{recovery, good, bad}},
		{Query{}, Filter{Limit: 1}, []string{recovery}},
		{Query{}, Filter{Limit: 9, Kind: Sequence, MinSuccessRate: 0.5}, []string{good}},
		{Query{Words: "cleaning"}, Filter{Limit: 9}, []string{bad}},
		{Query{Tool: "a.wipe"}, Filter{Limit: 9}, []string{bad}},
		{Query{Words: "draw"}, Filter{Limit: 9}, nil},
		{Query{Since: time.Now().Add(time.Hour)}, Filter{Limit: 9}, nil},
	} {
		found, err := s.Analyze(t.Context(), owner, c.query, c.filter)
		var got []string
		for _, p := range found.Patterns {
			got = append(got, p.ID)
		}
		if err != nil || !slices.Equal(got, c.want) || (got == nil) != (found.Note != "") {
			t.Errorf("%+v: got %v, note %q, %v", c, got, found.Note, err)
		}
	}
}

func TestRecentQuality(t *testing.T) {
	ctx, s := t.Context(), New(storetest.Open(t, t.TempDir()))
	if report, err := s.RecentQuality(ctx, owner, Query{}, 2); err != nil || report.Mean != nil || report.Note == "" {
		t.Errorf("with no history: %+v, %v", report, err)
	}
	learn(t, s, 2, "ship", episode.Success, calls("a.push"))
	failed := learn(t, s, 1, "ship", episode.Failure, calls("a.push!")) // filter the 0.15 for no repeats
	report, err := s.RecentQuality(ctx, owner, Query{}, 2)
	if err != nil || len(report.Episodes) != 2 || report.Episodes[0].EpisodeID != failed.ID || *report.Mean != 0.575 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestDayOfFailuresIsAnAnomaly(t *testing.T) {
	ctx, s := t.Context(), New(storetest.Open(t, t.TempDir()))
	for day, failures := range []int{1, 2, 9, 1, 0, 3} {
		for i := range 10 {
			e := episode.Episode{ID: rand.Text(), Workspace: owner.Workspace, Outcome: episode.Success, Completed: time.Date(2025, 3, 1+day, i, 0, 0, 0, time.UTC)}
			if i < failures {
				e.Outcome = episode.Failure
			}
			storetest.Must(t, s.Learn(ctx, owner, e, calls("a.push")))
		}
	}
	want := []Anomaly{{Metric: "success_rate", Day: "2025-03-03", Value: 0.1, Usual: 0.733}}
	if trends, err := s.Trends(ctx, owner, Query{}); err != nil || !slices.Equal(trends.Anomalies, want) {
		t.Errorf("got %+v, %v", trends, err)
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
	learn(t, s, 8, "ship", episode.Failure, calls("a.push!"))
	jitter := calls("a.push!")
	jitter[0].DurationMS = 40
	learn(t, s, 1, "ship", episode.Failure, jitter)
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

func TestDomainAndTypeIgnoreCase(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()))
	e := episode.Episode{ID: "ep", Domain: "Billing", Type: "Debugging", Outcome: episode.Success, Workspace: owner.Workspace, Completed: time.Now()}
	storetest.Must(t, s.Learn(t.Context(), owner, e, nil))
	for _, q := range []Query{{Domain: "billing"}, {Type: "DEBUGGING"}, {Domain: "BILLING", Type: "debugging"}} {
		if report, err := s.RecentQuality(t.Context(), owner, q, 10); len(report.Episodes) != 1 {
			t.Errorf("%+v found %+v, %v", q, report, err)
		}
	}
}

func TestWhatIsMissingIsNotFound(t *testing.T) {
	s, ctx := New(storetest.Open(t, t.TempDir())), t.Context()
	_, noPattern := s.Explain(ctx, owner, "sequence:a.b")
	_, noEpisode := s.Quality(ctx, owner, "ep_1")
	for _, err := range []error{noPattern, noEpisode, s.RecordFeedback(ctx, owner, "rec_1_x", nil, episode.Success)} {
		if err == nil || fault.From(err).Code != fault.NotFound {
			t.Errorf("got %v", err)
		}
	}
}
