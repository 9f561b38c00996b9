package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestOnlyTheStoresErrorsAreBlamedOnIt(t *testing.T) {
	for cause, want := range map[error]fault.Code{
		store.ErrUnavailable:     fault.StoreUnavailable,
		store.ErrNewerFormat:     fault.StoreUnavailable,
		context.DeadlineExceeded: fault.StoreUnavailable,
		store.ErrConflict:        fault.Conflict,
		store.ErrInvalid:         fault.ArgsInvalid,
		errors.New("a bug"):      fault.Internal,
	} {
		if got := asFault(fmt.Errorf("reading: %w", cause)); !strings.HasPrefix(got.Error(), string(want)) {
			t.Errorf("%v became %v, want %s", cause, got, want)
		}
	}
}

// TestErrorCodes makes each call twice: its mistake must be the caller's while the store is up,
// and the store's failure must be reported as such once it is down.
func TestErrorCodes(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	events := audit.NewLog(kv, audit.Options{})
	s := &Services{
		Events:     events,
		Episodes:   episode.New(kv, events, episode.Options{}),
		Memories:   memory.New(kv, memory.Options{}),
		Patterns:   playbook.New(kv),
		Meanings:   embedding.NewProviders(nil, kv, slog.New(slog.DiscardHandler)),
		Packs:      &contextpack.Builder{Events: events, Artifacts: artifactstore.New(kv, artifactstore.Options{})},
		Hide:       strings.Clone,
		Principals: func() []*identity.Principal { return nil },
	}
	defer s.Meanings.Close()
	set := New(s, []string{"context", "episodes", "admin"})

	const (
		none      = fault.Code("")
		unknown   = `{"episode_id":"ep_0"}`
		twoOthers = `{"from_episode_id":"ep_0","to_episode_id":"ep_1"}`
	)
	calls := []struct {
		tool, args string
		up         fault.Code
	}{
		{"record_memory", `{"text":"x"}`, none},
		{"query_memory_events", `{"query":"x"}`, none},
		{"query_audit_logs", `{}`, none},
		{"create_episode", `{"task_description":"x"}`, none},
		{"get_episode", unknown, fault.NotFound},
		{"get_episode_timeline", unknown, fault.NotFound},
		{"update_episode", unknown, fault.NotFound},
		{"delete_episode", `{"episode_id":"ep_0","confirm":true}`, fault.NotFound},
		{"complete_episode", `{"episode_id":"ep_0","outcome":"success"}`, fault.NotFound},
		{"add_episode_step", `{"episode_id":"ep_0","action":"x"}`, fault.NotFound},
		{"add_episode_tags", `{"episode_id":"ep_0","tags":["x"]}`, fault.NotFound},
		{"bulk_episodes", `{"episode_ids":["ep_0"]}`, none},
		{"checkpoint_episode", unknown, fault.NotFound},
		{"get_handoff_pack", unknown, fault.NotFound},
		{"resume_from_handoff", unknown, fault.NotFound},
		{"add_episode_relationship", twoOthers, fault.NotFound},
		{"check_relationship_exists", twoOthers, fault.NotFound},
		{"validate_no_cycles", twoOthers, fault.NotFound},
		{"remove_episode_relationship", `{"relationship_id":"rel_0"}`, fault.NotFound},
		{"find_related_episodes", unknown, fault.NotFound},
		{"get_topological_order", `{"episode_ids":["ep_0"]}`, fault.NotFound},
		{"query_semantic_memory", `{"query":"x"}`, none},
		{"analyze_patterns", `{}`, none},
		{"recommend_playbook", `{"task_description":"deploy"}`, none},
		{"explain_pattern", `{"pattern_id":"sequence:a.b"}`, fault.NotFound},
		{"quality_metrics", unknown, fault.NotFound},
		{"record_recommendation_feedback", `{"session_id":"rec_0_x","outcome":"success"}`, fault.NotFound},
		{"get_trace_stats", `{}`, none},
		{"get_episode_stats", `{}`, none},
		{"list_agents", `{}`, none},
		{"get_agent_detail", `{"agent_id":"nobody"}`, fault.NotFound},
		{"brain_search", `{"query":"deploy"}`, none},
	}
	wantCode := func(tool, args string, want fault.Code) {
		t.Helper()
		_, _, err := set.Run(t.Context(), identity.Local("shop"), tool, json.RawMessage(args))
		got := none
		if err != nil {
			got = fault.From(err).Code
		}
		if got != want {
			t.Errorf("%s %s: got %v, want %q", tool, args, err, want)
		}
	}

	for _, c := range calls {
		wantCode(c.tool, c.args, c.up)
	}
	for _, tool := range []string{"query_memory_events", "query_audit_logs", "query_memory", "get_recent_traces"} {
		wantCode(tool, `{"cursor":"made up"}`, fault.ArgsInvalid)
	}
	wantCode("get_trace_stats", `{"until":"soon"}`, fault.ArgsInvalid)
	wantCode("get_trace_stats", `{"since":"1h","until":"2h"}`, fault.ArgsInvalid)
	wantCode("record_memory", `{"text":"x","artifact":"made up"}`, fault.ArtifactNotFound)
	wantCode("generate_embedding", `{"text":"x"}`, fault.Unsupported)

	storetest.Must(t, kv.Close())
	for _, c := range calls {
		wantCode(c.tool, c.args, fault.StoreUnavailable)
	}
}
