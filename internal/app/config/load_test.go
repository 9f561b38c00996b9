package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"contextweaver/internal/govern/policy"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, name, content string) *Config {
	t.Helper()
	c, err := Load(write(t, filepath.Join(t.TempDir(), name), content))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var formats = map[string]string{
	"c.yaml": `
shared: &shared {call_timeout: 5s, cwd: elsewhere}
mcpServers:
  Zed One:
    <<: *shared
    command: ./bin/run
    args: [-y, 9007199254740993, 1.10]
    env: {COLOUR: "${COLOUR}", DEBUG: true}
    cwd: .
    prefix: ""
  api: {url: "https://example.com/mcp", trust_annotations: false, protocol_version: 2025-11-25}
catalogs: [snap.json]
firewall: {budget_tokens: 300}
store: {retention: 2d}
policies: []
oidc: {issuer: ""}
---
`,
	"c.json": "\ufeff{ // it's [mine\r\n" + `"model": "x", "mcpServers": {
  "Zed One": {"type": "stdio", "command": "./bin/run", "args": ["-y", 9007199254740993, 1.10,], /* " */
    "env": {"COLOUR": "${NOT_SET:-}${COLOUR}", "DEBUG": true}, "cwd": ".", "prefix": "", "call_timeout": "5s"},
  "api": {"url": "https:\/\/example.com/mcp", "trust_annotations": false, "protocol_version": "2025-11-25", "args": null}},
"catalogs": ["snap.json"], "firewall": {"budget_tokens": 300}, "store": {"retention": "48h"},} // end`,
	"c.toml": `# mine
catalogs = ["snap.json"]
firewall.budget_tokens = 3_00
[mcpServers."Zed One".env]
COLOUR = "${NOT_SET:-${COLOUR}}"
DEBUG = true
[mcpServers."Zed One"]
command = './bin/run'
args = ["-y", 9007199254740993, 1.10]
cwd = "."
prefix = ""
call_timeout = "5s"
[[profiles]]
a = [[1], []]
[[profiles]]
[mcpServers]
api = {url = "https://example.com/mcp", trust_annotations = false, protocol_version = 2025-11-25}
[store]
retention = "48h"
`,
}

func TestEveryFormatMeansTheSame(t *testing.T) {
	t.Setenv("COLOUR", "teal")
	for name, content := range formats {
		for _, name := range []string{name, "no-extension"} {
			got, want := load(t, name, content), Default()
			dir := filepath.Dir(got.Path)
			want.Path, want.Catalogs = filepath.Join(dir, name), []string{filepath.Join(dir, "snap.json")}
			want.Firewall.BudgetTokens, want.Store.Retention = 300, 48*time.Hour
			want.Servers = []Server{{
				Name: "Zed One", ID: "zed-one", Command: filepath.Join(dir, "bin", "run"), Dir: dir,
				Args: []string{"-y", "9007199254740993", "1.10"}, Env: map[string]string{"COLOUR": "teal", "DEBUG": "true"},
				IncludeTools: []string{"*"}, TrustAnnotations: true, CallTimeout: 5 * time.Second,
			}, {
				Name: "api", ID: "api", URL: "https://example.com/mcp", ProtocolVersion: "2025-11-25",
				IncludeTools: []string{"*"}, CallTimeout: time.Minute, Prefix: "api__",
			}}
			if diff := cmp.Diff(want, got, cmp.Transformer("List", func(s *policy.Set) []policy.Policy { return s.List("") }), cmpopts.IgnoreUnexported(Config{})); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func aliasBomb() string {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 40 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return string(bomb)
}

func TestMistakes(t *testing.T) {
	const server = "mcpServers:\n  a:\n    command: x\n"
	for _, c := range []struct {
		ext, content string
		line         int // -1: any
		want         string
	}{
		{"yaml", "mode: gateway\nfirewal: {}", 2, `did you mean "firewall"`},
		{"yaml", "policy: [a]", 1, `did you mean "policies"`},
		{"yaml", "firewall:\n  threshold: 1", 2, `"threshold_bytes"`},
		{"yaml", "firewall:\n  budget: 1", 2, `nearest is "budget_tokens"`},
		{"yaml", "firewall:\n  token_budget: 1", 2, `nearest is "budget_tokens"`},
		{"yaml", "store:\n  colour: 1", 2, "max_bytes, retention, url"},
		{"yaml", server + "    disable: true", 4, `did you mean "disabled"`},
		{"yaml", server + "    agrs: []", 4, `did you mean "args"`},
		{"yaml", server + "    policies: [a]", 4, "move it to the top level"},
		{"yaml", "budget_tokens: 100", 1, "move it to firewall"},
		{"yaml", server + "    args: hunter2", 4, "mcpServers.a.args must be a list"},
		{"yaml", server + "    args:\n    - a\n    - [hunter2]", 6, "args[1] must be text"},
		{"yaml", server + "    call_timeout: 60", 4, "with its unit"},
		{"yaml", server + "    per_principal: hunter2", 4, "true or false"},
		{"yaml", server + "    prefix: a.b", 4, "only letters"},
		{"yaml", server + "    url: http://h", 2, "both a command and a url"},
		{"yaml", server + "    env: {TOKEN:hunter2}", 4, "NAME: value"},
		{"yaml", server + `    headers: {A: "hunter2\nB: c"}`, 4, "single line"},
		{"yaml", server + "    command: y", 4, "already set on line 3"},
		{"yaml", server + "  A: {command: y}", 4, "same id"},
		{"yaml", "mcpServers:\n  Weaver: {command: x}", 2, "reserved"},
		{"yaml", "mcpServers:\n  a:", 2, "needs a command or a url"},
		{"yaml", "mcpServers:\n  a: {url: 'u:hunter2@h'}", 2, "http://"},
		{"yaml", "mcpServers:\n  a: {command: 5}", 2, "must be text"},
		{"yaml", "mode: hunter2", 1, `"gateway" "transparent"`},
		{"yaml", "builtins: [contxt]", 1, `"context"`},
		{"yaml", "firewall: {budget_tokens: -1}", 1, "from 50"},
		{"yaml", "firewall: {budget_tokens: 900, max_tokens: 800}", 1, "above its max_tokens"},
		{"yaml", "firewall:\n  tools:\n    a.b: {budget_tokens: 900}\n  max_tokens: 800", 3, "above firewall.max_tokens"},
		{"yaml", "firewall:\n  tools:\n    a.b: {budget_token: 900}", 3, `did you mean "budget_tokens"`},
		{"yaml", "store: {max_bytes: 99999999999999999999}", 1, "whole number"},
		{"yaml", "store: {url: 'mysql://u:hunter2@h'}", 1, "postgres://"},
		{"yaml", "store: {url:postgres://u:hunter2@h}", 1, `"url"`},
		{"yaml", "store:\n  url: ${NOT_SET}", 2, "NOT_SET, which is not set"},
		{"yaml", "\npolicies:\n- {decision: block}", 3, "needs a name"},
		{"yaml", "embeddings: {api_key: hunter2}", 1, "or a url"},
		{"yaml", "- a", 1, "the config must be a map"},
		{"yaml", "mode: gateway\n---\nmode: transparent", 2, "second YAML document"},
		{"yaml", server + "    env:\n      P: *hunter2\nmode: gateway\n", 5, "needs quotes"},
		{"yaml", server + "    args: [a, b\nmode: gateway\n", 4, "close the bracket"},
		{"yaml", server + "    cwd: .\n   args: []\nmode: gateway\n", 5, "invalid YAML"},
		{"yaml", server + "\targs: []\n", 4, "invalid YAML"},
		{"yaml", "workspace: !hunter2 x", 1, "tags"},
		{"yaml", "a: 1\nb: \xff", 2, "UTF-8"},
		{"yaml", "mcpServers:\n\u00a0 a: {command: x}", 2, "no-break space"},
		{"toml", "a =\u00a01", 1, "no-break space"},
		{"json", "```json\n{}\n```", 1, "Markdown fence"},
		{"yaml", "a: &a [*a]", 1, "nested"},
		{"yaml", aliasBomb(), -1, "more than 500000 values"},
		{"yaml", strings.Repeat("#", 1<<20+1), 0, "limit of 1 MiB"},
		{"json", "{\n\"a\": hunter2}", 2, "invalid JSON"},
		{"json", "{\n\"a\": 1\n\"b\": 2}", 3, "invalid JSON"},
		{"json", "{\n\"a\": 1\n", 2, "unexpected EOF"},
		{"json", "{\"mode\": \"gateway\",\n\"mode\": \"gateway\"}", 2, "already set"},
		{"json", "\n" + strings.Repeat("[", 5<<20), 2, "nested"},
		{"toml", "a = 1\nb = hunter2", 2, "invalid TOML"},
		{"toml", "a = 1\nb = [", 2, "invalid TOML"},
		{"toml", "[store]\n[firewall]\n[store]", 3, "already set on line 1"},
		{"toml", "pinned = [\n'a',\n5]", 3, "pinned[1] must be text"},
		{"toml", "[[policies]]\nname = 'a'", 1, "needs a decision"},
		{"toml", "[" + strings.Repeat("a.", 100) + "a]", 1, "nested"},
	} {
		path := write(t, filepath.Join(t.TempDir(), "c."+c.ext), c.content)
		_, err := Load(path)
		got, ok := errors.AsType[*Error](err)
		wrongLine := ok && c.line >= 0 && got.Line != c.line
		if !ok || got.File != path || wrongLine || len(got.More) > 0 ||
			!strings.Contains(got.Cause, c.want) || strings.Contains(got.Cause, "hunter2") {
			t.Errorf("%.100q:\n got %v\nwant line %d: %s", c.content, err, c.line, c.want)
		}
	}
}

func TestMistakesAreReportedTogether(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "c.yaml"), "pined: []\nstore: 1\n")
	want := path + ":1: pined is not a known key; did you mean \"pinned\"?\n" + path + ":2: store must be a map of keys and values"
	if _, err := Load(path); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestTokenDefaultsGiveWay(t *testing.T) {
	for content, want := range map[string][2]int{"max_tokens: 500": {500, 500}, "budget_tokens: 30000": {30000, 30000}} {
		if f := load(t, "c.yaml", "firewall:\n  "+content).Firewall; [2]int{f.BudgetTokens, f.MaxTokens} != want {
			t.Errorf("%s gave %+v", content, f)
		}
	}
}

func TestTheGatewayItselfIsSkipped(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c := load(t, "c.yaml", `mcpServers:
  weaver: {command: /usr/bin/contextweaver, args: [serve]}
  windows: {command: 'C:\bin\ContextWeaver.exe'}
  shell: {command: sh, args: [-c, exec contextweaver --config=x serve]}
  renamed: {command: '`+self+`', args: [serve]}
  files: {command: npx, args: [server-filesystem, /src/contextweaver, /tmp]}`)
	if len(c.Servers) != 1 || c.Servers[0].Name != "files" {
		t.Errorf("servers are %+v, want only files", c.Servers)
	}
}

func TestWhereTheConfigIsLookedFor(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("CONTEXTWEAVER_CONFIG", "")
	t.Chdir(t.TempDir())
	write(t, "contextweaver/config.yaml", "workspace: here")
	var found []string
	look := func(path string) {
		c, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, c.Workspace)
	}
	look("")
	dir, _ := os.UserConfigDir()
	write(t, filepath.Join(dir, "contextweaver", "config.yaml"), "workspace: user")
	look("")
	t.Setenv("CONTEXTWEAVER_CONFIG", write(t, "env.yaml", "workspace: env"))
	look("")
	look(write(t, "flag.yaml", "workspace: flag"))
	if want := []string{"", "user", "env", "flag"}; !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
	t.Setenv("CONTEXTWEAVER_CONFIG", "missing.yaml")
	if _, err := Load(""); err == nil || !strings.HasPrefix(err.Error(), "missing.yaml: cannot read") {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestStateDir(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	for _, c := range [][3]string{{"", "", "contextweaver"}, {"", "env", "env"}, {"flag", "env", "flag"}} {
		t.Setenv("CONTEXTWEAVER_STATE_DIR", c[1])
		dir, err := StateDir(c[0])
		if err != nil || !filepath.IsAbs(dir) || filepath.Base(dir) != c[2] || strings.HasPrefix(dir, home) != (c[1] == "") {
			t.Errorf("%q gave %q, %v", c, dir, err)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	page, err := os.ReadFile("../../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	if c := load(t, "c.yaml", example); len(c.Servers) != 2 {
		t.Errorf("%d servers, want 2", len(c.Servers))
	}
}

func FuzzLoad(f *testing.F) {
	for _, content := range formats {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name := range formats {
			_, err := decode(name, data, nil)
			if err == nil {
				continue
			}
			first, _ := errors.AsType[*Error](err)
			for _, m := range append(first.More, first) {
				if m.Line < 1 || m.Cause == "" {
					t.Errorf("%s: a mistake with no line or cause: %+v", name, m)
				}
			}
		}
	})
}
