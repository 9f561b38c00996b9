package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A dialect is what an MCP client means by the things that clients write alike and read
// differently. Keys that mean one thing everywhere are in clients.go. The zero dialect is ours,
// which also serves for a file that shows no sign of its client.
type dialect struct {
	client       bool // the file is a client's, which may have keys and entries that we cannot use
	syntax       syntax
	unset        string        // what an unset variable does; empty is unsetDisables
	unsetSetting string        // the same in env and headers, if that differs
	timeout      time.Duration // of a call, by default; zero is ours
	milliseconds bool          // even a small timeout is in milliseconds
	fallsBack    bool          // "type": "http" also tries SSE
	callback     string        // where a sign-in ends, with %d for the port
	callbackPort int64         // by default; zero is any
}

// unpublished stands for a client's timeout that we do not know. It is long, so that the client's ends a call first.
const unpublished = time.Hour

// dialects holds each client's, under the name that init gives it.
var dialects = map[string]dialect{
	"claude-desktop": {client: true, syntax: noVariables, timeout: 5 * time.Minute},
	"claude-code":    {client: true, unset: unsetLiteral, timeout: 28 * time.Hour, callback: localCallback},
	"cursor": {
		client: true, syntax: editorVariables, unset: unsetEmpty, timeout: unpublished,
		callback: localCallback, callbackPort: 8787,
	},
	"vscode": {
		client: true, syntax: editorVariables, unset: unsetEmpty, timeout: unpublished, fallsBack: true,
		callback: "http://127.0.0.1:%d/", callbackPort: 33418,
	},
	"windsurf": {client: true, syntax: editorVariables, unset: unsetEmpty, timeout: unpublished},
	"zed":      {client: true, syntax: noVariables, timeout: time.Minute},
	"codex":    {client: true, syntax: noVariables, timeout: 5 * time.Minute, callback: "http://127.0.0.1:%d/callback"},
	"gemini": {
		client: true, syntax: shellVariables, unset: unsetLiteral, unsetSetting: unsetEmpty,
		timeout: 10 * time.Minute, milliseconds: true,
	},
	"opencode": {
		client: true, syntax: braceVariables, unset: unsetEmpty, timeout: time.Minute, milliseconds: true,
		callback: "http://127.0.0.1:%d/mcp/oauth/callback", callbackPort: 19876,
	},
}

const localCallback = "http://localhost:%d/callback"

// The keys under which a file lists its servers.
const (
	commonKey   = "mcpServers"
	vscodeKey   = "servers"
	zedKey      = "context_servers"
	codexKey    = "mcp_servers"
	opencodeKey = "mcp"
)

// clientOf tells a file's client from its path and its keys. It returns "" for a file of ours.
func clientOf(path string, root *node) string {
	name, folder := strings.ToLower(filepath.Base(path)), strings.ToLower(filepath.Base(filepath.Dir(path)))
	nested := root.member(opencodeKey).member(vscodeKey)
	hasOpencodeType := func(entry *node) bool { return listed(entry.member("type").scalar, "local remote") }
	switch {
	case listed(filepath.Ext(name), ".yaml .yml"): // no client writes YAML
		return ""
	case name == "claude_desktop_config.json":
		return "claude-desktop"
	case root.has(zedKey), listed(folder, "zed .zed"):
		return "zed"
	case root.has(codexKey), folder == ".codex":
		return "codex"
	case strings.HasPrefix(name, "opencode.json"), slices.ContainsFunc(nested.children, hasOpencodeType):
		return "opencode"
	case root.has(vscodeKey), nested.kind != kindNull, folder == ".vscode":
		return "vscode"
	case folder == ".cursor":
		return "cursor"
	case folder == "windsurf":
		return "windsurf"
	case name == ".claude.json", name == ".mcp.json", root.has("projects"):
		return "claude-code"
	case listed(folder, ".gemini gemini-cli geminicli"), hasGeminiKeys(root):
		return "gemini"
	case root.has(opencodeKey) && !root.has(commonKey):
		return "opencode"
	}
	return ""
}

func hasGeminiKeys(root *node) bool {
	filters := root.member(opencodeKey)
	hasFilters := filters.member("allowed").kind == kindList || filters.member("excluded").kind == kindList
	hasServerKey := func(server *node) bool {
		return slices.ContainsFunc(strings.Fields("httpUrl includeTools excludeTools trust"), server.has)
	}
	return hasFilters || slices.ContainsFunc(root.member(commonKey).children, hasServerKey)
}

// projectOf returns the project that a client's file belongs to, or "" for any other file.
func projectOf(path string) string {
	dir := filepath.Dir(path)
	if listed(filepath.Base(dir), ".vscode .cursor .gemini .codex .zed") {
		dir = filepath.Dir(dir)
	} else if filepath.Base(path) != ".mcp.json" {
		return ""
	}
	if home, _ := os.UserHomeDir(); dir == filepath.Clean(home) {
		return ""
	}
	return dir
}

// currentProject returns the entry of Claude Code's projects that most closely holds the working
// directory, or a null node.
func currentProject(projects *node) *node {
	dir, _ := os.Getwd() // without one, no project holds it
	resolved, _ := filepath.EvalSymlinks(dir)
	best := &node{}
	for _, project := range projects.children {
		holds := func(dir string) bool {
			inner, err := filepath.Rel(project.key, dir)
			return err == nil && filepath.IsLocal(inner)
		}
		if len(project.key) > len(best.key) && (holds(dir) || holds(resolved)) {
			best = project
		}
	}
	return best
}
