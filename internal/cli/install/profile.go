package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"contextweaver/internal/app/config"
)

// Files that are read differently from their client's others.
const (
	trustedFolders = "trustedFolders.json"        // Gemini CLI's projects
	enablement     = "mcp-server-enablement.json" // the servers that it has switched off
	requirements   = "requirements.toml"          // what an administrator lets Codex CLI do
)

// A layer is one of a client's files, or the part of one that is about a project.
type layer struct {
	config.Setting
	path    string
	data    []byte   // of the whole file
	key     []string // from the top of the file to the layer
	project string   // the folder that it is for; empty for all
	variant bool     // it applies only when asked for
	source  bool     // init may take servers from it
}

// A profile is all that a client is told by its files, for the user or for one project.
type profile struct {
	Client
	project string
	layers  []*layer
	unread  []error // files that apply only sometimes, and could not be read
}

// readProfile reads the client's files that are in force everywhere.
func readProfile(c Client, project string) (*profile, error) {
	p := &profile{Client: c, project: project}
	for _, path := range slices.Concat(c.files, c.settings) {
		if err := p.read(layer{path: path, source: slices.Contains(c.files, path)}); err != nil {
			return nil, err
		}
	}
	for _, path := range c.variants {
		if err := p.read(layer{path: path, variant: true}); err != nil {
			p.unread = append(p.unread, err)
		}
	}
	p.readEnvironment()
	return p, nil
}

// readEnvironment adds the settings that the client takes from variables.
func (p *profile) readEnvironment() {
	add := func(name, format string, content any) {
		if os.Getenv(name) == "" {
			return
		}
		settings, err := config.ParseSettings("$"+name, fmt.Appendf(nil, format, content))
		if err != nil {
			p.unread = append(p.unread, err)
		}
		p.layers = append(p.layers, &layer{Setting: settings, path: "$" + name})
	}
	switch p.Name {
	case "claude-code":
		quoted, _ := json.Marshal(os.Getenv("MCP_TOOL_TIMEOUT")) // any text can be
		add("MCP_TOOL_TIMEOUT", `{"env": {"MCP_TOOL_TIMEOUT": %s}}`, quoted)
	case "opencode":
		add("OPENCODE_CONFIG_CONTENT", "%s", os.Getenv("OPENCODE_CONFIG_CONTENT"))
		add("OPENCODE_PERMISSION", `{"permission": %s}`, os.Getenv("OPENCODE_PERMISSION"))
	}
}

// projects returns the folders that the client remembers having worked in.
func (p *profile) projects() (dirs []string) {
	for _, l := range p.layers {
		list := l.At("projects")
		if filepath.Base(l.path) == trustedFolders {
			list = l.Setting
		}
		for _, project := range list.Parts() {
			if filepath.IsAbs(project.Key()) {
				dirs = append(dirs, filepath.Clean(project.Key()))
			}
		}
	}
	return dirs
}

// readProjects adds the client's settings for some folders. Only those of the profile's own project must be readable.
func (p *profile) readProjects(dirs []string) error {
	for _, user := range slices.Clone(p.layers) {
		for _, part := range user.At("projects").Parts() { // Claude Code's local scope
			l := *user
			l.Setting, l.key, l.project = part, []string{"projects", part.Key()}, filepath.Clean(part.Key())
			if slices.Contains(dirs, l.project) {
				p.layers = append(p.layers, &l)
			}
		}
	}
	for _, dir := range dirs {
		for _, name := range slices.Concat(p.projectFiles, p.projectSettings) {
			err := p.read(layer{path: filepath.Join(dir, name), project: dir, source: slices.Contains(p.projectFiles, name)})
			if err != nil && dir == p.project {
				return err
			}
			if err != nil {
				p.unread = append(p.unread, err)
			}
		}
	}
	return nil
}

// read adds a file as a layer, unless it is missing or is one already, as when the home is a project.
func (p *profile) read(l layer) (err error) {
	if l.data, err = readFile(l.path); l.data == nil || err != nil {
		return err
	}
	if l.path, err = filepath.Abs(l.path); err != nil {
		return err
	}
	if slices.ContainsFunc(p.layers, func(other *layer) bool { return isSameFile(l.path, other.path) }) {
		return nil
	}
	if filepath.Ext(l.path) == ".md" {
		l.data = frontMatter(l.data)
	}
	if l.Setting, err = config.ParseSettings(l.path, l.data); err == nil {
		p.layers = append(p.layers, &l)
	}
	return err
}

func isSameFile(a, b string) bool {
	infoA, _ := os.Stat(a) // a failure leaves SameFile with nothing to match
	infoB, _ := os.Stat(b)
	return os.SameFile(infoA, infoB)
}

// frontMatter returns the YAML at the top of a Markdown file.
func frontMatter(data []byte) []byte {
	_, text := layoutOf(data)
	text, found := bytes.CutPrefix(text, []byte("---"))
	if !found {
		return nil
	}
	text, _, _ = bytes.Cut(text, []byte("\n---"))
	return text
}

// always reports whether a layer is in force wherever the profile's servers run.
func (p *profile) always(l *layer) bool {
	return !l.variant && (l.project == "" || l.project == p.project)
}

// inForce returns the settings of the layers that are always in force.
func (p *profile) inForce() (settings []config.Setting) {
	for _, l := range p.layers {
		if p.always(l) {
			settings = append(settings, l.Setting)
		}
	}
	return settings
}

// A list is a place where a layer names servers.
type list struct {
	*layer
	key   []string // from the top of the file
	names []string
}

func (p *profile) lists() (lists []list) {
	for _, l := range p.layers {
		for _, key := range p.keys {
			if names := l.At(key...).Servers(); len(names) > 0 {
				lists = append(lists, list{l, slices.Concat(l.key, key), names})
			}
		}
	}
	return lists
}

func (p *profile) hasServer(name string) bool {
	return slices.ContainsFunc(p.lists(), func(l list) bool { return slices.Contains(l.names, name) })
}

// owns reports whether the servers of a list are those that this run of init is about.
func (p *profile) owns(l list) bool { return l.source && l.project == p.project }

// moves translates the entries of a list.
func (p *profile) moves(l list) ([]config.Move, error) {
	return config.Moves(config.List{Client: p.Name, Path: l.path, Key: l.key, Project: l.project, Settings: p.inForce()}, l.data)
}

// String says where a layer is.
func (l *layer) String() string {
	if len(l.key) > 0 {
		return l.path + ", for " + l.project + ","
	}
	return l.path
}
