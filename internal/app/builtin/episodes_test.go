package builtin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/store/storetest"
)

func TestEpisodeLinkAndTagTools(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	events := audit.NewLog(kv, audit.Options{})
	s := &Services{Events: events, Episodes: episode.New(kv, events, episode.Options{}), Hide: strings.NewReplacer("hunter2", "***").Replace}
	set := &Set{byName: map[string]toolDef{}}
	for _, r := range slices.Concat(s.episodeTools(), s.linkTools(), s.tagTools()) {
		set.byName[r.name] = r
	}
	call := func(name, args string) string {
		reply, _, err := set.Run(t.Context(), identity.Local("shop"), name, json.RawMessage(args))
		if err != nil {
			return fmt.Sprint("error: ", err)
		}
		return reply
	}
	a := rawjson.GetString([]byte(call("create_episode", `{"task_description":"ship with hunter2"}`)), "episode_id")
	b := rawjson.GetString([]byte(call("create_episode", `{"task_description":"build pictures","domain":"ci"}`)), "episode_id")
	link := rawjson.GetString([]byte(call("add_episode_relationship", fmt.Sprintf(`{"from_episode_id":%q,"to_episode_id":%q}`, a, b))), "relationship_id")
	fill := strings.NewReplacer("$A", a, "$B", b, "$L", link).Replace
	for _, step := range [][3]string{
		{"get_episode", `{"episode_id":"$A"}`, `ship with ***`},
		{"add_episode_step", `{"episode_id":"$A"}`, `needs a tool or an action`},
		{"add_episode_step", `{"episode_id":"$A","tool":"bash","action":"log in","result":"hunter2","success":false}`, `"observed":false`},
		{"get_episode_timeline", `{"episode_id":"$A"}`, `"tool":"bash","action":"log in","status":"error","result":"***"`},
		{"update_episode", `{"episode_id":"$B","task_type":"build"}`, `"domain":"ci","task_type":"build"`},
		{"query_memory", `{"query":"picture","domain":"CI"}`, `[{"episode_id":"$B"`},
		{"add_episode_tags", `{"episode_id":"$A","tags":["B","a","b"]}`, `"tags":["a","b"]`},
		{"remove_episode_tags", `{"episode_id":"$A","tags":["A"]}`, `"tags":["b"]`},
		{"search_episodes_by_tags", `{"tags":["b"]}`, `[{"episode_id":"$A"`},
		{"search_episodes_by_tags", `{"tags":["a"]}`, `"items":[]`},
		{"set_episode_tags", `{"episode_id":"$A","tags":[]}`, `"tags":[]`},
		{"get_episode_tags", `{"episode_id":"$A"}`, `"tags":[]`},
		{"get_episode_relationships", `{"episode_id":"$A","direction":"incoming"}`, `"items":[]`},
		{"check_relationship_exists", `{"from_episode_id":"$A","to_episode_id":"$B"}`, `"exists":true`},
		{"check_relationship_exists", `{"from_episode_id":"$B","to_episode_id":"$A"}`, `"exists":false`},
		{"validate_no_cycles", `{"from_episode_id":"$B","to_episode_id":"$A"}`, `"valid":false`},
		{"find_related_episodes", `{"episode_id":"$B"}`, `[{"episode_id":"$A"`},
		{"get_dependency_graph", `{"episode_id":"$A"}`, `"edges":[{"relationship_id":"$L"`},
		{"get_topological_order", `{"episode_ids":["$A","$B"]}`, `[{"episode_id":"$B"`},
		{"remove_episode_relationship", `{"relationship_id":"$L"}`, `"removed"`},
		{"validate_no_cycles", `{"from_episode_id":"$B","to_episode_id":"$A"}`, `"valid":true`},
		{"complete_episode", `{"episode_id":"$A","outcome":"failure"}`, `"outcome":"failure"`},
		{"add_episode_step", `{"episode_id":"$A","tool":"bash"}`, `already completed`},
		{"delete_episode", `{"episode_id":"$A"}`, `needs confirm`},
		{"delete_episode", `{"episode_id":"$A","confirm":true}`, `"deleted":true`},
		{"bulk_episodes", `{"episode_ids":["$A","$B"]}`, `"not_found":["$A"]`},
	} {
		if got := call(step[0], fill(step[1])); !strings.Contains(got, fill(step[2])) {
			t.Errorf("%s %s = %s, want %s", step[0], step[1], got, fill(step[2]))
		}
	}
}
