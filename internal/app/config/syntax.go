package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// A syntax is a way to refer to variables. Whatever it does not know, such as a shell script's
// use of $, stays as it is.
type syntax int

const (
	ownVariables    syntax = iota // ${NAME}, ${NAME:-default} as in Claude Code, $${, and the editors'
	editorVariables               // ${env:NAME}, ${file:path}, ${userHome}…: Cursor, VS Code, Windsurf
	shellVariables                // $NAME, ${NAME}, and %NAME% on Windows: Gemini CLI
	braceVariables                // {env:NAME}, {file:path}: opencode
	noVariables                   // Claude Desktop, Codex CLI, Zed
)

var references = sync.OnceValue(func() map[syntax]*regexp.Regexp {
	const (
		braced = `\$\{[A-Za-z_]\w*(:-(?:[^{}]|\{[^{}]*\})*)?\}`
		editor = `\$\{(/|userHome|workspaceFolder|workspaceRoot|workspaceFolderBasename|pathSeparator|file:[^{}]+|[A-Za-z_]\w*:[A-Za-z_][\w.()-]*|input:[^{}]+)\}`
	)
	shell := braced + `|\$[A-Za-z_]\w*`
	if runtime.GOOS == "windows" {
		shell += `|%[A-Za-z_]\w+%`
	}
	return map[syntax]*regexp.Regexp{
		ownVariables:    regexp.MustCompile(`\$\$\{|` + braced + `|` + editor),
		editorVariables: regexp.MustCompile(editor),
		shellVariables:  regexp.MustCompile(shell),
		braceVariables:  regexp.MustCompile(`\{(env|file):[^{}]+\}`),
	}
})

// mayHoldReference reports whether text could hold a reference in any syntax.
func mayHoldReference(text string) bool { return strings.ContainsAny(text, "${%") }

// expand replaces the references in text. What they stand for is not expanded again.
func (v value) expand(text string) string {
	if v.syntax == noVariables || !mayHoldReference(text) {
		return text
	}
	return references()[v.syntax].ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		if _, inner, braced := strings.Cut(ref, "{"); braced {
			return v.dereference(strings.TrimSuffix(inner, "}"), ref)
		}
		return v.reference(strings.Trim(ref, "$%"), ref)
	})
}

// dereference returns what the text between a reference's braces stands for.
func (v value) dereference(inner, ref string) string {
	name, argument, qualified := strings.Cut(inner, ":")
	switch {
	case !qualified:
		if content, ok := v.predefined(name); ok {
			return content
		}
		return v.reference(name, ref)
	case strings.HasPrefix(argument, "-"):
		if content, _ := v.lookup(name); content != "" {
			return v.variable(name)
		}
		content := v.expand(argument[1:])
		v.secrets.AddSetting(name, content)
		return content
	case name == "env":
		return v.reference(argument, ref)
	case name == "file":
		content := strings.TrimSpace(v.fileText(argument))
		v.secrets.AddSetting("secret", content)
		return content
	}
	v.unavailable(fmt.Sprintf("uses ${%s:…}, whose value only the client has; put it in a variable and write ${env:NAME}", shown(name)))
	return ""
}

// predefined returns the value of one of the editors' predefined variables.
func (v value) predefined(name string) (content string, ok bool) {
	switch name {
	case "/", "pathSeparator":
		return string(filepath.Separator), true
	case "userHome":
		return v.resolve("~"), true
	case "workspaceFolder", "workspaceRoot":
		dir, _ := os.Getwd() // an editor starts us in its workspace
		return cmp.Or(v.project, dir), true
	case "workspaceFolderBasename":
		dir, _ := v.predefined("workspaceFolder")
		return filepath.Base(dir), true
	}
	return "", false
}
