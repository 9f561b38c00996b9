package builtin

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store/storetest"
)

func TestAdminTools(t *testing.T) {
	admin := []string{identity.AdminRead}
	ada := &identity.Principal{Name: "ada", Tenant: "acme", Workspace: "shop", Permissions: admin}
	auditor := &identity.Principal{Name: "auditor", Tenant: "acme", Tools: []string{"weaver.*"}, Permissions: admin}
	rival := &identity.Principal{Name: "rival", Tenant: "globex", Permissions: admin}
	kv := storetest.Open(t, t.TempDir())
	events := audit.NewLog(kv, audit.Options{})
	s := &Services{
		Events: events, Episodes: episode.New(kv, events, episode.Options{}), Memories: memory.New(kv, memory.Options{}),
		Meanings: embedding.NewProviders(nil, kv, slog.New(slog.DiscardHandler)), Hide: strings.Clone,
		Principals: func() []*identity.Principal { return []*identity.Principal{ada, auditor, rival} },
	}
	defer s.Meanings.Close()
	_, err := s.Memories.Record(t.Context(), ada, memory.Memory{Text: "The merger closes in May"})
	storetest.Must(t, err)
	_, err = s.Episodes.Create(t.Context(), ada, episode.Episode{Task: "Plan the merger"})
	storetest.Must(t, err)
	events.Record(audit.Event{
		Type: audit.ToolCall, Tenant: "acme", Principal: "guest", Source: identity.Source{ToolID: "fs.read"}, Status: audit.OK,
		RawTokens: 900, SentTokens: 100, Handle: "artifact:1", Overview: "Minutes on the takeover",
	})
	set := New(s, []string{"admin"})
	for _, step := range []struct {
		who              *identity.Principal
		tool, args, want string
	}{
		{ada, "get_recent_traces", `{"since":"1h"}`, `"total_tokens":100,"tokens_saved":800`},
		{ada, "get_recent_traces", `{"until":"2001-01-01"}`, `"items":[]`},
		{ada, "get_recent_traces", `{"since":"soon"}`, `which is no time`},
		{ada, "get_recent_traces", `{"cursor":"x"}`, `not a cursor`},
		{ada, "get_trace_stats", `{}`, `"net_saved_tokens":800`},
		{ada, "get_trace_stats", `{"group_by":"server"}`, `"groups":[{"name":"fs","calls":1`},
		{ada, "get_trace_stats", `{"group_by":"time","since":"72h"}`, `"period":"hour","periods":[{`},
		{ada, "get_trace_stats", `{"since":"1h","until":"2h"}`, `not before`},
		{ada, "get_episode_stats", `{}`, `"total":1`},
		{auditor, "get_recent_episodes", `{}`, `"content":"Plan the merger"`},
		{ada, "list_agents", `{"limit":2}`, `"next_cursor":"guest"`},
		{ada, "list_agents", `{"cursor":"guest"}`, `[{"agent_id":"guest","tenant_id":"acme","calls":1`},
		{ada, "get_agent_detail", `{"agent_id":"auditor"}`, `"tools":["weaver.*"],"permissions":["admin:read"]`},
		{auditor, "brain_search", `{"query":"merger"}`, `closes in May`},
		{auditor, "brain_search", `{"query":"merger"}`, `Plan the merger`},
		{ada, "brain_search", `{"query":"takeovers"}`, `"artifact":"artifact:1"`},
		{auditor, "brain_search", `{"query":"takeovers"}`, `"items":[]`},
		{rival, "brain_search", `{"query":"merger takeover"}`, `"items":[]`},
		{rival, "get_recent_traces", `{}`, `"items":[]`},
		{rival, "get_recent_episodes", `{}`, `"items":[]`},
		{rival, "get_trace_stats", `{}`, `"calls":0`},
		{rival, "get_trace_stats", `{"tenant_id":"acme"}`, `must be your own`},
		{rival, "get_episode_stats", `{}`, `"total":0`},
		{rival, "list_agents", `{}`, `[{"agent_id":"rival"`},
		{rival, "get_agent_detail", `{"agent_id":"ada"}`, `there is no agent`},
	} {
		reply, _, err := set.Run(t.Context(), step.who, step.tool, json.RawMessage(step.args))
		if got := fmt.Sprint(reply, err); !strings.Contains(got, step.want) {
			t.Errorf("%s: %s %s = %s, want %s", step.who.Name, step.tool, step.args, got, step.want)
		}
	}
}
