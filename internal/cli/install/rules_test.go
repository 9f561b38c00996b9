package install

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Each client's user file, with the servers a and b.
const (
	twoServers    = `"mcpServers": {"a": {"command": "run-a"}, "b": {"command": "run-b"}}`
	twoInOpencode = `"mcp": {"a": {"type": "local", "command": ["run-a"]}, "b": {"type": "local", "command": ["run-b"]}}`
	twoInZed      = `"context_servers": {"a": {"command": "run-a"}, "b": {"command": "run-b"}}`
	twoInCodex    = "[mcp_servers.a]\ncommand = 'run-a'\n[mcp_servers.b]\ncommand = 'run-b'\n"
)

func inClaude(path, content string) []string {
	return []string{"~/.claude.json", `{"projects": {"~/far": {}}, ` + twoServers + `}`, path, content}
}

func inGemini(path, content string) []string {
	return []string{"~/.gemini/settings.json", "{" + twoServers + "}", path, content}
}

func inOpencode(settings string, more ...string) []string {
	return append([]string{"~/opencode/opencode.json", "{" + settings + twoInOpencode + "}"}, more...)
}

func inZed(agent string) []string {
	return []string{"~/zed/settings.json", `{"agent": ` + agent + ", " + twoInZed + "}"}
}

func TestAServerStaysWithASettingThatCannotMove(t *testing.T) {
	for _, c := range []struct {
		why   string
		files []string
	}{
		{"asks before running mcp__a__wipe", inClaude("~/.claude/settings.json", `{"permissions": {"ask": ["mcp__a__wipe"]}}`)},
		{"denies mcp__a__*", inClaude("~/.claude/settings.json", `{"permissions": {"deny": ["mcp__a", "Bash(*)"]}}`)},
		{"allows mcp__a__read", inClaude("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__a__read"]}}`)},
		{"denies mcp__a__wipe", inClaude("~/far/.claude/settings.local.json", `{"permissions": {"deny": ["mcp__a__wipe"]}}`)},
		{"has a hook", inClaude("~/.claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "mcp__(a|ab)__write.*"}, {"matcher": "mcp__.*"}]}}`)},
		{"switches it off", inClaude("~/.claude/settings.json", `{"deniedMcpServers": [{"serverName": "a"}]}`)},
		{"entry of that name too", inClaude("~/far/.mcp.json", `{"mcpServers": {"a": {"command": "test-a"}}}`)},
		{"switches it off", []string{"~/.claude.json", `{"projects": {"~/far": {"disabledMcpServers": ["a"]}}, ` + twoServers + `}`}},
		{"switches it off", inGemini("~/.gemini/mcp-server-enablement.json", `{"a": {"enabled": false}, "b": {"enabled": true}}`)},
		{"switches it off", inGemini("~/work/.gemini/settings.json", `{"mcp": {"excluded": ["A"]}}`)},
		{"denies mcp_a_wipe", inGemini("~/.gemini/policies/p.toml", "[[rule]]\nmcpName = 'a'\ntoolName = 'wipe'\nargsPattern = 'prod'\ndecision = 'deny'")},
		{"denies a_*", inOpencode(`"tools": {"a_*": false}, "agent": {"x": {"tools": {"a_*": true}}}, `)},
		{"allows a_read", inOpencode(`"permission": {"*": "ask", "a_read": "allow"}, `)},
		{"denies a_wipe", inOpencode("", "~/opencode/agents/plan.md", "---\npermission:\n  a_wipe: deny\n---\nYou plan: well.")},
		{"entry of that name too", inOpencode("", "~/work/opencode.jsonc", `{"mcp": {"a": {"enabled": false}}}`)},
		{"asks before running mcp:a:wipe", inZed(`{"tool_permissions": {"tools": {"mcp:a:wipe": {"default": "confirm"}}}}`)},
		{"for a profile", inZed(`{"profiles": {"ask": {"context_servers": {"a": {"tools": {"wipe": false}}}}}}`)},
		{"allows a:*", []string{"~/.cursor/mcp.json", "{" + twoServers + "}", "~/.cursor/permissions.json", `{"mcpAllowlist": ["a:*", "*:*"]}`}},
		{"entry of that name too", []string{"~/.codex/config.toml", twoInCodex + "[projects.'~/far']", "~/far/.codex/config.toml", "[mcp_servers.a]\nenabled = false"}},
		{"entry of that name too", []string{"~/.codex/config.toml", twoInCodex, "~/.codex/fast.config.toml", "[mcp_servers.a]\nenabled = false"}},
		{`setting "tools"`, []string{"~/.cursor/mcp.json", `{"mcpServers": {"a": {"command": "run-a", "tools": [{"name": "x"}]}, "b": {"command": "run-b"}}}`}},
		{`setting "tools"`, []string{"~/.codex/config.toml", twoInCodex + "[mcp_servers.a.tools.wipe]\napproval_mode = 'prompt'"}},
		{`setting "tokenUrl"`, []string{"~/.gemini/settings.json", `{"mcpServers": {"a": {"url": "http://h/run-a", "oauth": {"tokenUrl": "http://h"}}, "b": {"command": "run-b"}}}`}},
		{"$f, which is not set", []string{"~/.gemini/settings.json", `{"mcpServers": {"a": {"command": "run-a", "args": ["echo $f"]}, "b": {"command": "run-b"}}}`}},
		{"gemini would get it too", append(inGemini("~/.gemini/mcp-server-enablement.json", `{"a": {"enabled": false}}`), "~/.cursor/mcp.json", "{"+twoServers+"}")},
	} {
		h := newHome(t, c.files...)
		h.expect(h.apply(Prepare(h.opts)), "a moves", "a stays", c.why, "b moves")
		h.expect(h.read(h.opts.Config), "run-a", "run-b")
	}
}

func TestAHookForSomeToolsOfEveryServerKeepsThemAll(t *testing.T) {
	for _, matcher := range []string{"mcp__.*__wipe", "mcp__.*(write|delete)", "Bash|mcp__.+__wipe", "mcp__[a-z]+__wipe", ".*delete.*"} {
		h := newHome(t, inClaude("~/.claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "`+matcher+`"}]}}`)...)
		h.expect(h.apply(Prepare(h.opts)), "moves", "a stays", "has a hook")
	}
}

func TestADeniedToolIsHidden(t *testing.T) {
	for _, files := range [][]string{
		inClaude("~/.claude/settings.json", `{"permissions": {"deny": ["mcp__a__wipe"]}}`),
		inGemini("~/.gemini/policies/p.toml", "[[rule]]\nmcpName = 'a'\ntoolName = ['wipe']\ndecision = 'deny'\npriority = 1"),
		{"~/.gemini/settings.json", `{"tools": {"exclude": ["wipe", "run_shell_command(rm)"]}, ` + twoServers + "}"},
		inOpencode(`"tools": {"a_wipe": false, "b_*": true}, `),
		inOpencode("", "~/opencode/opencode.jsonc", `{"permission": {"a_wipe": "deny", "bash": {"*": "ask"}}}`),
		inZed(`{"tool_permissions": {"tools": {"mcp:a:wipe": {"default": "deny"}}}}`),
		{"~/.cursor/mcp.json", "{" + twoServers + "}", "~/.cursor/cli-config.json", `{"permissions": {"deny": ["Mcp(a:wipe)"]}}`},
	} {
		h := newHome(t, files...)
		h.expect(h.apply(Prepare(h.opts)), "stays", "are hidden: wipe")
		h.expect(h.read(h.opts.Config), "deny", "    exclude_tools:\n      - wipe\n  b:")
	}
}

func TestNothingMovesIfTheGatewayIsNotAllowed(t *testing.T) {
	for _, files := range [][]string{
		inClaude("~/.claude/settings.json", `{"allowedMcpServers": [{"serverName": "a"}]}`),
		inGemini("~/work/.gemini/settings.json", `{"mcp": {"allowed": ["a"]}}`),
	} {
		h := newHome(t, files...)
		h.expect(h.apply(Prepare(h.opts)), "moves", "would not allow a server named contextweaver")
	}
}

func TestNothingMovesAgainstCodexsRequirements(t *testing.T) {
	h := newHome(t, "~/.codex/config.toml", twoInCodex, "~/"+requirements, "[mcp_servers.a.identity]\ncommand = 'run-a'")
	c := codex(h.dir)
	c.settings = in(h.dir, requirements)
	h.opts.Clients = []Client{c}
	h.expect(h.apply(Prepare(h.opts)), "moves", "b stays", "switches it off")
}

func TestAnApprovalInAProjectIsOnlyMentioned(t *testing.T) {
	h := newHome(t, inClaude("~/far/.claude/settings.local.json", `{"permissions": {"allow": ["mcp__a__read"]}}`)...)
	h.expect(h.apply(Prepare(h.opts)), "stays", "a moves", "will ask again")
}

func TestAClientDoesNotJoinAGatewayThatHasWhatItSwitchedOff(t *testing.T) {
	h := newHome(t, inGemini("~/.gemini/mcp-server-enablement.json", `{"a": {"enabled": false}}`)...)
	h.write(h.opts.Config, "mcpServers: {a: {command: run-a}}")
	h.expect(h.apply(Prepare(h.opts)), "moves", "b stays: the gateway would bring gemini its server a")
}

func TestWhatAClientImpliesIsSpeltOut(t *testing.T) {
	const remote = `"url": "http://h"`
	for _, c := range []struct{ path, content, inConfig, inClient string }{
		{"~/.codex/config.toml", "[mcp_servers.a]\ncommand = 'a'\nstartup_timeout_sec = 30", "call_timeout: 5m\n", "args"},
		{"~/.codex/config.toml", twoInCodex + "tool_timeout_sec = 900.5", "call_timeout: 15m0.5s\n", "tool_timeout_sec = 901"},
		{"~/.gemini/settings.json", `{"mcpServers": {"a": {"command": "a", "timeout": 3600000}}}`, "call_timeout: 1h\n", `"timeout":3600000`},
		{"~/zed/settings.json", `{"context_servers": {"a": {"command": "a", "timeout": 300}}}`, "call_timeout: 5m\n", `"timeout":300`},
		{"~/opencode/opencode.json", `{"experimental": {"mcp_timeout": 120000}, ` + twoInOpencode + "}", "call_timeout: 2m\n", "local"},
		{
			"~/opencode/opencode.json", `{"mcp": {"servers": {"a": {"type": "local", "command": ["a"], "timeout": {"execution": 90000}}}}}`,
			"call_timeout: 1m30s\n", `"timeout":{"catalog":90000,"execution":90000}`,
		},
		{"~/.claude.json", `{"mcpServers": {"a": {"command": "a", "args": ["${X}"]}}}`, "unset_variables: literal", "serve"},
		{"~/.cursor/mcp.json", `{"mcpServers": {"a": {"command": "a", "args": ["${env:X}"]}}}`, "unset_variables: empty", `"X":"${env:X}"`},
		{"~/.claude.json", `{"mcpServers": {"a": {` + remote + `, "oauth": {"callbackPort": 81}}}}`, "redirect_uri: http://localhost:81/callback", "serve"},
		{"~/.cursor/mcp.json", `{"mcpServers": {"a": {` + remote + `, "auth": {"CLIENT_ID": "i"}}}}`, "redirect_uri: http://localhost:8787/callback", "serve"},
		{"~/opencode/opencode.json", `{"mcp": {"a": {` + remote + `, "oauth": {"callbackPort": 81}}}}`, "redirect_uri: http://127.0.0.1:81/mcp/oauth/callback", "serve"},
		{"~/.codex/config.toml", "mcp_oauth_callback_port = 81\n[mcp_servers.a]\nurl = 'http://h'\noauth.client_id = 'i'", "redirect_uri: http://127.0.0.1:81/callback", "serve"},
		{"~/.cursor/mcp.json", `{"mcpServers": {"文件": {"command": "a"}, "数据": {"command": "b"}}}`, "数据:", "serve"},
	} {
		h := newHome(t, c.path, c.content)
		h.opts.StateDir = "/state"
		h.expect(h.apply(Prepare(h.opts)), "stays", "moves")
		h.expect(h.read(h.opts.Config), "Port", c.inConfig)
		h.expect(h.read(h.expand(c.path)), "run-a", c.inClient, "--state-dir")
	}
}

func TestAServerOfTwoClientsGetsTheLongerTimeout(t *testing.T) {
	h := newHome(t, "~/.codex/config.toml", twoInCodex, "~/.gemini/settings.json", "{"+twoServers+"}", "~/zed/settings.json", "{"+twoInZed+"}")
	h.expect(h.apply(Prepare(h.opts)), "stays", "moves")
	h.expect(h.read(h.opts.Config), "5m", "run-a\n    call_timeout: 10m\n  b:")
}

func TestHomeVariables(t *testing.T) {
	for name, file := range map[string][2]string{
		"GEMINI_CLI_HOME":     {"~/x/.gemini/settings.json", "{" + twoServers + "}"},
		"CLAUDE_CONFIG_DIR":   {"~/x/.claude.json", "{" + twoServers + "}"},
		"CODEX_HOME":          {"~/x/config.toml", twoInCodex},
		"OPENCODE_CONFIG_DIR": {"~/x/opencode.jsonc", "{" + twoInOpencode + "}"},
	} {
		h := newHome(t, file[:]...)
		t.Setenv(name, h.expand("~/x"))
		h.findClients()
		h.expect(h.apply(Prepare(h.opts)), "stays", "a moves")
	}
}

func TestAProjectsServers(t *testing.T) {
	const shared = `{"mcpServers": {"p": {"command": "./bin/p"}}}`
	h := newHome(t,
		"~/.claude.json", `{"projects": {"~/work": {"mcpServers": {"local": {"command": "run-local"}}}}, `+twoServers+"}",
		"~/work/.mcp.json", shared,
		"~/work/.vscode/mcp.json", `{"servers": {"v": {"command": "v", "args": ["${workspaceFolder}/db"]}}}`)
	user, project := h.opts, h.opts
	project.Project, project.Config = true, ProjectConfig(user.Config, user.Dir)
	h.expect(h.apply(Prepare(user)), "p moves", "p is only for the project", "init --project")
	moved := h.read(h.path("claude-code"))

	h.expect(h.apply(Prepare(project)), "git", "p moves", "without asking: run-local", "local moves", "v moves")
	h.expect(h.read(project.Config), "run-a", h.expand("~/work/bin/p"), h.expand("cwd: ~/work\n"), h.expand("~/work/db"))
	h.expect(h.read(h.expand("~/work/.vscode/mcp.json")), "workspaceFolder", `"contextweaver"`)
	h.expect(h.read(h.path("claude-code")), "run-local", `"contextweaver"`, `"contextweaver-project"`)

	h.apply(PrepareUndo(project))
	if h.read(h.expand("~/work/.mcp.json")) != shared || h.read(h.path("claude-code")) != moved || h.read(project.Config) != "" {
		t.Error("undoing the project left changes, or undid the user's")
	}
}

func TestAProjectsGatewayDoesNotHideTheUsers(t *testing.T) {
	h := newHome(t, "~/.cursor/mcp.json", "{"+twoServers+"}", "~/far/.cursor/mcp.json", `{"mcpServers": {"p": {"command": "p"}}}`)
	project := h.opts
	project.Project, project.Dir = true, h.expand("~/far")
	project.Config = ProjectConfig(h.opts.Config, project.Dir)
	h.apply(Prepare(project))
	h.expect(h.apply(Prepare(h.opts)), "stays", "+ contextweaver-user")
}

func TestAFileInGitGetsAWarning(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	h := newHome(t, "~/work/.mcp.json", "{"+twoServers+"}")
	h.must(exec.Command("git", "init", h.opts.Dir).Run())
	h.must(exec.Command("git", "-C", h.opts.Dir, "add", filepath.Join(h.opts.Dir, ".mcp.json")).Run())
	h.opts.Project = true
	h.expect(h.apply(Prepare(h.opts)), "stays", "shared through git")
}

func TestTwoListsInOneFile(t *testing.T) {
	const text = `{"mcp": {"a": {"command": ["run-a"]}, "timeout": {}, "servers": {"b": {"command": ["run-b"]}}}}`
	h := newHome(t, "~/opencode/opencode.json", text)
	path := h.expand("~/opencode/opencode.json")
	h.expect(h.apply(Prepare(h.opts)), "stays", "a moves", "b moves")
	h.expect(h.read(path), "run-", entryName)
	h.apply(PrepareUndo(h.opts))
	if got := h.read(path); got != text {
		t.Errorf("undone, it is %s", got)
	}
}
