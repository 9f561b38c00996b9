package catalogs_test

import (
	"encoding/json"
	"testing"

	"contextweaver/catalog"
)

func devOps(t *testing.T) *catalog.Catalog {
	t.Helper()
	servers, err := catalog.Load("devops.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return catalog.New(servers...)
}

func TestEveryToolIsComplete(t *testing.T) {
	tools := devOps(t).Tools()
	if len(tools) != 60 {
		t.Errorf("%d tools, want 60", len(tools))
	}
	for _, tool := range tools {
		if err := tool.SchemaError(); err != nil {
			t.Errorf("%s: %v", tool.ID, err)
		}
		var def struct {
			InputSchema struct {
				Properties map[string]struct{ Type, Description string }
			}
			Annotations struct{ ReadOnlyHint, DestructiveHint *bool }
		}
		if err := json.Unmarshal(tool.Raw, &def); err != nil {
			t.Fatal(err)
		}
		if tool.Description == "" || def.Annotations.ReadOnlyHint == nil || def.Annotations.DestructiveHint == nil {
			t.Errorf("%s lacks a description or a hint", tool.ID)
		}
		for name, property := range def.InputSchema.Properties {
			if property.Type == "" || property.Description == "" {
				t.Errorf("%s: %s lacks a type or a description", tool.ID, name)
			}
		}
	}
}

func TestToolsOfTheDemos(t *testing.T) {
	tools := devOps(t)
	for _, c := range []struct {
		id, good, bad string
		readOnly      bool
	}{
		{"bigquery.run_query", `{"sql":"SELECT 1","project":"p","max_results":90}`, `{"project":"p"}`, true},
		{"linear.create_issue", `{"title":"t","description":"d","team":"CS","priority":"high"}`, `{}`, false},
		{"linear.search_issues", `{"query":"q"}`, `{}`, true},
		{"slack.post_message", `{"channel":"#c","text":"t"}`, `{"text":"t"}`, false},
		{"slack.search_messages", `{"query":"q"}`, `{}`, true},
		{"pagerduty.list_incidents", `{"service":"api","since":"2026-01-01","status":"resolved"}`, `{"status":"odd"}`, true},
		{"pagerduty.get_incident_log", `{"incident_id":"P1"}`, `{}`, true},
	} {
		tool, ok := tools.Tool(c.id)
		if !ok || tool.ReadOnly != c.readOnly {
			t.Fatalf("%s is missing or wrongly annotated", c.id)
		}
		if _, err := tool.Check([]byte(c.good)); err != nil {
			t.Errorf("%s refused %s: %v", c.id, c.good, err)
		}
		if _, err := tool.Check([]byte(c.bad)); err == nil {
			t.Errorf("%s accepted %s", c.id, c.bad)
		}
	}
}
