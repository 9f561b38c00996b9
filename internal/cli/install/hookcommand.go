package install

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"contextweaver/internal/base/version"
)

// This file writes a hook's command line for a shell, and reads it back.

// A shell is the language of a command line.
type shell int

const (
	sh shell = iota
	powershell
)

var (
	plainWord = regexp.MustCompile(`^[\w./:-]+$`)
	shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s'"])+`)
	shellPart = regexp.MustCompile(`'[^']*'|"[^"]*"|\\.`)
)

// join returns the line that runs a command.
func (s shell) join(command []string) string {
	// Clients replace $NAME in their settings before a shell sees the quotes, so a name is kept apart from its $.
	escape := strings.NewReplacer(`'`, `'\''`, `$`, `$''`)
	var words []string
	if s == powershell {
		escape = strings.NewReplacer(`'`, `''`)
		words = []string{"&"}
	}
	for _, word := range command {
		if !plainWord.MatchString(word) {
			word = "'" + escape.Replace(word) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// split is the inverse of join. It knows quotes, and expands nothing.
func (s shell) split(line string) (command []string) {
	for _, word := range shellWord.FindAllString(strings.TrimPrefix(line, "& "), -1) {
		if s == powershell {
			command = append(command, unquotePowerShell(word))
			continue
		}
		command = append(command, shellPart.ReplaceAllStringFunc(word, func(part string) string {
			if part[0] == '\\' {
				return part[1:]
			}
			return part[1 : len(part)-1]
		}))
	}
	return command
}

func unquotePowerShell(word string) string {
	if len(word) < 2 || word[0] != '\'' {
		return strings.Trim(word, `"`)
	}
	return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
}

// hookCommand returns the program and the flags that every hook starts with.
func (o Options) hookCommand() []string {
	command := []string{o.Program}
	if o.HookConfig != "" {
		command = append(command, "--config", o.HookConfig)
	}
	if o.StateDir != "" {
		command = append(command, "--state-dir", o.StateDir)
	}
	return command
}

// ownCommand returns the program and flags of a command that is our hook for a client, or else nil.
// It goes by the program's name and not its path, so that one that has moved is still known.
// Other tools have a `hook CLIENT` too.
func ownCommand(words []string, client, program string) []string {
	end := len(words) - 2
	if end < 1 || !slices.Equal(words[end:], []string{"hook", client}) {
		return nil
	}
	name := filepath.Base(words[0])
	if !strings.HasPrefix(name, version.Name) && name != filepath.Base(program) {
		return nil
	}
	return words[:end]
}
