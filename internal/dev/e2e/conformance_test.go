package e2e

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

// everything returns the config of the Go SDK's conformance server, which speaks both eras.
func everything(t *testing.T) object {
	return object{"command": testbed.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"), "prefix": ""}
}

// serveTransparently puts one server behind a gateway that lists all its tools over HTTP.
func serveTransparently(t *testing.T, server object) *testbed.HTTPServer {
	t.Helper()
	return testbed.ServeHTTP(t, t.TempDir(), object{"mcpServers": object{"only": server}}, "--mode", "transparent")
}

func TestConformance(t *testing.T) {
	for _, suite := range []struct {
		name, protocol string
		flags          []string
		scenarios      int
	}{
		{"conformance-2025", protocol.LastLegacy, nil, 30},
		{"conformance-2026", protocol.FirstModern, []string{"--requirements", protocol.FirstModern}, 37},
	} {
		t.Run(suite.name, func(t *testing.T) {
			script := conformanceSuite(t, suite.name)
			server := serveTransparently(t, testbed.With(everything(t), "protocol_version", suite.protocol))
			cmd := exec.CommandContext(t.Context(), "node", append([]string{script, "server", "--url", server.URL}, suite.flags...)...)
			cmd.Dir = t.TempDir()
			output, err := cmd.CombinedOutput()
			passed, failed := scoredScenarios(string(output))
			t.Logf("%d of %d scenarios passed", passed, passed+failed)
			if err != nil || passed != suite.scenarios || failed > 0 {
				t.Errorf("want %d to pass; the suite ended with %v:\n%s", suite.scenarios, err, output)
			}
		})
	}
	t.Run("tasks", testTaskConformance)
}

func conformanceSuite(t *testing.T, name string) (script string) {
	script = testbed.NodeModule(t, name+"/dist/index.js")
	if exec.Command("node", "-e", "process.exit(fs.globSync ? 0 : 1)").Run() != nil {
		testbed.Missing(t, "the conformance suites need Node.js 22 or later")
	}
	return script
}

// testTaskConformance runs the scenarios on tasks against a server that has them, directly and through the gateway.
func testTaskConformance(t *testing.T) {
	script := conformanceSuite(t, "conformance-2026")
	direct := testbed.StartHTTP(t, exec.Command(testbed.Build(t, taskServer), "-http"))
	relayed := serveTransparently(t, object{"url": direct.URL, "prefix": ""})
	passed := map[string]int{}
	for route, url := range map[string]string{"directly": direct.URL, "through the gateway": relayed.URL} {
		t.Run(route, func(t *testing.T) {
			for _, scenario := range []string{
				"lifecycle", "capability-negotiation", "wire-fields", "request-state-removal", "mrtr-input",
				"request-headers", "dispatch-and-envelope", "required-task-error", "mrtr-composition",
			} {
				cmd := exec.CommandContext(t.Context(), "node", script, "server", "--url", url, "--scenario", "tasks-"+scenario)
				cmd.Dir = t.TempDir()
				output, err := cmd.CombinedOutput()
				count := regexp.MustCompile(`Passed: (\d+)/\d+, 0 failed`).FindSubmatch(output)
				if err != nil || count == nil {
					t.Errorf("%s ended with %v:\n%s", scenario, err, output)
					continue
				}
				n, _ := strconv.Atoi(string(count[1]))
				passed[route] += n
			}
			t.Logf("%d checks passed", passed[route])
		})
	}
	if passed["directly"] == 0 || passed["through the gateway"] != passed["directly"] {
		t.Errorf("the checks that passed: %v", passed)
	}
}

// scoredScenarios counts the lines of a suite's summary, less those that it lists again as not scored.
func scoredScenarios(output string) (passed, failed int) {
	scored, unscored, _ := strings.Cut(output, "Not scored")
	for _, line := range regexp.MustCompile(`(?m)^([✓✗]) (\S+): \d+ passed`).FindAllStringSubmatch(scored, -1) {
		switch {
		case strings.Contains(unscored, " "+line[2]+" "):
		case line[1] == "✓":
			passed++
		default:
			failed++
		}
	}
	return passed, failed
}
