package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

func createEpisode(c *testbed.Client, task string) string {
	return rawjson.GetString([]byte(c.Execute("weaver.create_episode", object{"task_description": task}).OK()), "episode_id")
}

func step(episode, tool string, args object) object {
	return object{"tool_id": tool, "args": args, "episode": episode}
}

func TestASecondAgentResumesWithHandlesThatOutliveRetention(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"builtins": []string{"episodes"}, "store": object{"retention": "1s"}})
	episode := createEpisode(r.Client, "find out why mail stopped")
	kept := r.Call("tool_execute", step(episode, "mock.load", object{"path": testbed.WriteFile(t, "log", testbed.LogWithOneFailure(1000))})).Handle()
	r.Call("tool_execute", step(episode, "mock.load", object{"path": "/no/such/queue"}))
	r.Execute("weaver.checkpoint_episode", object{"episode_id": episode, "note": "renew it next"}).OK()
	loose := r.load(parcels()).Handle()
	if err := r.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}

	second := testbed.Serve(t, r.state, r.config)
	testbed.Eventually(t, "retention has passed", func() bool { return strings.HasPrefix(second.View(loose, "lines", "1").Text(), "ARTIFACT_EXPIRED") })
	pack := second.Execute("weaver.resume_from_handoff", object{"episode_id": episode, "max_tokens": 500}).
		OK("why mail stopped", "renew it next", "Failed: mock.load", "/no/such/queue", fatal, kept)
	if tokens.Count(pack) > 500 {
		t.Errorf("%d tokens:\n%s", tokens.Count(pack), pack)
	}
	second.View(kept, "lines", "501").OK(fatal)
}

func TestStepsFromTwoGatewaysAreAllKeptUntilTheEpisodeEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"builtins": []string{"episodes"}})
	other := testbed.Serve(t, r.state, r.config)
	episode := createEpisode(r.Client, "count things")
	ids := map[*testbed.Client][]json.RawMessage{}
	for range 15 {
		for _, c := range []*testbed.Client{r.Client, other} {
			ids[c] = append(ids[c], c.Send(protocol.CallTool, object{"name": "tool_execute", "arguments": step(episode, "mock.tally", nil)}))
		}
	}
	for c, sent := range ids {
		for _, id := range sent {
			testbed.NewReply(t, c.Await(id).Result).OK()
		}
	}
	timeline := other.Call("tool_execute", object{"tool_id": "weaver.get_episode_timeline", "args": object{"episode_id": episode, "limit": 100}, "max_tokens": 20000})
	if n := strings.Count(timeline.OK(), `"mock.tally"`); n != 30 {
		t.Errorf("the timeline has %d of 30 steps", n)
	}
	other.Execute("weaver.complete_episode", object{"episode_id": episode, "outcome": "success"}).OK()
	r.Call("tool_execute", step(episode, "mock.tally", nil)).Refused("CONFLICT")
	r.Call("tool_execute", step("nowhere", "mock.tally", nil)).Refused("NOT_FOUND")
	r.Execute("weaver.execute_agent_code", object{"code": "1"}).Refused("UNSUPPORTED")
	r.wantRuns("tally", 30)
}

// embedder serves a model that knows one thing: that texts with any of those words are alike.
func embedder(t *testing.T, dimensions int, alike ...string) *httptest.Server {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var data []object
		for i, text := range request.Input {
			vector := make([]float64, dimensions)
			vector[0], vector[1] = 0.1, 1
			if slices.ContainsFunc(alike, func(word string) bool { return strings.Contains(text, word) }) {
				vector[0], vector[1] = 1, 0.1
			}
			data = append(data, object{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}))
	t.Cleanup(endpoint.Close)
	return endpoint
}

func TestRecallByMeaningFollowsTheChosenProvider(t *testing.T) {
	t.Parallel()
	second := embedder(t, 3, "automobile", "garden")
	r := newRig(t, object{"builtins": []string{"episodes"}, "embeddings": object{
		"url": embedder(t, 2, "automobile", "car").URL, "alternatives": object{"second": object{"url": second.URL}},
	}})
	createEpisode(r.Client, "repair the car")
	createEpisode(r.Client, "weed the garden")
	recall := func(query string) testbed.Reply {
		return r.Execute("weaver.query_semantic_memory", object{"query": query, "limit": 1})
	}
	recall("automobile").OK("repair the car", `"ranked_by":"meaning"`)
	vector := rawjson.Get([]byte(r.Execute("weaver.generate_embedding", object{"text": "automobile"}).OK()), "embedding")
	r.Execute("weaver.search_by_embedding", object{"embedding": json.RawMessage(vector), "limit": 1}).OK("repair the car")

	r.Execute("weaver.configure_embeddings", object{"provider": "third"}).Refused("NOT_FOUND", "second")
	r.Execute("weaver.configure_embeddings", object{"provider": "second"}).OK(`"provider":"second"`)
	r.Execute("weaver.test_embeddings", nil).OK(`"dimensions":3`)
	recall("automobile").OK("weed the garden")
	r.Execute("weaver.search_by_embedding", object{"embedding": json.RawMessage(vector)}).Refused("ARGS_INVALID", "2 dimensions")
	second.Close()
	recall("repairs").OK("repair the car", `"ranked_by":"words"`)
}
