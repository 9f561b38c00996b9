package hook

import (
	"bytes"
	"regexp"

	"contextweaver/internal/base/rawjson"
)

var (
	opencodeCountLine = regexp.MustCompile(`^Found \d+ matches`)
	opencodeLimitLine = regexp.MustCompile(`^\(Results (are )?truncated.*\)$`)
	opencodeFileLine  = regexp.MustCompile(`^(\S.*):$`)
)

// parseOpencode reads what opencode.js sends.
func parseOpencode(message []byte, limit int64) (*result, error) {
	tool := rawjson.GetString(message, "tool")
	if tool != bash && tool != grep && tool != glob {
		return nil, errUnknown
	}
	r := newResult(tool, rawjson.GetString(message, "directory"), rawjson.Get(message, "args"))
	if err := r.setText(rawjson.Get(message, "output")); err != nil {
		return nil, err
	}
	metadata := rawjson.Get(message, "metadata")
	if tool == bash {
		r.readOpencodeEnd(rawjson.Get(metadata, "exit"))
	}
	r.reply = func(replacement string) []byte {
		return rawjson.Object{}.String("output", r.framed(replacement)).Bytes()
	}
	if path := rawjson.GetString(metadata, "outputPath"); path != "" {
		if err := r.load(path, limit); err != nil {
			return r, err
		}
	}
	if tool == grep && r.keepFirstLine(opencodeCountLine) {
		r.fileLine = opencodeFileLine
	}
	if tool != bash && r.keepLastLine(opencodeLimitLine) {
		r.addStatus(limitedSearch)
	}
	return r, nil
}

// readOpencodeEnd notes how a command ended. One that was stopped has no exit status, but a note that says why.
func (r *result) readOpencodeEnd(exit []byte) {
	if _, isNumber := rawjson.SkipNumber(exit, 0); isNumber {
		r.Failed = string(exit) != "0"
		r.addStatus("Exit status " + string(exit))
		return
	}
	start := bytes.LastIndex(r.Text, []byte("\n\n<shell_metadata>\n"))
	if start >= 0 && bytes.HasSuffix(r.Text, []byte("</shell_metadata>")) {
		r.Text, r.tail = r.Text[:start], string(r.Text[start:])
		r.Failed = true
		r.addStatus("The command was stopped, so the output may be incomplete")
	}
}
