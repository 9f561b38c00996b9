package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
)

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
	p, ours := &Plan{journal: j}, before
	var departures []*departure
	for _, c := range opts.Clients {
		if d, err := depart(c, opts.Config, ours); err != nil {
			p.skip(c, err)
		} else if d != nil {
			departures, ours = append(departures, d), d.ours
		}
	}
	// Every client gets every server, so each must pass on the variables of all.
	_, variables, err := config.Try(opts.Config, ours)
	if err != nil {
		return nil, err
	}
	for _, d := range departures {
		if err := p.add(d, d.client.entry([]string{opts.Program, "serve", "--config", opts.Config}, variables)); err != nil {
			return nil, err
		}
	}
	if !bytes.Equal(before, ours) {
		p.lines = append(p.lines, "The gateway's config: "+opts.Config)
		p.changes = slices.Insert(p.changes, 0, change{step{Path: opts.Config}, before, ours}) // first, so that a server is never in neither file
	}
	return p, nil
}

// A departure is the servers that leave one client's file.
type departure struct {
	change
	client  Client
	doc     document // the file without them; nil if none leaves
	ours    []byte   // the gateway's config with them
	lines   []string
	secrets []string
}

// depart decides which of a client's servers can join those in our config. It returns nil if it has none.
func depart(c Client, configFile string, ours []byte) (*departure, error) {
	data, err := readFile(c.Path)
	if data == nil || err != nil {
		return nil, err
	}
	moves, err := config.Moves(c.Path, data, c.key)
	if len(moves) == 0 {
		return nil, err
	}
	d := &departure{client: c, ours: ours, lines: []string{c.Name + ": " + c.Path}}
	d.change = change{step: step{Client: c.Name, Path: c.Path, AddedGateway: true}, before: data}
	for _, m := range moves {
		d.secrets = append(d.secrets, m.Secrets...)
		name := m.Server.Name
		if m.Gateway {
			d.AddedGateway = false
			d.say("= %s already starts the gateway", name)
		} else if reason := cmp.Or(m.Stays, c.obstacle(m, moves, configFile)); reason != "" {
			d.say("= %s stays: %s", name, reason)
		} else if merged, err := merge(configFile, d.ours, m); err != nil {
			d.say("= %s stays: %v", name, err)
		} else {
			d.ours, d.Moved = merged, append(d.Moved, name)
			d.say("- %s moves behind the gateway", name)
		}
	}
	if len(d.Moved) == 0 {
		return d, nil
	}
	return d, d.removeMoved()
}

func (d *departure) say(format string, args ...any) {
	d.lines = append(d.lines, "  "+safetext.SpellOut(fmt.Sprintf(format, args...)))
}

func (d *departure) removeMoved() (err error) {
	if d.doc, err = d.client.open(d.before); err != nil {
		return err
	}
	for _, name := range d.Moved {
		if !d.doc.has(name) {
			return fmt.Errorf("%s has its servers in one inline table; give each a table of its own", d.Path)
		}
		d.doc.remove(name)
	}
	return nil
}

// add puts a departure in the plan, with the entry that starts the gateway unless the client has one.
func (p *Plan) add(d *departure, entry map[string]any) error {
	p.lines, p.secrets = append(p.lines, d.lines...), append(p.secrets, d.secrets...)
	if len(d.Moved) == 0 {
		return nil
	}
	if d.AddedGateway {
		if err := d.doc.add(entryName, entry); err != nil {
			return err
		}
		text, _ := json.Marshal(entry) // it holds only text
		p.lines = append(p.lines, fmt.Sprintf("  + %s %s", entryName, text))
	}
	d.after = d.doc.bytes()
	p.changes = append(p.changes, d.change)
	return d.client.check(d.after)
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
