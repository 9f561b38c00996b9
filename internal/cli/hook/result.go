package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"contextweaver/internal/app/shell"
	"contextweaver/internal/base/rawjson"
)

// The tools, as the store knows them.
const (
	bash = "bash"
	grep = "grep"
	glob = "glob"
)

// limitedSearch keeps a summary's count of lines from reading as the count of matches.
const limitedSearch = "The client limited this search, so there may be more matches than these"

// A result is what a client's tool has produced, and the way to replace it.
type result struct {
	shell.Output
	// head and tail are the client's own words around the output, such as its exit code.
	head, tail string
	// fileLine, if not nil, matches the line that names the file of the matches below it.
	fileLine *regexp.Regexp
	// isRecorded says that the output has been through the shell prefix.
	isRecorded bool
	// reply returns the message that puts a text in the output's place.
	reply func(replacement string) []byte
}

// newResult starts one from the tool's arguments.
//
// Their description is not taken as the intent. It says what a command does ("Run
// the tests") and not what is wanted, and would draw a summary away from the failure.
func newResult(tool, dir string, args []byte) *result {
	r := &result{Output: shell.Output{Tool: tool, Dir: dir}}
	// Only the same command in the same folder is compared with its last run, and a search is all of its arguments.
	if tool != bash {
		r.Command = string(rawjson.Compact(args))
		return r
	}
	r.Command = rawjson.GetString(args, "command")
	workDir := cmp.Or(rawjson.GetString(args, "workdir"), rawjson.GetString(args, "dir_path"))
	if filepath.IsAbs(workDir) {
		r.Dir = workDir
	} else if workDir != "" {
		r.Dir = filepath.Join(dir, workDir)
	}
	return r
}

// setText takes the text that the client would send, which must be a JSON string.
func (r *result) setText(value []byte) error {
	if rawjson.Kind(value) != '"' {
		return errUnknown
	}
	r.Text = rawjson.Unquote(value)
	r.ClientBytes = len(r.Text)
	return nil
}

// addStatus adds a sentence to what stands above a summary.
func (r *result) addStatus(sentence string) {
	if r.Status != "" {
		r.Status += ". "
	}
	r.Status += sentence
}

// keepFirstLine moves the text's first line to the head, if it matches.
func (r *result) keepFirstLine(pattern *regexp.Regexp) bool {
	line, rest, found := bytes.Cut(r.Text, []byte("\n"))
	if !found || !pattern.Match(line) {
		return false
	}
	r.head += string(line) + "\n"
	r.Text = rest
	return true
}

// keepLastLine moves the text's last line to the tail, if it matches.
func (r *result) keepLastLine(pattern *regexp.Regexp) bool {
	end := bytes.LastIndexByte(r.Text, '\n')
	if end < 0 || !pattern.Match(r.Text[end+1:]) {
		return false
	}
	r.tail = string(r.Text[end:]) + r.tail
	r.Text = r.Text[:end]
	return true
}

// framed returns a replacement between the client's own words.
func (r *result) framed(replacement string) string {
	if r.tail != "" {
		replacement = strings.TrimSuffix(replacement, "\n")
	}
	return r.head + replacement + r.tail
}

// nameFiles puts the file's name before each match, as grep does, since a summary quotes lines one by one.
func (r *result) nameFiles() {
	if r.fileLine == nil {
		return
	}
	var named, file []byte
	for line := range bytes.Lines(r.Text) {
		content := bytes.TrimSpace(line)
		isSeparator := len(content) == 0 || string(content) == "---"
		if found := r.fileLine.FindSubmatch(bytes.TrimRight(line, "\n")); found != nil {
			file = fmt.Appendf(nil, "%s:", found[1])
		} else if !isSeparator {
			named = fmt.Appendf(named, "%s%s\n", file, content)
		}
		if len(named) > maxMessageBytes {
			return
		}
	}
	r.Text = named
}

// load takes the whole output from the file in which the client has saved it.
// Of one that is over the limit, it takes the beginning and the end. It fails with errSavedOutput.
func (r *result) load(path string, limit int64) error {
	if err := r.read(path, limit); err != nil {
		return fmt.Errorf("%w: %w", errSavedOutput, err)
	}
	return nil
}

func (r *result) read(path string, limit int64) error {
	// A link could lead anywhere, and opening a pipe would wait for a writer.
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size := info.Size()
	var kept io.Reader = io.NewSectionReader(file, 0, size)
	if size > limit {
		const gap = "\n[contextweaver: the middle of the output is left out]\n"
		half := max(limit-int64(len(gap)), 0) / 2
		kept = io.MultiReader(io.NewSectionReader(file, 0, half), strings.NewReader(gap), io.NewSectionReader(file, size-half, half))
		r.addStatus(fmt.Sprintf("Only the beginning and the end of %s are kept; all of it is in %s", humanize.Bytes(uint64(size)), path))
	}
	text, err := io.ReadAll(kept)
	if err == nil {
		r.Text = text
	}
	return err
}

func isTrue(object []byte, key string) bool { return string(rawjson.Get(object, key)) == "true" }
