package install

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	hookfiles "contextweaver/internal/cli/hook"
)

// prefixVariable names the program through which Claude Code runs every command.
const prefixVariable = "CLAUDE_CODE_SHELL_PREFIX"

// withoutPrefix is what a user loses where our shell prefix is not in use.
const withoutPrefix = "the output of a failing command is cut by the client, and not summarized"

// runInstruction is for the instruction file of an agent whose client has no safe hook.
const runInstruction = "Run builds, tests and other commands with long output as `contextweaver run -- COMMAND`."

// PrepareHooks plans to install the hooks that summarize the output of clients' own tools,
// or to bring them up to date. It moves no server.
func PrepareHooks(opts Options) (*Plan, error) {
	j, err := openJournal(opts.Config)
	if err != nil {
		return nil, err
	}
	p := &Plan{journal: j}
	var hookless []string
	for _, c := range opts.Clients {
		isWanted := opts.From == c.Name || (opts.From == "" && c.isPresent())
		switch {
		case !isWanted:
		case c.hooks == nil:
			hookless = append(hookless, c.Name)
		default:
			p.addHooks(c, opts)
		}
	}
	if len(hookless) > 0 {
		p.say("%s: no hook can safely replace a command's output. Add this line to the agent's instructions, such as AGENTS.md:",
			strings.Join(hookless, ", "))
		p.say("  %s", runInstruction)
		p.say("  ! a permission rule that allows all of `contextweaver run` allows any command")
	}
	if len(p.lines) == 0 && p.Skipped == nil {
		p.say("No client was found. Name one with --from: claude-code, gemini, opencode or copilot.")
	}
	return p, p.addMissingConfig(opts)
}

// addMissingConfig plans an empty config where the hooks name one that is not there, since they would not start.
func (p *Plan) addMissingConfig(opts Options) error {
	if !p.hasHooks || opts.HookConfig == "" || exists(opts.HookConfig) {
		return nil
	}
	if !isYAML(opts.HookConfig) || opts.HookConfig != opts.Config {
		return fmt.Errorf("%s does not exist; create it first", opts.HookConfig)
	}
	p.say("The hooks' config, which is new: %s", opts.HookConfig)
	p.changes = slices.Insert(p.changes, 0, change{step{Path: opts.HookConfig}, nil, []byte("# The config of contextweaver.\n")})
	return nil
}

// addHooks plans all of a client's hooks, or none.
func (p *Plan) addHooks(c Client, opts Options) {
	path := c.hookFile(opts.project())
	if path == "" || (opts.Project && isInGit(path)) {
		p.say("%s: a hook names paths on this machine, and the project's file for hooks is shared with others.", c.Name)
		p.say("  Leave out --project to install it for all your projects.")
		return
	}
	draft := &Plan{}
	draft.say("%s: %s", c.Name, path)
	var err error
	if c.hooks.kind == wholeFile {
		err = draft.addPlugin(c, path, opts)
	} else {
		err = draft.addToSettings(c, path, opts)
	}
	if err != nil {
		p.skip(c, err)
		return
	}
	if setting := c.hooksOff(opts.Dir); setting != "" {
		draft.say("  ! the hook will not run until you change %s", setting)
	}
	if opts.Project && gitWouldAdd(opts.Dir, path) {
		draft.say("  ! add %s to .gitignore, since it names paths on this machine", c.hooks.projectFile)
	}
	p.hasHooks = true
	p.lines = append(p.lines, draft.lines...)
	p.changes = append(p.changes, draft.changes...)
}

// sayOutcome describes one part of a client's hooks.
func (p *Plan) sayOutcome(what string, existed, changes bool) {
	switch {
	case !existed:
		p.say("  + %s", what)
	case changes:
		p.say("  ~ %s (brought up to date)", what)
	default:
		p.say("  = %s (already there)", what)
	}
}

// addScript plans a file that is all ours.
func (p *Plan) addScript(s step, text string) (existed, changes bool, err error) {
	before, err := readFile(s.Path)
	if err != nil {
		return false, false, err
	}
	if before != nil && !isMarked(before) {
		return false, false, fmt.Errorf("%s was not written by contextweaver; rename it", s.Path)
	}
	s.Hook = wholeFile
	changes = string(before) != text || (s.executable && !isExecutable(s.Path))
	if changes {
		p.changes = append(p.changes, change{s, before, []byte(text)})
	}
	return before != nil, changes, nil
}

func (p *Plan) addPlugin(c Client, path string, opts Options) error {
	existed, changes, err := p.addScript(step{Client: c.Name, Path: path}, hookfiles.OpencodePlugin(opts.hookCommand()))
	p.sayOutcome("a plugin that runs: "+sh.join(append(opts.hookCommand(), "hook", c.Name)), existed, changes)
	return err
}

func (p *Plan) addToSettings(c Client, path string, opts Options) error {
	before, err := readFile(path)
	if err != nil {
		return err
	}
	settings, err := c.openHookSettings(path, before, opts.Program)
	if err != nil {
		return err
	}
	existed := len(settings.handlers()) > 0
	line := settings.shell.join(append(opts.hookCommand(), "hook", c.Name))
	if err := settings.setHook(line); err != nil {
		return err
	}
	p.sayOutcome(settings.event+" hook: "+line, existed, !bytes.Equal(before, settings.bytes()))
	if c.hooks.takesPrefix {
		// The script comes first, since no command runs while the settings name one that is not there.
		if err := p.addPrefix(c, settings, opts); err != nil {
			return err
		}
	}
	if after := settings.bytes(); !bytes.Equal(before, after) {
		p.changes = append(p.changes, change{step{Client: c.Name, Path: path, Hook: inSettings}, before, after})
	}
	return nil
}

func (p *Plan) addPrefix(c Client, settings *hookSettings, opts Options) error {
	script := prefixPath(opts.Config)
	if obstacle := c.prefixObstacle(opts.project(), script); obstacle != "" && !isOurPrefix(settings.prefix()) {
		p.say("  ! no shell prefix is added, since %s;", obstacle)
		p.say("    so %s", withoutPrefix)
		return nil
	}
	existed, changes := settings.prefix() != "", settings.prefix() != script
	if err := settings.setPrefix(script); err != nil {
		return err
	}
	s := step{Client: c.Name, Path: script, executable: true}
	_, scriptChanges, err := p.addScript(s, hookfiles.PrefixScript(opts.hookCommand()))
	p.sayOutcome(prefixVariable+", for failing commands: "+script, existed, changes || scriptChanges)
	return err
}

// prefixObstacle says why a script cannot be the shell prefix in a project, or returns "".
func (c Client) prefixObstacle(project, script string) string {
	if runtime.GOOS == "windows" {
		return "the client cannot run one on Windows"
	}
	if strings.Contains(script, " -") {
		return `the client would take the " -" in ` + script + " for an option"
	}
	if prefix, source := c.prefixInForce(project); prefix != "" && !isOurPrefix(prefix) {
		return fmt.Sprintf("you have your own %s in %s", prefixVariable, source)
	}
	return ""
}

// prefixPath returns where the shell prefix for a config is kept. No two configs share one, so each can be undone alone.
func prefixPath(configFile string) string {
	if filepath.Base(configFile) == "config.yaml" {
		return filepath.Join(filepath.Dir(configFile), hookfiles.PrefixName)
	}
	return filepath.Join(configFile+".hooks", hookfiles.PrefixName)
}

// isOurPrefix reports whether a shell prefix is a script that we wrote, even one that is gone.
func isOurPrefix(prefix string) bool {
	if filepath.Base(prefix) != hookfiles.PrefixName {
		return false
	}
	script, _ := readFile(prefix)
	return script == nil || isMarked(script)
}

// isMarked reports whether a script says that we wrote it. A line for its interpreter may come first.
func isMarked(script []byte) bool {
	lines := strings.SplitN(string(script), "\n", 3)
	return slices.ContainsFunc(lines[:min(2, len(lines))], func(line string) bool {
		return strings.Contains(line, hookfiles.Marker)
	})
}
