package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"contextweaver/internal/govern/policy"
)

func TestPolicyDefaults(t *testing.T) {
	got := load(t, "c.yaml", `policies: [{name: a, decision: block, when: "args.s == '${NOT_SET}'"}]`).Policies.List("acme")
	want := []policy.Policy{{Name: "a", Type: "execution", Risk: "medium", Tools: []string{"*"}, When: "args.s == '${NOT_SET}'", Decision: "block", Enabled: true}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPolicyMistakes(t *testing.T) {
	for line, want := range map[string]string{
		`  when: "args.n >"`:            "when is not valid CEL",
		`  when: "tool.nam == 'a'"`:     "a condition sees",
		`  when: "1 + 1"`:               "true or false",
		`  when: "args.s.matches('(')"`: "not valid CEL",
		`  when: ""`:                    "must be a condition",
		`  wen: "true"`:                 `did you mean "when"`,
		`  risk: severe`:                "critical",
		`  tools: []`:                   "never apply",
		`- {name: a, decision: pass}`:   "policy on line 2",
		`- {name: b}`:                   "needs a decision",
	} {
		path := filepath.Join(t.TempDir(), "c.yaml")
		if err := os.WriteFile(path, []byte("policies:\n- name: a\n  decision: block\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "c.yaml:4:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 4", line, err, want)
		}
	}
}
