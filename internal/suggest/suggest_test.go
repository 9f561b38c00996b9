package suggest

import (
	"slices"
	"strings"
	"testing"

	"contextweaver/catalog"
)

func TestTools(t *testing.T) {
	var tools []*catalog.Tool
	for id := range strings.FieldsSeq("github.create_issue github.list_issues gitlab.create_issue web.screenshot web.echo") {
		server, name, _ := strings.Cut(id, ".")
		tools = append(tools, &catalog.Tool{ID: id, Server: server, Name: name})
	}
	for asked, want := range map[string]string{
		"web.screnshot":             "web.screenshot",
		"web.ehco":                  "web.echo",
		"screenshot":                "web.screenshot",
		"playwright-browser.echo":   "web.echo",
		"mcp__gitlab__create_issue": "gitlab.create_issue",
		"GitLab/createIssue":        "gitlab.create_issue",
		"github_list_issues":        "github.list_issues",
		"saxophone":                 "",
		"":                          "",
	} {
		if got := strings.Join(Tools(tools, asked, 1, nil), " "); got != want {
			t.Errorf("Tools(%q) = %q, want %q", asked, got, want)
		}
	}
	if got := Tools(tools, "github.create_issue", 3, func(tool *catalog.Tool) bool { return tool.Server != "github" }); !slices.Equal(got, []string{"gitlab.create_issue"}) {
		t.Errorf("with github hidden, got %q", got)
	}
}
