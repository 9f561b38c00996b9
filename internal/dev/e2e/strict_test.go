package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// seenByStrictClient is what strict.mjs prints.
type seenByStrictClient struct {
	Tools, Steps []string
	Result       json.RawMessage
}

func runStrictClient(t *testing.T, args ...string) (seen seenByStrictClient) {
	t.Helper()
	testbed.NodeModule(t, "@modelcontextprotocol/sdk/package.json")
	script := filepath.Join(testbed.Root(), "internal", "dev", "testbed", "node", "strict.mjs")
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil || json.Unmarshal(output, &seen) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return seen
}

func TestMalformedToolsDoNotSpoilTheList(t *testing.T) {
	t.Parallel()
	output := func(property string) string {
		return `"outputSchema":{"type":"object","properties":{"a":` + property + `}}`
	}
	flaws := map[string]string{
		"no_schema":    `"inputSchema":null`,
		"required":     `"inputSchema":{"type":"object","required":null}`,
		"required_mix": `"inputSchema":{"type":"object","required":["a",1]}`,
		"properties":   `"inputSchema":{"type":"object","properties":[]}`,
		"property":     `"inputSchema":{"type":"object","properties":{"a":true,"b":null}}`,
		"metadata":     `"title":null,"icons":[{}],"_meta":null,"execution":7`,
		"annotations":  `"annotations":{"title":1,"destructiveHint":"no"}`,
		"empty_output": `"outputSchema":{}`,
		"list_output":  `"outputSchema":{"type":"array"}`,
		"dangling":     output(`{"$ref":"#/$defs/gone"}`),
		"type":         output(`{"type":"text"}`),
		"nullable":     output(`{"nullable":true}`),
		"pattern":      output(`{"pattern":"a\\-b"}`),
		"empty_enum":   output(`{"enum":[]}`),
		"draft4":       output(`{"minimum":1,"exclusiveMinimum":true}`),
		"sound":        output(`{"type":"string","pattern":"^[a-z\\-]+$"}`),
	}
	var tools []string
	for name, flaw := range flaws {
		tools = append(tools, `{"name":"`+name+`",`+flaw+`}`)
	}
	file := testbed.WriteFile(t, "tools.json", "["+strings.Join(tools, ",")+"]")
	r := prepareRig(t, object{"mode": "transparent", "firewall": object{"exempt": []string{"mock.*"}}}, "-extra-tools", file)
	seen := runStrictClient(t, testbed.ServeHTTP(t, r.state, r.config).URL)
	for name := range flaws {
		if !slices.Contains(seen.Tools, "mock__"+name) {
			t.Errorf("%s is not among %v", name, seen.Tools)
		}
	}
}
