package config

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// describe lists what a server has that a new one lacks.
func describe(s Server) string {
	if s.Problem != nil {
		return s.ID + " off"
	}
	fields := func(s Server) []any {
		return []any{s.ID, s.Command, s.Args, s.Env, s.Dir, s.URL, s.Transport, s.Headers, s.OAuth, s.IncludeTools, s.ExcludeTools, s.CallTimeout}
	}
	var parts []string
	defaults := fields(NewServer(""))
	for i, field := range fields(s) {
		if text := fmt.Sprint(field); text != fmt.Sprint(defaults[i]) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " ")
}

func TestEachClientsFile(t *testing.T) {
	root := t.TempDir()
	t.Setenv("V", "teal")
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Chdir(filepath.Dir(write(t, filepath.Join(root, "p", "src", "key"), "from-file\n")))
	write(t, filepath.Join(root, "p", ".env"), "\ufeff# mine\r\nexport A=pa$WORD\r\nB=\"old\"")
	for _, c := range []struct{ path, content, want string }{
		{"claude_desktop_config.json", `{"globalShortcut": "", "mcpServers": {"a": {"command": " x ", "args": ["${V}"]}}}`,
			"a x [${V}] 5m0s"},
		{"home/.claude.json", `{"mcpServers": {"a": {"command": "user"}, "b": {"type": "ws", "url": "wss://h"}, "c": {"command": "x"}},
			"projects": {"ROOT": {"mcpServers": {"outer": {"command": "x"}}}, "ROOT/p/s": {},
			"ROOT/p": {"disabledMcpServers": ["c"], "mcpServers": {"a": {"command": "x", "args": ["${V}", "$V"], "timeout": 5000}}}}}`,
			"b off; a x [teal $V] ROOT/p 5s"},
		{"home/.cursor/mcp.json", `{"mcpServers": {"a": {"url": "http://h/${workspaceFolderBasename}",
			"auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${env:V}", "scopes": ["r"]}}, "b": {"disabled": true, "args": 1}}}`,
			"a http://h/src {id teal [r] http://localhost:8787/callback } 1h0m0s"},
		{"p/.vscode/mcp.json", `{"inputs": [], "servers": {"a": {"command": "./x", "args": ["${userHome}${/}${V}"], "env": {"B": "new"},
			"envFile": "${workspaceFolder}/.env"}, "b": {"url": "${input:u}"}, "c": {"url": "unix:///s"},
			"d": {"command": "x", "envFile": "none"}, "e": {"command": "x", "sandboxEnabled": true}}}`,
			"a ROOT/p/x [ROOT/home/${V}] map[A:pa$WORD B:new] ROOT/p 1h0m0s; b off; c off; d off; e off"},
		{"windsurf/mcp_config.json", `{"mcpServers": {"a": {"serverUrl": "http://h", "headers": {"K": "${file:ROOT/p/src/key}"}, "disabledTools": ["rm"]}}}`,
			"a http://h map[K:from-file] [rm] 1h0m0s"},
		{"settings.json", `{"node": {}, "context_server_timeout": 90, "context_servers": {"a": {"command": {"path": "x", "args": ["${V}"], "env": null}},
			"b": {"source": "extension", "settings": {}}, "c": {"url": "http://h", "timeout": 30}, "d": {"enabled": false}}}`,
			"a x [${V}] 1m30s; b off; c http://h 30s"},
		{"config.toml", `model = "m"
			[projects."/x"]
			[mcp_servers]
			a = {command = "x", env_vars = ["V"], enabled_tools = ["r"], disabled_tools = ["w"], tool_timeout_sec = 1.5}
			b = {url = "http://h", bearer_token_env_var = "V", http_headers = {A = "1"}, env_http_headers = {B = "V"}}
			c = {url = "http://h", bearer_token_env_var = "NOT_SET"}`,
			"a x [r] [w] 1.5s; b http://h map[A:1 Authorization:Bearer teal B:teal] 5m0s; c off"},
		{"gemini.json", `{"mcp": {"allowed": ["a", "b", "d"], "excluded": ["b"]}, "mcpServers": {"b": {"command": "x"}, "c": {"command": "x"},
			"a": {"httpUrl": "http://h/$V/${V}", "timeout": 500, "includeTools": ["r"]}, "d": {"url": "$NOT_SET"}}}`,
			"a http://h/teal/teal http [r] 500ms; d off"},
		{"opencode.jsonc", `{"mode": {"build": {}}, "server": {}, "mcp": {"a": {"type": "local", "command": ["x", "{env:V}"], "environment": {"K": "{file:p/src/key}"}},
			"b": {"type": "remote", "url": "http://h", "oauth": {"clientId": "id", "scope": "r w"}}, "c": {"url": "http://h", "oauth": false}}}`,
			"a x [teal] map[K:from-file]; b http://h {id  [r w] http://127.0.0.1:19876/mcp/oauth/callback }; c http://h"},
		{"ours.yaml", `mcpServers: {a: {url: "http://h/${env:V}/$V", transport: sse, call_timeout: 2s, timeout: 9000, oauth: {client_id: id}}}`,
			"a http://h/teal/$V sse {id  []  } 2s"},
	} {
		config, err := Load(write(t, filepath.Join(root, c.path), strings.ReplaceAll(c.content, "ROOT", root)))
		if err != nil {
			t.Error(err)
			continue
		}
		var servers []string
		for _, s := range config.Servers {
			servers = append(servers, describe(s))
		}
		if got := strings.ReplaceAll(strings.Join(servers, "; "), root, "ROOT"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.path, got, c.want)
		}
	}
}

func TestSecretsOfClientsKeys(t *testing.T) {
	t.Setenv("V", "in-variable")
	env := write(t, filepath.Join(t.TempDir(), "env"), "API_KEY=in-file\nCOLOUR=teal")
	c := load(t, "c.yaml", `mcpServers:
  a: {url: "http://h", oauth: {client_secret: shh1}, bearer_token_env_var: V}
  b: {command: x, envFile: '`+env+`'}`)
	if want := []string{"in-variable", "in-file", "shh1"}; !slices.Equal(c.Secrets, want) {
		t.Errorf("secrets are %q, want %q", c.Secrets, want)
	}
}

func TestUTF16(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, mark := range []string{"\ufeff", ""} {
			data, _ := binary.Append(nil, order, utf16.Encode([]rune(mark+`{"workspace": "é😀"}`)))
			if got := load(t, "c.json", string(data)).Workspace; got != "é😀" {
				t.Errorf("%v with %q gave %q", order, mark, got)
			}
		}
	}
}

func TestAMistakeInAClientsFileStopsOneServer(t *testing.T) {
	for entry, cause := range map[string]string{
		`{"command": "x", "args": "-y hunter2"}`: "odd.args must be a list",
		`{"command": "npx -y @scope/hunter2"}`:   "whole command line",
		`{"command": "x", "url": "http://h"}`:    "both a command and a url",
		`{"command": "x", "enabled": "maybe"}`:   "true or false",
		`{"url": "${NOT_SET}/mcp"}`:              "the variable NOT_SET is not set",
		`"hunter2"`:                              "must be a map",
	} {
		c := load(t, ".mcp.json", `{"mcpServers": {"odd": `+entry+`, "b": {"command": "/no such/program"}}}`)
		got := fmt.Sprint(c.Servers[0].Problem)
		if !strings.Contains(got, cause) || strings.Contains(got, "hunter2") || c.Servers[1].Problem != nil {
			t.Errorf("%s: got %q and %v, want %q", entry, got, c.Servers[1].Problem, cause)
		}
	}
}

func TestAClientsNamesGetDistinctIDs(t *testing.T) {
	names := []string{"文件", "数据", "a", "A", "weaver", "", "a"}
	c := load(t, ".mcp.json", `{"mcpServers": {"`+strings.Join(names, `": {"command": "x"}, "`)+`": {"command": "x"}}}`)
	ids := map[string]bool{"weaver": true, "": true}
	for _, s := range c.Servers {
		ids[s.ID] = true
	}
	if len(c.Servers) != 6 || len(ids) != 8 {
		t.Errorf("%d servers have the ids %v", len(c.Servers), ids)
	}
}

func TestListsOfTools(t *testing.T) {
	for setting, want := range map[string]string{
		`"tools": ["r"]`: "[r] []",
		`"allowedTools": "r", "blocked_tools": false`:   "[r] []",
		`"tools": [{"name": "r"}]`:                      "[*] []",
		`"tools": {"include": ["r"], "exclude": ["w"]}`: "[r] [w]",
		`"allowedTools": ["r"], "blocked_tools": ["w"]`: "[r] [w]",
		`"enabledTools": [], "disallowedTools": ["w"]`:  "[] [w]",
	} {
		s := load(t, "c.json", `{"mcpServers": {"a": {"command": "x", `+setting+`}}}`).Servers[0]
		if got := fmt.Sprint(s.IncludeTools, s.ExcludeTools); got != want {
			t.Errorf("%s gave %s, want %s", setting, got, want)
		}
	}
}

func TestAnUnsetVariableDoesWhatItDoesInTheClient(t *testing.T) {
	const entry = `{"mcpServers": {"a": {"command": "x", "args": ["<REF>"], "env": {"K": "<REF>"}}}}`
	for _, c := range [][3]string{
		{".mcp.json", strings.ReplaceAll(entry, "REF", "${NOT_SET}"), "[<${NOT_SET}>] map[K:<${NOT_SET}>] map[]"},
		{".cursor/mcp.json", strings.ReplaceAll(entry, "REF", "${env:NOT_SET}"), "[<>] map[K:<>] map[]"},
		{".gemini/settings.json", strings.ReplaceAll(entry, "REF", "$NOT_SET"), "[<$NOT_SET>] map[K:<>] map[]"},
		{"opencode.json", `{"mcp": {"a": {"command": ["x", "<{env:NOT_SET}>"]}}}`, "[<>] map[] map[]"},
		{"c.toml", "[mcp_servers.a]\nurl = 'http://h'\nenv_http_headers = {K = 'NOT_SET'}", "[] map[] map[]"},
		{"c.yaml", "mcpServers: {a: {command: x, args: ['<${NOT_SET}>'], unset_variables: empty}}", "[<>] map[] map[]"},
	} {
		s := load(t, c[0], c[1]).Servers[0]
		if got := fmt.Sprint(s.Args, s.Env, s.Headers); got != c[2] || s.Problem != nil {
			t.Errorf("%s gave %s and %v, want %s", c[0], got, s.Problem, c[2])
		}
	}
}

func TestOneListOfAllowedToolsDoesNotWidenAnother(t *testing.T) {
	for _, lists := range []string{
		`includeTools: [read], tools: ["*"]`,
		`tools: ["*"], includeTools: [read]`,
		`enabled_tools: [read, wipe], allowedTools: ["r*", list]`,
	} {
		c := load(t, "c.yaml", "mcpServers: {a: {command: x, "+lists+"}}")
		if got := c.Servers[0].IncludeTools; !slices.Equal(got, []string{"read"}) {
			t.Errorf("%s allows %q", lists, got)
		}
	}
}

func TestOtherProgramsOAuthKeysAreNotSlips(t *testing.T) {
	for key := range strings.FieldsSeq("redirect_url redirectUrl redirect_uris redirectUris clientMetadataUrl") {
		c := load(t, "c.yaml", `mcpServers: {a: {url: "http://h", oauth: {`+key+`: "http://h"}}}`)
		if got := describe(c.Servers[0]); got != "a http://h" {
			t.Errorf("%s gave %s", key, got)
		}
	}
}
