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
	p := &Plan{journal: j}
	gatewayConfig := before
	var migrations []*migration
	for _, c := range opts.Clients {
		m, err := planMigration(c, opts.Config, gatewayConfig)
		if err != nil {
			p.skip(c, err)
			continue
		}
		if m != nil {
			migrations = append(migrations, m)
			gatewayConfig = m.gatewayConfig
		}
	}
	// Every client gets every server, so each must pass on the variables of all.
	_, variables, err := config.Try(opts.Config, gatewayConfig)
	if err != nil {
		return nil, err
	}
	command := []string{opts.Program, "serve", "--config", opts.Config}
	for _, m := range migrations {
		if err := p.add(m, m.client.entry(command, variables)); err != nil {
			return nil, err
		}
	}
	if !bytes.Equal(before, gatewayConfig) {
		p.lines = append(p.lines, "The gateway's config: "+opts.Config)
		// It is written first, so that a failure halfway leaves each server in at least one file.
		p.changes = slices.Insert(p.changes, 0, change{step{Path: opts.Config}, before, gatewayConfig})
	}
	return p, nil
}

// A migration moves servers from one client's file to the gateway's config.
type migration struct {
	change
	client        Client
	doc           document // the file without them; nil if none leaves
	gatewayConfig []byte   // the gateway's config with them
	lines         []string
	secrets       []string
}

// planMigration decides which of a client's servers can join those in the gateway's config.
// It returns nil if the client has no servers.
func planMigration(c Client, configFile string, gatewayConfig []byte) (*migration, error) {
	data, err := readFile(c.Path)
	if data == nil || err != nil {
		return nil, err
	}
	moves, err := config.Moves(c.Path, data, c.key)
	if len(moves) == 0 {
		return nil, err
	}
	m := &migration{client: c, gatewayConfig: gatewayConfig, lines: []string{c.Name + ": " + c.Path}}
	m.change = change{step: step{Client: c.Name, Path: c.Path, AddedGateway: true}, before: data}
	for _, move := range moves {
		m.consider(move, moves, configFile)
	}
	if len(m.Moved) == 0 {
		return m, nil
	}
	return m, m.removeMoved()
}

// consider moves one server, or notes why it stays. all is every server in the client's file.
func (m *migration) consider(move config.Move, all []config.Move, configFile string) {
	m.secrets = append(m.secrets, move.Secrets...)
	name := move.Server.Name
	if move.Gateway {
		m.AddedGateway = false
		m.note("= %s already starts the gateway", name)
		return
	}
	if reason := cmp.Or(move.Stays, m.client.obstacle(move, all, configFile)); reason != "" {
		m.note("= %s stays: %s", name, reason)
		return
	}
	merged, err := merge(configFile, m.gatewayConfig, move)
	if err != nil {
		m.note("= %s stays: %v", name, err)
		return
	}
	m.gatewayConfig = merged
	m.Moved = append(m.Moved, name)
	m.note("- %s moves behind the gateway", name)
}

// note adds a line to the plan's description.
func (m *migration) note(format string, args ...any) {
	m.lines = append(m.lines, "  "+safetext.SpellOut(fmt.Sprintf(format, args...)))
}

func (m *migration) removeMoved() (err error) {
	if m.doc, err = m.client.open(m.before); err != nil {
		return err
	}
	for _, name := range m.Moved {
		if !m.doc.has(name) {
			return fmt.Errorf("%s has its servers in one inline table; give each a table of its own", m.Path)
		}
		m.doc.remove(name)
	}
	return nil
}

// add puts a migration in the plan, with the entry that starts the gateway unless the client has one.
func (p *Plan) add(m *migration, entry map[string]any) error {
	p.lines = append(p.lines, m.lines...)
	p.secrets = append(p.secrets, m.secrets...)
	if len(m.Moved) == 0 {
		return nil
	}
	if m.AddedGateway {
		if err := m.doc.add(entryName, entry); err != nil {
			return err
		}
		text, _ := json.Marshal(entry) // it holds only text
		p.lines = append(p.lines, fmt.Sprintf("  + %s %s", entryName, text))
	}
	m.after = m.doc.bytes()
	p.changes = append(p.changes, m.change)
	return m.client.check(m.after)
}

// obstacle says why the other entries of its file keep a server from moving.
func (c Client) obstacle(move config.Move, all []config.Move, configFile string) string {
	for _, other := range all {
		switch {
		case !other.Gateway && other.Server.Name == entryName:
			return "another server has the name " + entryName + "; rename it"
		case !other.Gateway:
			// Only the gateway's own entry matters below.
		case !slices.Contains(other.Server.Args, configFile):
			return "the client starts a gateway that does not name this config; pass its --config"
		case !c.passesEnvironment():
			for _, name := range move.Variables {
				if !slices.Contains(other.Variables, name) {
					return "the gateway's entry does not pass on " + name + "; add it there, or run init --undo first"
				}
			}
		}
	}
	return ""
}
