package shell

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"contextweaver/internal/base/version"
)

// summaryNotice is in the heading of every summary.
const summaryNotice = "The output is summarized below."

// maskNotice follows an output in which secrets were masked. No tool of the client can restore them.
const maskNotice = "contextweaver: each [secret:KIND:ID] above stands for a masked value. Do not write one to a file or a command."

// heading gives the status, and the way to the rest for an agent that has a shell but no gateway.
func (f *Firewall) heading(status string) string {
	if status != "" {
		status = strings.TrimSuffix(status, ".") + ". "
	}
	return status + summaryNotice + " If you have no tool_view, run: " +
		f.program() + " view HANDLE --lines 1-50 (or --grep, --search)"
}

// program returns the start of a command line that reaches the same store.
func (f *Firewall) program() string {
	words := []string{version.Name}
	if _, err := exec.LookPath(version.Name); err != nil {
		if path, err := os.Executable(); err == nil {
			words[0] = path
		}
	}
	return Join(append(words, f.opts.flags()...))
}

// flags returns the options as a command line has them, for any working directory.
func (o Options) flags() (words []string) {
	add := func(flag, value string) {
		if path, err := filepath.Abs(value); value != "" && err == nil {
			words = append(words, flag, path)
		}
	}
	add("--config", o.ConfigFile)
	add("--state-dir", o.StateDir)
	return words
}

// isOurOwn reports whether an output is a view, or has been through run. An agent
// that got a summary for either would never reach the text.
func (f *Firewall) isOurOwn(out Output) bool {
	_, afterView, _ := strings.Cut(out.Command, " view ")
	isView := strings.Contains(afterView, "artifact:")
	// Run passes on a small output's worth before it knows that there is more.
	fitsRun := f.isSmall(out.Tool, len(out.Text)/2)
	return isView || (fitsRun && bytes.Contains(out.Text, []byte(summaryNotice)))
}

// Join returns words as a command line of a POSIX shell.
func Join(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
