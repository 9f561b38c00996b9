package hook

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"contextweaver/internal/app/shell"
)

// wordPart matches a piece of a shell word, in the ways that Claude Code quotes one.
const wordPart = `'[^']*'|"'"|\\.|[\w./:=@%+,-]+`

var (
	// shellToolScript matches the end of what Claude Code makes of a command. It is no documented form.
	shellToolScript = regexp.MustCompile(`(?:^|&& )eval ((?:` + wordPart + `)+)(?: < /dev/null)? && pwd -P >\| .+$`)
	wordParts       = regexp.MustCompile(wordPart)
)

// RunScript runs a script that Claude Code has given its shell prefix, and returns the exit status.
// This is the only way to the whole output of a command that fails, which no hook may replace.
func RunScript(opts shell.Options, userShell, script string) (exitStatus int, err error) {
	args := []string{userShell, "-c", script}
	command, found := commandOf(script)
	if found {
		return shell.Run(opts, shell.Command{Args: args, Tool: bash, Display: command, ClientBytes: shell.ClaudeCodeBytes}), nil
	}
	path, err := exec.LookPath(userShell)
	if err != nil {
		return 0, err
	}
	return 0, syscall.Exec(path, args, os.Environ()) // It returns only an error.
}

// commandOf returns the command as the model wrote it, if the script is plainly the shell tool's.
func commandOf(script string) (command string, found bool) {
	match := shellToolScript.FindStringSubmatch(script)
	if match == nil {
		return "", false
	}
	var text strings.Builder
	for _, part := range wordParts.FindAllString(match[1], -1) {
		switch part[0] {
		case '\'', '"':
			part = part[1 : len(part)-1]
		case '\\':
			part = part[1:]
		}
		text.WriteString(part)
	}
	return text.String(), true
}
