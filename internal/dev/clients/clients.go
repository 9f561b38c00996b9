// Package clients runs real MCP clients, headless, against a scripted model on loopback.
//
// A test gives one of [All] a home with [NewHome], and has its model make calls with [Home.Run].
// No account is needed. `make test-clients` installs the clients and runs the tests; a package that
// uses this one calls testbed.Main from its TestMain.
package clients

import "contextweaver/internal/dev/testbed"

type object = testbed.Object

// madeUpKey satisfies a client's demand for credentials. Only the scripted model sees it.
const madeUpKey = "made-up"

// Denied is a program that the user's rules forbid, in each client that has hooks.
const Denied = "touch"

// A Client is an agent's program, and how to run it with no account, telemetry or updates.
type Client struct {
	// Name is what `contextweaver init --from` calls it.
	Name string
	// HooksOnly says that `init` moves none of its servers, so a home has none.
	HooksOnly bool
	// Shell returns a call of the client's own shell tool.
	Shell func(command string) Call
	// Search returns a call of its own tool that finds lines in the project. It is nil for a client with no hook.
	Search func(pattern string) Call

	program string
	api     api
	// files returns the settings by their paths in the home, with servers in the client's own form.
	files func(modelURL string, servers map[string]Server) map[string]object
	env   func(modelURL string) []string
	args  []string // for one turn
}

// A Server is an MCP server that a client starts.
type Server struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args,omitempty" toml:"args,omitempty"`
}

// All are the clients that package.json pins.
var All = []Client{claudeCode, codex, gemini, opencode, copilot}

var claudeCode = Client{
	Name:  "claude-code",
	Shell: func(command string) Call { return Call{Tool: "Bash", Args: object{"command": command}} },
	Search: func(pattern string) Call {
		return Call{Tool: "Grep", Args: object{"pattern": pattern, "output_mode": "content"}}
	},
	program: "claude",
	api:     messagesAPI,
	files: func(_ string, servers map[string]Server) map[string]object {
		return map[string]object{
			".claude.json": {"mcpServers": servers},
			".claude/settings.json": {"permissions": object{
				"allow": []string{"mcp__contextweaver", "Bash"},
				"deny":  []string{"Bash(" + Denied + ":*)"},
			}},
		}
	},
	env: func(modelURL string) []string {
		return []string{
			"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + madeUpKey,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
			"ENABLE_TOOL_SEARCH=false", // or a script would have to search for a server's tools first
		}
	},
	args: []string{"-p", "go", "--tools", "Bash,Grep,Glob"},
}

var codex = Client{
	Name:    "codex",
	Shell:   func(command string) Call { return Call{Tool: "exec_command", Args: object{"cmd": command}} },
	program: "codex",
	api:     responsesAPI,
	files: func(modelURL string, servers map[string]Server) map[string]object {
		off := object{"enabled": false}
		return map[string]object{".codex/config.toml": {
			"mcp_servers":     servers,
			"model":           "scripted",
			"model_provider":  "scripted",
			"model_providers": object{"scripted": object{"name": "scripted", "base_url": modelURL + "/v1", "wire_api": "responses"}},
			"analytics":       off,
			"feedback":        off,
			"features":        object{"plugins": false, "apps": false},

			"check_for_update_on_startup": false,
		}}
	},
	env: func(string) []string { return nil },
	args: []string{
		"exec", "--skip-git-repo-check",
		"-c", `mcp_servers.contextweaver.default_tools_approval_mode="approve"`,
		"-c", "mcp_servers.contextweaver.required=true", // or the turn may start before the gateway has
		"go",
	},
}

var gemini = Client{
	Name:    "gemini",
	Shell:   func(command string) Call { return Call{Tool: "run_shell_command", Args: object{"command": command}} },
	Search:  func(pattern string) Call { return Call{Tool: "grep_search", Args: object{"pattern": pattern}} },
	program: "gemini",
	api:     geminiAPI,
	files: func(_ string, servers map[string]Server) map[string]object {
		return map[string]object{".gemini/settings.json": {
			"mcpServers": servers,
			"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
			"privacy":    object{"usageStatisticsEnabled": false},
			"telemetry":  object{"enabled": false},
			"general":    object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		}, ".gemini/policies/rules.toml": {
			"rule": []object{
				{"toolName": "run_shell_command", "commandPrefix": Denied, "decision": "deny", "priority": 200},
				{"toolName": "run_shell_command", "allowRedirection": true, "decision": "allow", "priority": 100},
				{"toolName": "*", "mcpName": "contextweaver", "decision": "allow", "priority": 100},
			},
		}}
	},
	env: func(modelURL string) []string {
		return []string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=" + madeUpKey, "GEMINI_CLI_TRUST_WORKSPACE=true"}
	},
	args: []string{"-m", "gemini-2.5-flash", "-p", "go"},
}

var opencode = Client{
	Name:    "opencode",
	Shell:   func(command string) Call { return Call{Tool: "bash", Args: object{"command": command}} },
	Search:  func(pattern string) Call { return Call{Tool: "grep", Args: object{"pattern": pattern}} },
	program: "opencode",
	api:     chatAPI,
	files: func(modelURL string, servers map[string]Server) map[string]object {
		entries := object{}
		for name, server := range servers {
			entries[name] = object{"type": "local", "command": append([]string{server.Command}, server.Args...)}
		}
		return map[string]object{".config/opencode/opencode.json": {
			"mcp":        entries,
			"model":      "scripted/scripted",
			"share":      "disabled",
			"permission": object{"bash": object{Denied + " *": "deny"}},
			"provider": object{"scripted": object{
				"npm":     "@ai-sdk/openai-compatible",
				"options": object{"baseURL": modelURL + "/v1", "apiKey": madeUpKey},
				"models":  object{"scripted": object{}},
			}},
		}}
	},
	env: func(string) []string {
		return []string{
			"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"npm_config_offline=true", // it installs its plugins' library when it starts
		}
	},
	args: []string{"run", "go"},
}

var copilot = Client{
	Name:      "copilot",
	HooksOnly: true,
	Shell: func(command string) Call {
		return Call{Tool: "bash", Args: object{"command": command, "description": "Run a command"}}
	},
	Search: func(pattern string) Call {
		return Call{Tool: "grep", Args: object{"pattern": pattern, "output_mode": "content"}}
	},
	program: "copilot",
	api:     chatAPI,
	files:   func(string, map[string]Server) map[string]object { return nil },
	env: func(modelURL string) []string {
		return []string{
			"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1", "COPILOT_MODEL=scripted",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		}
	},
	args: []string{"-p", "go", "--allow-all-tools", "--deny-tool", "shell(" + Denied + ")"},
}
