package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A dialect is what an MCP client means by the things that clients write alike and read
// differently. Keys that mean one thing everywhere are in clients.go. The zero dialect is ours,
// which also serves for a file that shows no sign of its client.
type dialect struct {
	client       bool // the file is a client's, which may have keys and entries that we cannot use
	syntax       syntax
	milliseconds bool // even a small timeout is in milliseconds
	fallsBack    bool // "type": "http" also tries SSE
}

// The keys under which a file lists its servers.
const (
	commonKey   = "mcpServers"
	vscodeKey   = "servers"
	zedKey      = "context_servers"
	codexKey    = "mcp_servers"
	opencodeKey = "mcp"
)

// dialectOf tells a file's client from its path and its keys.
func dialectOf(path string, root *node) dialect {
	name, folder := strings.ToLower(filepath.Base(path)), strings.ToLower(filepath.Base(filepath.Dir(path)))
	switch {
	case listed(filepath.Ext(name), ".yaml .yml"): // no client writes YAML
		return dialect{}
	case name == "claude_desktop_config.json", root.has(zedKey), root.has(codexKey), listed(folder, "zed .zed .codex"):
		return dialect{client: true, syntax: noVariables}
	case root.has(vscodeKey), root.member(opencodeKey).has(vscodeKey), folder == ".vscode":
		return dialect{client: true, syntax: editorVariables, fallsBack: true}
	case folder == ".cursor", folder == "windsurf":
		return dialect{client: true, syntax: editorVariables}
	case name == ".claude.json", name == ".mcp.json", root.has("projects"):
		return dialect{client: true}
	case listed(folder, ".gemini gemini-cli geminicli"), hasGeminiKeys(root):
		return dialect{client: true, syntax: shellVariables, milliseconds: true}
	case root.has(opencodeKey) && !root.has(commonKey), strings.HasPrefix(name, "opencode.json"):
		return dialect{client: true, syntax: braceVariables, milliseconds: true}
	}
	return dialect{}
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
