package hook

import (
	_ "embed"
	"encoding/json"
	"os"
	"strings"

	"contextweaver/internal/app/shell"
)

const (
	// Marker is in the first comment of each file that is made here: line 1 of the plugin, and
	// line 2 of the script. A file without it is the user's own.
	Marker = "Written by contextweaver"

	// PrefixName is the file name of [PrefixScript].
	PrefixName = "contextweaver-shell"

	// ClaudeCodeMatcher picks the tools whose results the hook is given.
	ClaudeCodeMatcher = "Bash|Grep|Glob"
	// GeminiMatcher does so for Gemini CLI.
	GeminiMatcher = "^(run_shell_command|grep_search|glob)$"
)

var (
	//go:embed prefix.sh
	prefixScript string
	//go:embed opencode.js
	opencodePlugin string
)

// PrefixScript returns the script that CLAUDE_CODE_SHELL_PREFIX names.
// The command is this program and its global flags.
func PrefixScript(command []string) string {
	script := prefixScript
	if _, err := os.Stat("/bin/bash"); err != nil {
		script = strings.Replace(script, "/bin/bash -p", "/bin/sh", 1)
	}
	return strings.NewReplacer("PROGRAM", shell.Join(command[:1]), "COMMAND", shell.Join(command)).Replace(script)
}

// OpencodePlugin returns the JavaScript that opencode loads from its folder of plugins.
// The command is this program and its global flags.
func OpencodePlugin(command []string) string {
	words, _ := json.Marshal(command) // strings always encode
	return strings.Replace(opencodePlugin, `["contextweaver"]`, string(words), 1)
}
