package toolname

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	tools := strings.Fields("github.create_issue github.list_issues gitlab.create_issue web.screenshot web.echo")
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
		if got := strings.Join(Nearest(tools, asked, 1), " "); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", asked, got, want)
		}
	}
}
