// Package install moves the servers of MCP clients behind the gateway, and back.
//
// It does the work of `contextweaver init`. [Clients] lists the clients that it knows,
// and is where a new one is added. [Prepare] and [PrepareUndo] only read: each returns
// a [Plan] to show and then apply.
package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/version"
)

// entryName is the gateway's name in a client's file.
const entryName = "contextweaver"

// A Client is an MCP client's user file.
type Client struct {
	Name, Path string
	key        string // under which it lists servers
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
	join := filepath.Join
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), join(home, ".config"))
	zed := xdg
	desktop := []string{join(apps, "Claude", "claude_desktop_config.json")}
	if runtime.GOOS == "windows" {
		packaged, _ := filepath.Glob(join(os.Getenv("LOCALAPPDATA"), "Packages", "Claude_*", "LocalCache", "Roaming", "Claude", "claude_desktop_config.json"))
		zed = apps
		desktop = append(packaged, desktop...)
	}
	opencode := join(xdg, "opencode", "opencode.json")
	return []Client{
		{"claude-desktop", firstPresent(desktop...), "mcpServers"},
		{"claude-code", join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), "mcpServers"},
		{"cursor", join(home, ".cursor", "mcp.json"), "mcpServers"},
		{"vscode", join(apps, "Code", "User", "mcp.json"), "servers"},
		{"windsurf", join(home, ".codeium", "windsurf", "mcp_config.json"), "mcpServers"},
		{"zed", join(zed, "zed", "settings.json"), "context_servers"},
		{"codex", join(cmp.Or(os.Getenv("CODEX_HOME"), join(home, ".codex")), "config.toml"), "mcp_servers"},
		{"gemini", join(home, ".gemini", "settings.json"), "mcpServers"},
		{"opencode", cmp.Or(os.Getenv("OPENCODE_CONFIG"), firstPresent(opencode, opencode+"c")), "mcp"},
	}, nil
}

func firstPresent(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return paths[0]
}

// Program returns the path by which clients should start the gateway. It prefers
// the name in PATH, since a package manager's symlink outlives an upgrade.
func Program() (string, error) {
	if named, err := exec.LookPath(version.Name); err == nil && config.IsThisProgram(named) {
		return filepath.Abs(named)
	}
	return os.Executable()
}

// entry returns a server entry, in the client's format, that runs command and
// passes it the named environment variables.
func (c Client) entry(command, variables []string) map[string]any {
	entry := map[string]any{"command": command[0], "args": command[1:]}
	forward := func(prefix string) {
		env := map[string]string{}
		for _, name := range variables {
			env[name] = prefix + name + "}"
			entry["env"] = env
		}
	}
	switch c.Name {
	case "opencode":
		return map[string]any{"type": "local", "command": command}
	case "codex":
		if len(variables) > 0 {
			entry["env_vars"] = variables
		}
	case "gemini":
		forward("${")
	case "cursor", "vscode":
		entry["type"] = "stdio"
		forward("${env:")
	case "windsurf":
		forward("${env:")
	}
	return entry
}

// passesEnvironment reports whether the client hands its whole environment to the programs that it starts.
func (c Client) passesEnvironment() bool { return c.Name == "claude-code" || c.Name == "opencode" }

// A document is a client's file, open for changes to its list of servers.
type document interface {
	remove(name string)
	add(name string, entry map[string]any) error
	// restore copies an entry from an earlier version of the same file.
	restore(name string, earlier document)
	has(name string) bool
	bytes() []byte
}

func (c Client) open(data []byte) (document, error) {
	if err := c.check(data); err != nil {
		return nil, err
	}
	if c.Name == "codex" {
		return openTOML(data, c.key)
	}
	return openJSON(c.Path, data, c.key)
}

// check finds a file's mistakes. Unlike the parsers' own errors, its error quotes no value.
func (c Client) check(data []byte) error {
	_, err := config.Moves(c.Path, data, c.key)
	return err
}
