package hook

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"contextweaver/internal/base/rawjson"
)

const (
	// geminiShellBytes is how much of a command's output Gemini CLI sends the model, and
	// geminiToolBytes how much of any other tool's.
	geminiShellBytes = 40_000
	geminiToolBytes  = 64 << 10
	// geminiReadLimit is how many lines its read_file shows, and how many characters of each.
	geminiReadLimit = 2000
)

var (
	geminiTools = map[string]string{"run_shell_command": bash, "grep_search": grep, "glob": glob}

	geminiOpeningTag    = regexp.MustCompile(`^<untrusted_context( [^>]*)?>$`)
	geminiClosingTag    = regexp.MustCompile(`^</untrusted_context>$`)
	geminiCancelledLine = regexp.MustCompile(`^Command was .* before it was cancelled:$`)
	// geminiEndLines may follow a command's output. The last comes first.
	geminiEndLines = []*regexp.Regexp{
		regexp.MustCompile(`^Process Group PGID: \d+$`),
		regexp.MustCompile(`^Background PIDs: `),
		regexp.MustCompile(`^Signal: \w+$`),
		regexp.MustCompile(`^Exit Code: -?\d+$`),
	}
	geminiCountLine = regexp.MustCompile(`^Found \d+ `)
	geminiFileLine  = regexp.MustCompile(`^File: (.+)$`)
	geminiSessionID = regexp.MustCompile(`^[\w-]+$`)
)

// parseGemini reads an AfterTool event of Gemini CLI, which has the whole output.
func parseGemini(message []byte, _ int64) (*result, error) {
	tool := geminiTools[rawjson.GetString(message, "tool_name")]
	response := rawjson.Get(message, "tool_response")
	// An error is the client's own, such as its request to widen the sandbox, and not a command's.
	isError := rawjson.Kind(rawjson.Get(response, "error")) == '{'
	if tool == "" || rawjson.GetString(message, "hook_event_name") != "AfterTool" || isError {
		return nil, errUnknown
	}
	r := newResult(tool, rawjson.GetString(message, "cwd"), rawjson.Get(message, "tool_input"))
	if err := r.setText(rawjson.Get(response, "llmContent")); err != nil {
		return nil, err
	}
	if r.keepFirstLine(geminiOpeningTag) {
		r.keepLastLine(geminiClosingTag)
	}
	if tool == bash {
		r.readGeminiShell()
	} else {
		r.readGeminiSearch()
	}
	r.reply = func(replacement string) []byte {
		// As the client does, or an output could end its wrapper.
		replacement = strings.ReplaceAll(replacement, "</untrusted_context>", "&lt;/untrusted_context&gt;")
		return r.geminiReply(message, r.framed(replacement))
	}
	return r, nil
}

func (r *result) readGeminiShell() {
	r.ClientBytes = min(r.ClientBytes, geminiShellBytes)
	if r.keepFirstLine(geminiCancelledLine) {
		r.Failed = true
		return
	}
	if text, found := bytes.CutPrefix(r.Text, []byte("Output: ")); found {
		r.head, r.Text = r.head+"Output: ", text
	}
	for _, line := range geminiEndLines {
		r.keepLastLine(line)
	}
	r.Failed = strings.Contains(r.tail, "\nExit Code: ") || strings.Contains(r.tail, "\nSignal: ")
}

func (r *result) readGeminiSearch() {
	r.ClientBytes = min(r.ClientBytes, geminiToolBytes)
	if r.keepFirstLine(geminiCountLine) && r.Tool == grep {
		r.fileLine = geminiFileLine
	}
	if strings.Contains(r.head, "(results limited to ") {
		r.addStatus(limitedSearch)
	}
}

// geminiReply has the client read the text from a file, as the result of the model's call.
// The only other way to replace a result is to block it, which the model gets as an error.
func (r *result) geminiReply(message []byte, text string) []byte {
	path, err := saveForGemini(message, text)
	if err != nil {
		if !r.Failed {
			text = "The tool succeeded. Its result is marked as an error only because a hook has replaced it.\n" + text
		}
		return rawjson.Object{}.String("decision", "deny").String("reason", text).Bytes()
	}
	call := rawjson.Object{}.String("name", "read_file").Raw("args", rawjson.Object{}.String("file_path", path).Bytes())
	output := rawjson.Object{}.String("hookEventName", "AfterTool").Raw("tailToolCallRequest", call.Bytes())
	return rawjson.Object{}.Raw("hookSpecificOutput", output.Bytes()).Bytes()
}

// saveForGemini writes a text where the client keeps the session's outputs. It reads
// those without asking, and removes them with the session.
func saveForGemini(message []byte, text string) (path string, err error) {
	lines := strings.Split(text, "\n")
	if len(lines) > geminiReadLimit || slices.ContainsFunc(lines, func(line string) bool { return len(line) > geminiReadLimit }) {
		return "", errors.New("read_file would cut the text")
	}
	transcript, session := filepath.ToSlash(rawjson.GetString(message, "transcript_path")), rawjson.GetString(message, "session_id")
	end := strings.LastIndex(transcript, "/chats/")
	if end < 0 || !filepath.IsAbs(transcript) || !geminiSessionID.MatchString(session) {
		return "", errors.New("the session has no folder")
	}
	dir := filepath.Join(transcript[:end], "tool-outputs", "session-"+session)
	if relative, err := filepath.Rel(rawjson.GetString(message, "cwd"), dir); err == nil && filepath.IsLocal(relative) {
		return "", errors.New("the project's ignore files may hide the session's folder from read_file")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "contextweaver-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
