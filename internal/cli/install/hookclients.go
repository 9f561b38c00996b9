package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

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

	// switches returns the files that may switch hooks off for a project, later ones winning.
	switches func(project string) []string
	// offBy names the setting that does so, or returns "". setting gives the value in force.
	offBy func(setting func(key ...string) config.Setting) string
}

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
		switches: func(project string) []string {
			return slices.Concat([]string{user}, in(project, ".claude/settings.json", local), managed)
		},
		offBy: anyTrue("disableAllHooks", "allowManagedHooksOnly"),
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
		switches: func(project string) []string {
			return slices.Concat([]string{defaults, user}, in(project, ".gemini/settings.json"), []string{system})
		},
		offBy: func(setting func(...string) config.Setting) string {
			switch {
			case setting("hooksConfig", "enabled").Text() == "false":
				return "hooksConfig.enabled"
			case slices.Contains(setting("hooksConfig", "disabled").Texts(), entryName):
				return "hooksConfig.disabled"
			}
			return ""
		},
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
		switches: func(project string) []string {
			return slices.Concat(
				in(dir, "config.json", "settings.json"),
				in(project, ".github/copilot/settings.json", ".github/copilot/settings.local.json"), []string{file})
		},
		offBy: anyTrue("disableAllHooks"),
	}}
}

func anyTrue(keys ...string) func(func(...string) config.Setting) string {
	return func(setting func(...string) config.Setting) string {
		for _, key := range keys {
			if setting(key).Text() == "true" {
				return key
			}
		}
		return ""
	}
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

// hookSetting returns the value that is in force for a key in a project, and the file that gives it.
func (c Client) hookSetting(project string, key ...string) (value config.Setting, file string) {
	value, _ = config.ParseSettings("none.json", []byte("{}"))
	value = value.At(key...)
	for _, path := range c.hooks.switches(project) {
		data, _ := readFile(path) // the client cannot heed what cannot be read
		settings, _ := config.ParseSettings(path, data)
		if settings.At(key...).Present() {
			value, file = settings.At(key...), path
		}
	}
	return value, file
}

// hooksOff says which setting keeps the client from running our hook in a project, or returns "".
func (c Client) hooksOff(project string) string {
	if c.hooks.offBy == nil {
		return ""
	}
	var lastRead string
	key := c.hooks.offBy(func(key ...string) (value config.Setting) {
		value, lastRead = c.hookSetting(project, key...)
		return value
	})
	if key == "" {
		return ""
	}
	return key + " in " + lastRead
}
