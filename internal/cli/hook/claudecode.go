package hook

import (
	"os"
	"path/filepath"
	"strings"

	"contextweaver/internal/app/shell"
	"contextweaver/internal/base/rawjson"
)

var claudeCodeTools = map[string]string{"Bash": bash, "Grep": grep, "Glob": glob}

// parseClaudeCode reads a PostToolUse event. The reply must have the shape of the
// tool's own response, from which the client then words its warnings as usual.
func parseClaudeCode(message []byte, limit int64) (*result, error) {
	tool := claudeCodeTools[rawjson.GetString(message, "tool_name")]
	response := rawjson.Get(message, "tool_response")
	if tool == "" || rawjson.GetString(message, "hook_event_name") != "PostToolUse" || isTrue(response, "isImage") {
		return nil, errUnknown
	}
	r := newResult(tool, rawjson.GetString(message, "cwd"), rawjson.Get(message, "tool_input"))
	switch {
	case tool == bash:
		return r, r.readClaudeCodeShell(response, limit)
	case rawjson.Get(response, "content") != nil:
		return r, r.readClaudeCodeMatches(response)
	}
	return r, r.readClaudeCodeFiles(response)
}

// readClaudeCodeShell takes stdout, which has both of the command's streams. The client's own notes are in stderr.
func (r *result) readClaudeCodeShell(response []byte, limit int64) error {
	if err := r.setText(rawjson.Get(response, "stdout")); err != nil {
		return err
	}
	r.isRecorded = filepath.Base(os.Getenv("CLAUDE_CODE_SHELL_PREFIX")) == PrefixName
	switch {
	case isTrue(response, "interrupted"):
		r.Failed = true
		r.addStatus("The command was interrupted, so the output may be incomplete")
	case rawjson.GetString(response, "backgroundTaskId") != "":
		r.addStatus("The command is still running")
	}
	r.reply = func(replacement string) []byte {
		// With the path, the client would present the replacement as the first 2 KB of that file.
		rest := rawjson.Without(response, "stdout", "persistedOutputPath", "persistedOutputSize")
		return claudeCodeReply(rest.String("stdout", replacement).Bytes())
	}
	path := rawjson.GetString(response, "persistedOutputPath")
	if path == "" {
		return nil
	}
	err := r.load(path, limit)
	r.ClientBytes = shell.ClaudeCodeBytes(len(r.Text), false)
	return err
}

func (r *result) readClaudeCodeMatches(response []byte) error {
	r.noteClaudeCodeLimit(response)
	r.reply = func(replacement string) []byte {
		return claudeCodeReply(rawjson.Set(response, "content", rawjson.Quote(replacement)))
	}
	return r.setText(rawjson.Get(response, "content"))
}

// readClaudeCodeFiles takes a list of names, which the client shows one to a line.
func (r *result) readClaudeCodeFiles(response []byte) error {
	names := rawjson.Get(response, "filenames")
	if rawjson.Kind(names) != '[' {
		return errUnknown
	}
	for name := range rawjson.Elements(names) {
		if rawjson.Kind(name) != '"' {
			return errUnknown
		}
		r.Text = append(rawjson.AppendUnquoted(r.Text, name), '\n')
	}
	r.ClientBytes = len(r.Text)
	r.noteClaudeCodeLimit(response)
	r.reply = func(replacement string) []byte {
		lines := rawjson.Quote(strings.TrimSuffix(replacement, "\n"))
		return claudeCodeReply(rawjson.Set(response, "filenames", rawjson.Array(lines)))
	}
	return nil
}

func (r *result) noteClaudeCodeLimit(response []byte) {
	isPage := rawjson.Get(response, "appliedLimit") != nil || rawjson.Get(response, "appliedOffset") != nil
	if isPage || isTrue(response, "truncated") {
		r.addStatus(limitedSearch)
	}
}

func claudeCodeReply(response []byte) []byte {
	output := rawjson.Object{}.String("hookEventName", "PostToolUse").Raw("updatedToolOutput", response)
	return rawjson.Object{}.Raw("hookSpecificOutput", output.Bytes()).Bytes()
}
