package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store/storetest"
)

// A recalled is a memory or an episode, as a query lists it.
type recalled struct {
	Text, Status string
	MatchedBy    string `json:"matched_by"`
}

func recallMemories(t *testing.T, c *testbed.Client, query string) []recalled {
	t.Helper()
	var reply struct{ Items []recalled }
	text := c.Execute("weaver.query_memory_events", object{"query": query}).OK()
	storetest.Must(t, json.Unmarshal([]byte(text), &reply))
	return reply.Items
}

func TestAFactOfAFileLastsUntilItIsContradicted(t *testing.T) {
	log := testbed.LogWithOneFailure(2000)
	path := testbed.WriteFile(t, "app.log", log)
	files := testbed.RealServer(t, "filesystem", filepath.Dir(path))
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"fs": files}})
	read := func(content string) {
		storetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		c.Execute("fs.read_text_file", object{"path": path}).OK()
	}
	want := func(when, status string) {
		t.Helper()
		if found := recallMemories(t, c, ""); len(found) != 1 || found[0].Status != status {
			t.Errorf("%s the memories are %+v, want one that is %s", when, found, status)
		}
	}
	read(log)
	want("at first", "active")
	read(log + "\nall quiet")
	want("after the log grew", "active")
	c.Execute("fs.write_file", object{"path": path, "content": ""}).OK()
	want("after a write", "stale")
	read(log)
	want("after it was seen again", "active")
	read("all quiet")
	want("after a small result without it", "stale")
}

func TestRecallInOtherWords(t *testing.T) {
	c := testbed.Serve(t, t.TempDir(), object{
		"mcpServers": object{},
		"builtins":   []string{"context", "episodes", "admin"},
		"embeddings": object{"local": testbed.Model(t)},
	})
	const question, unrelated = "how do I ship to production", "which fertilizer suits tomatoes"
	texts := []string{"Deploy with make release, never by hand", "Invoices are rounded half up", "The office wifi drops at noon"}
	for _, text := range texts {
		c.Execute("weaver.record_memory", object{"text": text}).OK()
		c.Execute("weaver.create_episode", object{"task_description": text}).OK()
	}
	found := recallMemories(t, c, question)
	if len(found) != 1 || found[0].Text != texts[0] || found[0].MatchedBy != "meaning" {
		t.Errorf("%q found %+v", question, found)
	}
	if found := recallMemories(t, c, "invoices"); len(found) == 0 || found[0].MatchedBy != "" {
		t.Errorf("a word found %+v", found)
	}
	for _, tool := range []string{"query_memory_events", "query_memory", "query_semantic_memory", "brain_search"} {
		c.Execute("weaver."+tool, object{"query": question}).OK(texts[0], `"matched_by":"meaning"`)
		c.Execute("weaver."+tool, object{"query": unrelated}).OK(`"items":[]`)
	}
	for _, purpose := range []string{"answer", "planning"} {
		pack := c.Execute("weaver.get_context_pack", object{"purpose": purpose, "topic": question}).OK("matched by meaning) " + texts[0])
		if strings.Contains(pack, texts[1]) {
			t.Errorf("a pack has a note on another topic:\n%s", pack)
		}
	}
}
