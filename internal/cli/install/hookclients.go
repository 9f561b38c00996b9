package install

import (
	"cmp"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"contextweaver/internal/app/config"
	hookfiles "contextweaver/internal/cli/hook"
)

// hookSupport is where and how a client takes a hook that replaces a tool's output.
type hookSupport struct {
	program     string // the client's own, by which it is found before it has any files
	dir         string // of its settings
	file        string // that gets the user's hook
	projectFile string // as file, from a project's folder; empty if a project has only shared files
	kind        hookKind
	format      hookFormat
	takesPrefix bool // its hook cannot replace a failing command's output, and a shell prefix can

	// layers returns the files that are in force in a project, later ones winning.
	layers   func(project string) []string
	switches []offSwitch
}

// An offSwitch is a setting that keeps our hook from running when it has a value, or lists it.
type offSwitch struct{ key, value string }

// A hookKind says how a file holds a hook. Its values are a stored format.
type hookKind string

const (
	inSettings hookKind = "settings" // as JSON, beside what else the file has
	wholeFile  hookKind = "file"     // as a script that is all ours
)

func claudeCodeHooks(dir string, settings []string) *hookSupport {
	const local = ".claude/settings.local.json"
	user, managed := settings[0], settings[1:]
	return &hookSupport{
		program:     "claude",
		dir:         dir,
		file:        user,
		projectFile: local,
		kind:        inSettings,
		format:      hookFormat{event: "PostToolUse", matcher: hookfiles.ClaudeCodeMatcher, field: "command"},
		takesPrefix: true,
		layers: func(project string) []string {
			return slices.Concat([]string{user}, in(project, ".claude/settings.json", local), managed)
		},
		switches: []offSwitch{{"disableAllHooks", "true"}, {"allowManagedHooksOnly", "true"}},
	}
}

func geminiHooks(dir, defaults, system string) *hookSupport {
	user := filepath.Join(dir, "settings.json")
	format := hookFormat{event: "AfterTool", matcher: hookfiles.GeminiMatcher, field: "command", named: true}
	if runtime.GOOS == "windows" {
		format.shell = powershell
	}
	return &hookSupport{
		program: "gemini",
		dir:     dir,
		file:    user,
		kind:    inSettings,
		format:  format,
		layers: func(project string) []string {
			return slices.Concat([]string{defaults, user}, in(project, ".gemini/settings.json"), []string{system})
		},
		switches: []offSwitch{{"hooksConfig.enabled", "false"}, {"hooksConfig.disabled", entryName}},
	}
}

func opencodeHooks(dir string) *hookSupport {
	return &hookSupport{program: "opencode", dir: dir, file: filepath.Join(dir, "plugins", entryName+".js"), kind: wholeFile}
}

// copilot is known only for its hooks. Its servers are not moved.
func copilot(home string) Client {
	dir := cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot"))
	file := filepath.Join(dir, "hooks", entryName+".json")
	format := hookFormat{event: "postToolUse", field: "bash", blank: "{\n  \"version\": 1\n}\n"}
	if runtime.GOOS == "windows" {
		format.field, format.shell = "powershell", powershell
	}
	return Client{Name: "copilot", hooks: &hookSupport{
		program: "copilot",
		dir:     dir,
		file:    file,
		kind:    inSettings,
		format:  format,
		// The switch counts only in the hook's own file, and not in the client's settings.
		layers:   func(string) []string { return []string{file} },
		switches: []offSwitch{{"disableAllHooks", "true"}},
	}}
}

// isPresent reports whether there is any sign of the client on this machine.
func (c Client) isPresent() bool {
	if c.hooks != nil {
		if _, err := exec.LookPath(c.hooks.program); err == nil || exists(c.hooks.dir) {
			return true
		}
	}
	return slices.ContainsFunc(c.files, exists)
}

// hookFile returns the file for the client's hook in a project, or for the user if there is none. It is "" if no file will do.
func (c Client) hookFile(project string) string {
	switch {
	case c.hooks == nil:
		return ""
	case project == "":
		return c.hooks.file
	case c.hooks.projectFile == "":
		return ""
	}
	return filepath.Join(project, c.hooks.projectFile)
}

// valuesInForce yields the values that a key has in a project, each with the file that gives it.
// A list adds to those of earlier files, and any other value hides them.
func (c Client) valuesInForce(project string, key ...string) iter.Seq2[string, string] {
	return func(yield func(value, file string) bool) {
		for _, path := range slices.Backward(c.hooks.layers(project)) {
			data, _ := readFile(path) // the client cannot heed what cannot be read
			settings, _ := config.ParseSettings(path, data)
			setting := settings.At(key...)
			if setting.Text() != "" {
				yield(setting.Text(), path)
				return
			}
			for _, item := range setting.Parts() {
				if !yield(item.Text(), path) {
					return
				}
			}
		}
	}
}

// prefixInForce returns the shell prefix that the client uses in a project, and where that is set.
func (c Client) prefixInForce(project string) (prefix, source string) {
	for prefix, file := range c.valuesInForce(project, envKey, prefixVariable) {
		return prefix, file
	}
	return os.Getenv(prefixVariable), "the environment"
}

// hooksOff says which setting keeps the client from running our hook in a project, or returns "".
func (c Client) hooksOff(project string) string {
	for _, off := range c.hooks.switches {
		for value, file := range c.valuesInForce(project, strings.Split(off.key, ".")...) {
			if value == off.value {
				return off.key + " in " + file
			}
		}
	}
	if c.Name == "opencode" && slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv("OPENCODE_PURE"))) {
		return "OPENCODE_PURE in the environment"
	}
	return ""
}
