package builtin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store/storetest"
)

func TestArgumentsThatNameSomething(t *testing.T) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"embedding":[1,0]}]}`)
	}))
	defer endpoint.Close()
	kv := storetest.Open(t, t.TempDir())
	events := audit.NewLog(kv, audit.Options{})
	s := &Services{
		Episodes: episode.New(kv, events, episode.Options{}), Memories: memory.New(kv, memory.Options{}),
		Meanings: embedding.NewProviders([]embedding.Endpoint{{Name: "local", URL: endpoint.URL, Model: "hunter2"}}, kv, nil),
		Hide:     strings.NewReplacer("hunter2", "***").Replace,
	}
	s.Packs = &contextpack.Builder{Events: events, Memories: s.Memories, Artifacts: artifactstore.New(kv, artifactstore.Options{})}
	defer s.Meanings.Close()
	set, who := New(s, []string{"context", "episodes"}), identity.Local("/"+strings.Repeat("deep/", 60))
	model := s.Hide(s.Meanings.For(t.Context(), who.Tenant).Model())
	for _, step := range [][3]string{
		{"record_memory", `{"text":"x","workspace_id":"` + who.Workspace + `"}`, `"status":"active"`},
		{"record_memory", `{"text":"x","workspace_id":"` + who.Workspace + `er"}`, `ARGS_INVALID: workspace_id`},
		{"record_memory", `{"text":"x","workspace_id":"a\u001b[2J"}`, `ARGS_INVALID: workspace_id`},
		{"get_context_pack", `{"purpose":"answer","episode":"ep_mistyped"}`, `NOT_FOUND`},
		{"search_by_embedding", `{"embedding":[1,0],"model":"` + model + `"}`, `"ranked_by":"meaning"`},
		{"search_by_embedding", `{"embedding":[1,0],"model":"another"}`, `model in use, ***@`},
	} {
		reply, _, err := set.Run(t.Context(), who, step[0], json.RawMessage(step[1]))
		if got := fmt.Sprint(reply, err); !strings.Contains(got, step[2]) {
			t.Errorf("%s %.80s = %.200s, want %s", step[0], step[1], got, step[2])
		}
	}
}
