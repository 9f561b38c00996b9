package clients

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

var enabled = flag.Bool("clients", false, "run the real clients")

func TestMain(m *testing.M) { testbed.Main(m) }

func skipUnlessEnabled(t *testing.T) {
	if !*enabled {
		t.Skip("SKIPPED: `make test-clients` runs the real clients")
	}
}

// forEachClient runs a scenario in a home whose mock server `init` has put behind the gateway.
func forEachClient(t *testing.T, scenario func(*testing.T, Client, *Home)) {
	skipUnlessEnabled(t)
	for _, client := range All {
		if client.HooksOnly {
			continue
		}
		t.Run(client.Name, func(t *testing.T) {
			home := NewHome(t, client, map[string]Server{"mock": {Command: testbed.Mock(t)["command"].(string)}})
			wantIn(t, home.Contextweaver("init", "--yes", "--from", client.Name), "mock moves")
			scenario(t, client, home)
		})
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.4000s", part, text)
		}
	}
}

func TestAClientCallsThroughTheGateway(t *testing.T) {
	log := testbed.WriteFile(t, "mail.log", testbed.LogWithOneFailure(6000))
	handle := regexp.MustCompile(`artifact:\w+`)
	forEachClient(t, func(t *testing.T, client Client, home *Home) {
		results := home.Run(
			Call{Tool: "tool_browse", Args: object{"query": "load a file"}},
			Call{Tool: "tool_execute", Args: object{"tool_id": "mock.load", "args": object{"path": log}}},
			Call{Tool: "tool_view", ArgsFrom: func(summary string) object {
				return object{"handle": handle.FindString(summary), "grep": "message 4321 "}
			}},
			client.Shell("printf '%d from the shell' 0x2a"),
		)
		cards, summary, view, shell := results[0], results[1], results[2], results[3]
		wantIn(t, cards, "mock.load(")
		wantIn(t, summary, "artifact:", "certificate for mail relay has expired")
		if len(summary) > 4000 {
			t.Errorf("the model got %d bytes of the log", len(summary))
		}
		wantIn(t, view, "delivered message 4321 to queue 2")
		wantIn(t, shell, "42 from the shell")

		// The terminal sees the state of the gateway that the client started.
		wantIn(t, home.Contextweaver("stats"), "tool mock.load")
	})
}
