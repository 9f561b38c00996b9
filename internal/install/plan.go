package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"contextweaver/internal/config"
	"contextweaver/internal/oneline"
	"contextweaver/internal/redact"
)

// Options say what to move, and where. Paths are absolute.
type Options struct {
	Clients []Client
	Config  string // the gateway's config, in YAML
	Program string // the gateway's executable
}

// A Plan is a set of changes to files that have not been made yet.
type Plan struct {
	// Skipped names the files that could not be read, and so are left untouched.
	Skipped error

	journal *journal
	undo    bool
	changes []change
	lines   []string
	secrets []string
}

type change struct {
	step
	before, after []byte // nil: no file
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.changes) == 0 }

// String describes the plan, with secrets masked.
func (p *Plan) String() string { return redact.New(p.secrets).Hide(strings.Join(p.lines, "\n")) }

func (p *Plan) say(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

func (p *Plan) skip(c Client, err error) {
	p.Skipped = errors.Join(p.Skipped, fmt.Errorf("%s is left untouched: %w", c.Name, err))
}

// Prepare plans to move every server that the gateway can run as its client did.
func Prepare(opts Options) (*Plan, error) {
	if ext := strings.ToLower(filepath.Ext(opts.Config)); ext != ".yaml" && ext != ".yml" {
		return nil, fmt.Errorf("init writes YAML, which %s is not; pass --config with a .yaml file", opts.Config)
	}
	j, err := openJournal(opts.Config)
	if err != nil {
		return nil, err
	}
	before, err := readFile(opts.Config)
	if err != nil {
		return nil, err
	}
	if _, _, err := config.Try(opts.Config, before); err != nil {
		return nil, err
	}
	p := &Plan{journal: j}
	ours := change{step{Path: opts.Config}, before, before}
	for _, c := range opts.Clients {
		if ours.after, err = p.addClient(c, opts, ours.after); err != nil {
			p.skip(c, err)
		}
	}
	if !bytes.Equal(ours.before, ours.after) {
		p.say("The gateway's config: %s", opts.Config)
		p.changes = slices.Insert(p.changes, 0, ours) // first, so that a server is never in neither file
	}
	return p, nil
}

// addClient plans one client's change, and returns our config with its servers, or as it was.
func (p *Plan) addClient(c Client, opts Options, ours []byte) ([]byte, error) {
	data, err := readFile(c.Path)
	if data == nil || err != nil {
		return ours, err
	}
	moves, err := config.Moves(c.Path, data, c.key)
	if len(moves) == 0 {
		return ours, err
	}
	p.say("%s: %s", c.Name, c.Path)
	ch := change{step: step{Client: c.Name, Path: c.Path, AddedGateway: true}, before: data}
	merged := ours
	for _, m := range moves {
		p.secrets = append(p.secrets, m.Secrets...)
		name := oneline.Clip(m.Server.Name, 200)
		if m.Gateway {
			ch.AddedGateway = false
			p.say("  = %s already starts the gateway", name)
		} else if reason := cmp.Or(m.Stays, c.obstacle(m, moves, opts.Config)); reason != "" {
			p.say("  = %s stays: %s", name, reason)
		} else if next, err := merge(opts.Config, merged, m); err != nil {
			p.say("  = %s stays: %v", name, err)
		} else {
			merged, ch.Moved = next, append(ch.Moved, m.Server.Name)
			p.say("  - %s moves behind the gateway", name)
		}
	}
	if len(ch.Moved) == 0 {
		return ours, nil
	}
	if ch.after, err = p.rewrite(c, ch, opts, merged); err != nil {
		return ours, fmt.Errorf("%s: %w", c.Path, err)
	}
	p.changes = append(p.changes, ch)
	return merged, nil
}

// obstacle says why the other entries of its file keep a server from moving.
func (c Client) obstacle(m config.Move, all []config.Move, configFile string) string {
	for _, other := range all {
		switch {
		case !other.Gateway && other.Server.Name == entryName:
			return "another server has the name " + entryName + "; rename it"
		case !other.Gateway:
		case !slices.Contains(other.Server.Args, configFile):
			return "the client starts a gateway that does not name this config; pass its --config"
		case !c.inherits():
			for _, name := range m.Variables {
				if !slices.Contains(other.Variables, name) {
					return "the gateway's entry does not pass on " + name + "; add it there, or run init --undo first"
				}
			}
		}
	}
	return ""
}

// rewrite returns a client's file with the gateway in place of the servers that move.
func (p *Plan) rewrite(c Client, ch change, opts Options, ours []byte) ([]byte, error) {
	doc, err := c.open(ch.before)
	if err != nil {
		return nil, err
	}
	for _, name := range ch.Moved {
		if !doc.has(name) {
			return nil, errors.New("its servers are in one inline table; give each a table of its own")
		}
		doc.remove(name)
	}
	if ch.AddedGateway {
		_, variables, err := config.Try(opts.Config, ours)
		entry := c.entry([]string{opts.Program, "serve", "--config", opts.Config}, variables)
		if err = errors.Join(err, doc.add(entryName, entry)); err != nil {
			return nil, err
		}
		text, _ := json.Marshal(entry) // it holds only text
		p.say("  + %s %s", entryName, text)
	}
	return c.checked(doc)
}

// checked returns a document's bytes if they can still be read.
func (c Client) checked(doc document) ([]byte, error) {
	data := doc.bytes()
	_, err := config.Moves(c.Path, data, c.key)
	return data, err
}

// Apply makes the changes. It refuses if a file is no longer as the plan saw it.
func (p *Plan) Apply() error {
	for _, ch := range p.changes {
		if now, err := readFile(ch.Path); err != nil || !bytes.Equal(now, ch.before) {
			return cmp.Or(err, fmt.Errorf("%s changed meanwhile, so nothing was written; run init again", ch.Path))
		}
	}
	apply := p.journal.write
	if p.undo {
		apply = p.journal.revert
	}
	for _, ch := range p.changes {
		if err := apply(ch); err != nil {
			return err
		}
	}
	return nil
}
