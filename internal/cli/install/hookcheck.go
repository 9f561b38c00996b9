package install

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	hookfiles "contextweaver/internal/cli/hook"
)

// A HookStatus is the state of our hooks in one client, for the user or for one project.
type HookStatus struct {
	Client    string
	Installed bool
	Detail    string // what was found: for a problem, its cause
	Fix       string // empty if there is no problem
}

// CheckHooks returns the state of the user's hooks in each client that is on this machine and
// can have them, and that of the hooks of the project in opts.Dir, if it has any. It only reads.
func CheckHooks(opts Options) (statuses []HookStatus) {
	for _, c := range opts.Clients {
		if c.hooks == nil {
			continue
		}
		user := hookCheck{Client: c, opts: opts}.status()
		var project HookStatus
		if c.hookFile(opts.Dir) != "" {
			project = hookCheck{Client: c, opts: opts, project: opts.Dir}.status()
		}
		if user.Installed || (c.isPresent() && !project.Installed) {
			statuses = append(statuses, user)
		}
		if project.Installed {
			statuses = append(statuses, project)
		}
	}
	return statuses
}

// A hookCheck looks at one file of hooks.
type hookCheck struct {
	Client
	opts    Options
	project string // empty for the user's hooks

	command []string // the program and flags that our hook runs
	prefix  string   // the script of ours that the file names as the shell prefix
	stale   string   // why what is installed differs from what init would write for command
}

func (h hookCheck) status() HookStatus {
	path := h.hookFile(h.project)
	status := HookStatus{Client: h.Name}
	mayBeOurs, err := h.read(path)
	switch {
	case err != nil && mayBeOurs:
		status.Installed, status.Detail, status.Fix = true, err.Error(), "correct the file; the client cannot read it either"
	case err != nil:
		status.Detail = "not installed, and " + err.Error()
	case h.command == nil && h.stale == "":
		status.Detail = "not installed; to add them, run " + h.initCommand()
	default:
		status.Installed = true
		status.Detail, status.Fix = h.problem(path)
		if status.Fix == "" {
			status.Detail = "installed in " + path + h.prefixNote()
		}
	}
	return status
}

// read finds what of ours a file holds. mayBeOurs says whether even one that cannot be parsed seems to hold some.
func (h *hookCheck) read(path string) (mayBeOurs bool, err error) {
	data, err := readFile(path)
	if data == nil || err != nil {
		return false, err
	}
	if h.hooks.kind == wholeFile {
		h.readPlugin(path, data)
		return false, nil
	}
	settings, err := h.openHookSettings(path, data, h.opts.Program)
	if err != nil {
		return strings.Contains(string(data), " hook "+h.Name) && strings.Contains(string(data), entryName), err
	}
	if ours := settings.handlers(); len(ours) > 0 {
		h.command = settings.commandOf(ours[0])
	}
	if isOurPrefix(settings.prefix()) {
		h.prefix = settings.prefix()
		h.stale = h.prefixFault(path)
	}
	return false, nil
}

// jsonList finds what may be a list of texts on one line.
var jsonList = regexp.MustCompile(`\[".*"\]`)

func (h *hookCheck) readPlugin(path string, plugin []byte) {
	if !isMarked(plugin) {
		return
	}
	for _, list := range jsonList.FindAll(plugin, -1) {
		var command []string
		if json.Unmarshal(list, &command) == nil && hookfiles.OpencodePlugin(command) == string(plugin) {
			h.command = command
			return
		}
	}
	h.stale = "the plugin " + path + " is from another version, or was edited"
}

// prefixFault says what is wrong with the shell prefix that a file names, or returns "".
func (h hookCheck) prefixFault(path string) string {
	script, _ := readFile(h.prefix) // what cannot be read is as good as gone
	switch {
	case script == nil:
		return "the shell prefix " + h.prefix + " is gone, so the client can run no command"
	case !isExecutable(h.prefix):
		return "the shell prefix " + h.prefix + " is not executable, so the client can run no command"
	case h.command == nil:
		return path + " has our shell prefix, but not our hook"
	case string(script) != hookfiles.PrefixScript(h.command):
		return "the shell prefix " + h.prefix + " is from another version, or was edited"
	}
	return ""
}

// problem returns the gravest thing that is wrong with installed hooks, and its fix.
func (h hookCheck) problem(path string) (cause, fix string) {
	reinstall := "run " + h.initCommand()
	if h.stale != "" {
		return h.stale, reinstall
	}
	switch program := h.command[0]; {
	case isExecutable(program), isExecutable(expandPath(program)):
	case exists(program):
		return fmt.Sprintf("the hook in %s runs %s, which is not executable", path, program), reinstall
	default:
		return fmt.Sprintf("the hook in %s runs %s, which is missing", path, program), reinstall
	}
	if i := slices.Index(h.command, "--config"); i >= 0 && i+1 < len(h.command) {
		if file := h.command[i+1]; !exists(file) && !exists(expandPath(file)) {
			return fmt.Sprintf("the hook in %s uses the config %s, which is missing", path, file), reinstall
		}
	}
	if setting := h.hooksOff(h.opts.Dir); setting != "" {
		return "the hook is switched off by " + setting, "change that setting, or remove the hook with " + h.initCommand("--undo")
	}
	return "", ""
}

// expandPath does what a shell would to a path in a hook that the user has written.
func expandPath(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		path = "$HOME/" + rest
	}
	return os.ExpandEnv(path)
}

// prefixNote says what a client that needs our shell prefix loses, if another or none is in force.
func (h hookCheck) prefixNote() string {
	if !h.hooks.takesPrefix {
		return ""
	}
	if prefix, _ := h.prefixInForce(h.opts.Dir); isOurPrefix(prefix) {
		return ""
	}
	return "; our shell prefix is not in use, so " + withoutPrefix
}

// initCommand returns the command that installs these hooks, with the flags that they have now.
func (h hookCheck) initCommand(more ...string) string {
	words := []string{entryName, "init", "--hooks", "--from", h.Name}
	if h.project != "" {
		words = append(words, "--project")
	}
	if h.command != nil {
		words = append(words, h.command[1:]...)
	}
	return "`" + sh.join(append(words, more...)) + "`"
}
