// Package install moves the servers of MCP clients behind the gateway, installs hooks for their own tools, and undoes both.
//
// It does the work of `contextweaver init`, `add` and `remove`. [Clients] lists the clients that it
// knows, and is where a new one is added. [Prepare], [PrepareHooks] and [PrepareUndo] only read:
// each returns a [Plan] to show and then apply.
//
// A server moves only if all that the user chose for it moves too. So every file of a client is
// read (profile.go) for rules that name the server or its tools (rules.go, permissions.go).
package install

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// A Client is an MCP client: where it keeps servers and rules, and how it spells them.
// Each list of files is in the client's order, later ones winning.
type Client struct {
	Name string

	keys            [][]string // under which its files list servers
	files           []string   // the user's files with servers
	settings        []string   // further files that always apply
	variants        []string   // files that apply only when asked for
	projectFiles    []string   // as files, from a project's folder
	projectSettings []string   // as settings, from a project's folder

	rules       func(Client, *layer) []rule // of one file; nil if it keeps none that we can read
	toolPrefix  string                      // of a tool's name in its rules, with %s for the server
	runsUnasked bool                        // tools need no approval unless a rule says so

	forward     string        // a reference that passes a variable on, with %s for its name
	inherits    bool          // its servers get its whole environment
	timeoutUnit time.Duration // of an entry's timeout; zero if it has none

	hooks *hookSupport // nil if no hook of its can safely replace a tool's output
}

// Clients returns the known clients, whether or not their files exist.
func Clients() ([]Client, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	apps, err := os.UserConfigDir()
	if err != nil {
		return nil, err
	}
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	return []Client{
		claudeDesktop(apps), claudeCode(home), cursor(home), vscode(apps), windsurf(home),
		zed(byOS(xdg, xdg, apps)), codex(home), gemini(home), opencode(home, xdg), copilot(home),
	}, nil
}

const commonKey = "mcpServers"

func claudeDesktop(apps string) Client {
	files := in(apps, "Claude/claude_desktop_config.json")
	if runtime.GOOS == "windows" {
		packaged := matching(os.Getenv("LOCALAPPDATA"), "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json")
		files = append(packaged, files...)[:1]
	}
	return Client{Name: "claude-desktop", keys: [][]string{{commonKey}}, files: files}
}

func claudeCode(home string) Client {
	moved := os.Getenv("CLAUDE_CONFIG_DIR")
	dir := cmp.Or(moved, filepath.Join(home, ".claude"))
	admin := byOS("/etc/claude-code", "/Library/Application Support/ClaudeCode", filepath.Join(os.Getenv("ProgramFiles"), "ClaudeCode"))
	settings := slices.Concat(in(dir, "settings.json"), in(admin, "managed-settings.json"), matching(admin, "managed-settings.d/*.json"))
	return Client{
		Name:            "claude-code",
		keys:            [][]string{{commonKey}},
		files:           in(cmp.Or(moved, home), ".claude.json"),
		settings:        settings,
		hooks:           claudeCodeHooks(dir, settings),
		projectFiles:    []string{".mcp.json"},
		projectSettings: []string{".claude/settings.json", ".claude/settings.local.json"},
		rules:           claudeRules,
		toolPrefix:      "mcp__%s__",
		inherits:        true,
		timeoutUnit:     time.Millisecond,
	}
}

func cursor(home string) Client {
	dir := filepath.Join(home, ".cursor")
	return Client{
		Name:            "cursor",
		keys:            [][]string{{commonKey}},
		files:           in(dir, "mcp.json"),
		settings:        append(in(dir, "permissions.json"), in(cmp.Or(os.Getenv("CURSOR_CONFIG_DIR"), dir), "cli-config.json")...),
		projectFiles:    []string{".cursor/mcp.json"},
		projectSettings: []string{".cursor/permissions.json", ".cursor/cli.json"},
		rules:           cursorRules,
		toolPrefix:      "%s:",
		forward:         "${env:%s}",
	}
}

func vscode(apps string) Client {
	dir := filepath.Join(cmp.Or(os.Getenv("VSCODE_APPDATA"), apps), "Code")
	if portable := os.Getenv("VSCODE_PORTABLE"); portable != "" {
		dir = filepath.Join(portable, "user-data")
	}
	return Client{
		Name:         "vscode",
		keys:         [][]string{{"servers"}, {"mcp", "servers"}},
		files:        in(dir, "User/mcp.json", "User/settings.json"),
		projectFiles: []string{".vscode/mcp.json"},
		forward:      "${env:%s}",
	}
}

func windsurf(home string) Client {
	return Client{
		Name:    "windsurf",
		keys:    [][]string{{commonKey}},
		files:   in(home, ".codeium/windsurf/mcp_config.json"),
		forward: "${env:%s}",
	}
}

func zed(parent string) Client {
	return Client{
		Name:         "zed",
		keys:         [][]string{{"context_servers"}},
		files:        in(parent, "zed/settings.json"),
		projectFiles: []string{".zed/settings.json"},
		rules:        zedRules,
		toolPrefix:   "mcp:%s:",
		timeoutUnit:  time.Second,
	}
}

func codex(home string) Client {
	dir := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	admin := byOS("/etc/codex", "/etc/codex", filepath.Join(os.Getenv("ProgramData"), "OpenAI", "Codex"))
	return Client{
		Name:         "codex",
		keys:         [][]string{{"mcp_servers"}},
		files:        in(dir, "config.toml"),
		settings:     in(admin, "config.toml", "managed_config.toml", requirements),
		variants:     matching(dir, "*.config.toml"),
		projectFiles: []string{".codex/config.toml"},
		rules:        codexRules,
		timeoutUnit:  time.Second,
	}
}

func gemini(home string) Client {
	dir := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	admin := byOS("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(admin, "settings.json"))
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	return Client{
		Name:  "gemini",
		keys:  [][]string{{commonKey}},
		files: in(dir, "settings.json"),
		settings: slices.Concat(
			[]string{defaults, system}, in(dir, enablement, trustedFolders),
			matching(dir, "policies/*.toml"), matching(admin, "policies/*.toml")),
		projectFiles: []string{".gemini/settings.json"},
		hooks:        geminiHooks(dir, defaults, system),
		rules:        geminiRules,
		toolPrefix:   "mcp_%s_",
		forward:      "${%s}",
		timeoutUnit:  time.Millisecond,
	}
}

func opencode(home, xdg string) Client {
	names := []string{"opencode.json", "opencode.jsonc"}
	admin := byOS("/etc/opencode", "/Library/Application Support/opencode", filepath.Join(os.Getenv("ProgramData"), "opencode"))
	dir := filepath.Join(xdg, "opencode")
	return Client{
		Name: "opencode",
		keys: [][]string{{"mcp"}, {"mcp", "servers"}},
		files: slices.Concat(
			in(dir, "config.json"), in(dir, names...), []string{os.Getenv("OPENCODE_CONFIG")},
			in(filepath.Join(home, ".opencode"), names...), in(os.Getenv("OPENCODE_CONFIG_DIR"), names...)),
		settings:     in(admin, names...),
		variants:     slices.Concat(matching(dir, "agent/*.md"), matching(dir, "agents/*.md")),
		projectFiles: append(names, in(".opencode", names...)...),
		hooks:        opencodeHooks(dir),
		rules:        opencodeRules,
		toolPrefix:   "%s_",
		runsUnasked:  true,
		inherits:     true,
		timeoutUnit:  time.Millisecond,
	}
}

// in returns the paths of names in a folder, or none if there is no folder.
func in(dir string, names ...string) (paths []string) {
	if dir == "" {
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func matching(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // only a malformed pattern fails
	return in(dir, names...)
}

func byOS(linux, mac, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return mac
	case "windows":
		return windows
	}
	return linux
}
