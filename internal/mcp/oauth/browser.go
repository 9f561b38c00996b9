package oauth

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// OpenBrowser shows a page in the first program of $BROWSER that starts, or without that variable
// in the platform's browser. No shell is involved, and it does not wait for the program.
func OpenBrowser(page string) (err error) {
	for _, words := range browserCommands(os.Getenv("BROWSER"), page) {
		cmd := exec.Command(words[0], words[1:]...)
		if err = cmd.Start(); err == nil {
			go func() { _ = cmd.Wait() }()
			break
		}
	}
	return err
}

// browserCommands reads a list like PATH, of programs or command lines in which %s is the page.
func browserCommands(list, page string) [][]string {
	var commands [][]string
	for _, entry := range filepath.SplitList(list) {
		words := strings.Fields(entry)
		if _, err := exec.LookPath(entry); err == nil {
			words = []string{entry} // a path may have spaces
		}
		if i := slices.Index(words, "%s"); i > 0 {
			commands = append(commands, slices.Replace(words, i, i+1, page))
		} else if len(words) > 0 {
			commands = append(commands, append(words, page))
		}
	}
	switch {
	case len(commands) > 0:
		return commands
	case runtime.GOOS == "darwin":
		return [][]string{{"open", page}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", page}}
	}
	return [][]string{{"xdg-open", page}}
}
