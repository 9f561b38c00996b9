package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

const schemaFile = "../../../docs/config.schema.json"

// keysOfSection asks the loader, which lists a section's keys when it meets one unlike them all.
func keysOfSection(t *testing.T, around string) []string {
	_, err := Parse(fmt.Sprintf(around, "{zzzzzzzzzzzz: 1}"))
	for line := range strings.SplitSeq(fmt.Sprint(err), "\n") {
		if _, names, found := strings.Cut(line, `", of `); found {
			return strings.Split(names, ", ")
		}
	}
	t.Fatalf("%s: no list of keys in: %v", around, err)
	return nil
}

func TestSchemaKnowsTheLoadersKeys(t *testing.T) {
	data, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	var schema map[string]any
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	sections := map[string][]string{
		"":                              Default().keys().names(),
		"$defs server":                  (&Server{}).keys().names(),
		"$defs server properties oauth": keysOfOAuth(t),
		"properties firewall properties tools additionalProperties":          keysOfSection(t, "firewall: {tools: {a: %s}}"),
		"$defs server properties sandbox":                                    keysOfSection(t, "mcpServers: {a: {command: x, sandbox: {read: [], zzzzzzzzzzzz: 1}}} # %s"),
		"properties policies items":                                          keysOfSection(t, "policies: [%s]"),
		"properties principals items":                                        keysOfSection(t, "principals: [%s]"),
		"properties embeddings properties alternatives additionalProperties": keysOfSection(t, "embeddings: {alternatives: {a: %s}}"),
	}
	for _, name := range []string{"firewall", "guard", "store", "oidc", "tls", "embeddings"} {
		sections["properties "+name] = keysOfSection(t, name+": %s")
	}
	for path, want := range sections {
		section := schema
		for step := range strings.FieldsSeq(path + " properties") {
			section, _ = section[step].(map[string]any)
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(section)); !slices.Equal(got, want) {
			t.Errorf("%q: the schema has %v, and the loader %v", path, got, want)
		}
		for key, property := range section {
			if fields, _ := property.(map[string]any); fields["description"] == nil {
				t.Errorf("%q: %s has no description", path, key)
			}
		}
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	t.Setenv("NUMBER", "900")
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	good := []string{
		`{}`, `firewall:`, `{$schema: config.schema.json, theme: dark}`,
		`{mode: transparent, pinned: [a.b], builtins: [context, admin], workspace: w, catalogs: [a.json]}`,
		`mcpServers: {a: {command: x, args: [-p, 80], env: {A: 1}, call_timeout: 1m30s, prefix: "", disabled: false}}`,
		`mcpServers: {a: {url: "https://example.com", transport: sse, oauth: {client_id: a, client_secret: b, scopes: [c]}}}`,
		`firewall: {budget_tokens: "${NUMBER}", threshold_bytes: 0, exempt: ["a.*"]}`,
		`firewall: {tools: {"a.*": {threshold_bytes: 0, budget_tokens: "${NUMBER}"}, a.b: null}}`,
		`store: {url: "postgres://localhost/db", retention: 7d, max_bytes: 1}`,
		`policies: [{name: a, decision: block, when: "args.n > 1", risk: high, type: compliance, enabled: false}]`,
		`principals: [{name: a, token: abcdefgh, tools: [], permissions: ["admin:read"], calls_per_minute: 5}]`,
		`{oidc: {issuer: "https://example.com", audience: a}, principals: [{name: a, claims: {groups: [x]}}]}`,
		`embeddings: {url: "http://localhost/v1", alternatives: {b: {url: "http://localhost/v2"}}}`,
		`tls: {cert_file: a, key_file: b}`,
	}
	bad := []string{
		`mode: fast`, `pinned: a.b`, `builtins: [all]`, `workspace: 1`, `mcpServers: {weaver: {command: x}}`,
		`mcpServers: {a: {command: x, url: "https://example.com"}}`, `mcpServers: {a: {url: example.com}}`,
		`mcpServers: {a: {command: x, call_timeout: 60}}`, `mcpServers: {a: {command: x, prefix: a.b}}`,
		`mcpServers: {a: {command: x, per_principal: maybe}}`, `mcpServers: {a: {command: x, protocol_version: v1}}`,
		`firewall: {budget_tokens: 49}`, `firewall: {treshold_bytes: 1}`, `firewall: {max_tokens: many}`,
		`firewall: {tools: [a.b]}`, `firewall: {tools: {a.b: 100}}`, `firewall: {tools: {a.b: {budget_tokens: 49}}}`,
		`store: {url: "mysql://x"}`, `store: {retention: week}`, `tls: {cert_file: a}`, `oidc: {issuer: "https://example.com"}`,
		`policies: [{name: a}]`, `policies: [{name: a, decision: deny}]`, `policies: [{name: a, decision: pass, tools: []}]`,
		`principals: [{name: a}]`, `principals: [{name: local, token: abcd}]`, `principals: [{name: a, token_sha256: abc}]`,
		`principals: [{name: a, token: abcd, tools: null}]`, `principals: [{name: a, token: abcd, permissions: [root]}]`,
		`embeddings: {model: m}`,
	}
	for i, sample := range slices.Concat(good, bad) {
		var instance any
		if err := yaml.Unmarshal([]byte(sample), &instance); err != nil {
			t.Fatal(sample, err)
		}
		_, loaded := Parse("# YAML\n---\n" + sample)
		if valid, want := schema.Validate(instance), i < len(good); (loaded == nil) != want || (valid == nil) != want {
			t.Errorf("%s\ngood: %t\nthe loader: %v\nthe schema: %v", sample, want, loaded, valid)
		}
	}
}

// keysOfOAuth proves its list, since the loader ignores unknown keys there: together they fill every field.
func keysOfOAuth(t *testing.T) []string {
	names := []string{"client_id", "client_secret", "scopes", "redirect_uri", "client_metadata_url"}
	c, err := Parse("mcpServers: {a: {command: x, oauth: {" + strings.Join(names, ": x, ") + ": x}}}")
	if err != nil {
		t.Fatal(err)
	}
	for field, value := range reflect.ValueOf(c.Servers[0].OAuth).Fields() {
		if value.IsZero() {
			t.Errorf("none of %v sets OAuth.%s", names, field.Name)
		}
	}
	return names
}
