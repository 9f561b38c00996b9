package hook

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"contextweaver/internal/base/rawjson"
)

var (
	copilotTools = map[string]string{"bash": bash, "grep": grep, "glob": glob}

	copilotShellLine = regexp.MustCompile(`^<.*(shellId|exit code).*>$`)
	copilotFailure   = regexp.MustCompile(`exit code -?[1-9]`)
	copilotCountLine = regexp.MustCompile(`^\[(grep|glob)\b.*\]$`)
	copilotLimitLine = regexp.MustCompile(`^\[omitted .*\]$`)

	copilotSavedNote = regexp.MustCompile(`^Output too large to read at once \(.*?\)\. Saved to: (.+)\n.*\n\nPreview \(.*\):\n`)
	copilotSavedName = regexp.MustCompile(`^(\d+-)?copilot-tool-output-[\w-]+\.txt$`)
)

// parseCopilot reads a postToolUse event of Copilot CLI.
func parseCopilot(message []byte, limit int64) (*result, error) {
	tool := copilotTools[rawjson.GetString(message, "toolName")]
	response := rawjson.Get(message, "toolResult")
	if tool == "" || rawjson.GetString(response, "resultType") != "success" { // as it is for any exit code
		return nil, errUnknown
	}
	r := newResult(tool, rawjson.GetString(message, "cwd"), rawjson.Get(message, "toolArgs"))
	if err := r.setText(rawjson.Get(response, "textResultForLlm")); err != nil {
		return nil, err
	}
	if tool == bash {
		r.keepLastLine(copilotShellLine)
		r.Failed = copilotFailure.MatchString(r.tail)
	}
	r.reply = func(replacement string) []byte {
		modified := rawjson.Set(response, "textResultForLlm", rawjson.Quote(r.framed(replacement)))
		return rawjson.Object{}.Raw("modifiedResult", modified).Bytes()
	}
	if err := r.loadCopilotFile(limit); err != nil {
		return r, err
	}
	if tool != bash {
		r.keepFirstLine(copilotCountLine)
		if r.keepLastLine(copilotLimitLine) {
			r.addStatus(limitedSearch)
		}
	}
	return r, nil
}

// loadCopilotFile takes the whole output, if the text is the client's note that it has saved that.
// A command can print such a note too, to have us read a file that it may not. So the
// file must have the place and name that the client gives one, and begin as the preview does.
func (r *result) loadCopilotFile(limit int64) error {
	const comparedBytes = 200 // of the preview's 500 characters
	note := copilotSavedNote.FindSubmatch(r.Text)
	if note == nil {
		return nil
	}
	path, preview := filepath.Clean(string(note[1])), r.Text[len(note[0]):]
	isInPlace := filepath.Dir(path) == filepath.Clean(os.TempDir()) && copilotSavedName.MatchString(filepath.Base(path))
	if !isInPlace || len(preview) < comparedBytes {
		return nil
	}
	own := r.Text
	if err := r.load(path, limit); err != nil {
		return err
	}
	if !bytes.HasPrefix(r.Text, preview[:comparedBytes]) {
		r.Text = own
		return fmt.Errorf("%w: it does not begin as its preview does", errSavedOutput)
	}
	return nil
}
