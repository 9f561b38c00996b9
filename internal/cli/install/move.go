package install

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/app/config"
)

// Prepare plans to move every server that the gateway can run as its client did.
func Prepare(opts Options) (*Plan, error) {
	if !isYAML(opts.Config) {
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
	served, _, err := config.Try(opts.Config, before)
	if err != nil {
		return nil, err
	}
	p := &Plan{journal: j}
	migrations := p.survey(opts, served.Servers)
	after := before
	for _, m := range migrations {
		after = m.merge(after, migrations)
	}
	// Every client gets every server, so each must pass on the variables of all.
	_, variables, err := config.Try(opts.Config, after)
	if err != nil {
		return nil, err
	}
	for _, m := range migrations {
		if err := p.add(m, variables); err != nil {
			return nil, err
		}
	}
	if !bytes.Equal(before, after) {
		p.say("The gateway's config: %s", opts.Config)
		// It is written first, so that a failure halfway leaves each server in at least one file.
		p.changes = slices.Insert(p.changes, 0, change{step{Path: opts.Config}, before, after})
	}
	p.describeProjects(migrations)
	if opts.From == "copilot" {
		p.say("copilot: its servers are not moved; it only takes a hook, with --hooks")
	}
	return p, nil
}

// A migration moves one client's servers to the gateway's config.
type migration struct {
	*profile
	opts       Options
	name       string // of the gateway's entry
	candidates []*candidate
}

// A candidate is an entry in one of the lists that a migration is about.
type candidate struct {
	config.Move
	list    list
	moves   bool
	remarks []string
}

// survey reads every client, since even one that is not asked for may start the gateway, and finds
// what keeps each server where it is. served are the servers that the gateway has already.
func (p *Plan) survey(opts Options, served []config.Server) (migrations []*migration) {
	skip := func(c Client, err error) {
		if opts.selects(c) {
			p.skip(c, err)
		}
	}
	var profiles []*profile
	dirs := enclosing(opts.Dir)
	for _, c := range opts.Clients {
		profile, err := readProfile(c, opts.project())
		if err != nil {
			skip(c, err)
			continue
		}
		profiles = append(profiles, profile)
		if !opts.Project { // a folder that one client knows may hold another's settings
			dirs = append(dirs, profile.projects()...)
		}
	}
	dirs = slices.Compact(slices.Sorted(slices.Values(dirs)))
	for _, profile := range profiles {
		m := &migration{profile: profile, opts: opts}
		err := profile.readProjects(dirs)
		if err == nil {
			err = m.gather()
		}
		if err != nil {
			skip(profile.Client, err)
			continue
		}
		m.judge(served)
		migrations = append(migrations, m)
	}
	return migrations
}

// gather finds the candidates, and a name for the gateway's entry.
func (m *migration) gather() error {
	// A project's entry hides the user's of the same name.
	taken := !m.opts.Project && hasProjectGateway(m.opts.Config, m.Name)
	for _, l := range m.lists() {
		if !m.owns(l) {
			taken = taken || slices.Contains(l.names, entryName)
			continue
		}
		moves, err := m.moves(l)
		if err != nil {
			return err
		}
		doc, err := open(l.path, l.data, l.key)
		if err != nil {
			return err
		}
		for _, move := range moves {
			if !doc.has(move.Server.Name) {
				move.Stays = "the servers are in one inline table; give each a table of its own"
			}
			m.candidates = append(m.candidates, &candidate{Move: move, list: l})
		}
	}
	switch {
	case !taken:
		m.name = entryName
	case m.opts.Project:
		m.name = entryName + "-project"
	default:
		m.name = entryName + "-user"
	}
	if gateway := m.gateway(); gateway != nil {
		m.name = gateway.Server.Name
	}
	return nil
}

// gateway returns the entry by which the client starts the gateway, if it has one.
func (m *migration) gateway() (found *candidate) {
	for _, c := range m.candidates {
		if c.Gateway && (found == nil || slices.Contains(c.Server.Args, m.opts.Config)) {
			found = c
		}
	}
	return found
}

// judge notes why the client's own settings keep each candidate from moving.
func (m *migration) judge(served []config.Server) {
	general := m.obstacle(served)
	for _, c := range m.candidates {
		if c.Gateway {
			continue
		}
		v := m.review(c.Server.Name)
		if v.approved != "" {
			v.approved += ", and that permission cannot move"
		}
		c.Stays = cmp.Or(c.Stays, v.restricted, v.approved, m.override(c), general, m.shortfall(c))
		if c.Stays != "" {
			continue
		}
		c.Exclude(v.exclude)
		if len(v.exclude) > 0 {
			c.remarks = append(c.remarks, "the tools that its permissions deny are hidden: "+strings.Join(v.exclude, ", "))
		}
		if v.warning != "" {
			c.remarks = append(c.remarks, v.warning+"; the client will ask again")
		}
	}
}

// obstacle says why none of the client's servers can move.
func (m *migration) obstacle(served []config.Server) string {
	for l, r := range m.allRules {
		if r.effect == switchOff && r.server(m.name) {
			return fmt.Sprintf("%s would not allow a server named %s", l, m.name)
		}
	}
	if gateway := m.gateway(); gateway != nil {
		if !slices.Contains(gateway.Server.Args, m.opts.Config) {
			return "the client starts a gateway that does not name this config; pass its --config"
		}
		if gateway.Off {
			return "the gateway's entry is switched off"
		}
		return ""
	}
	if slices.ContainsFunc(m.candidates, func(c *candidate) bool { return c.Server.Name == m.name }) {
		return "another server has the name " + m.name + "; rename it"
	}
	for _, s := range served {
		if objection := m.objection(s); objection != "" {
			return fmt.Sprintf("the gateway would bring %s its server %s, but %s", m.Name, s.Name, objection)
		}
	}
	return ""
}

// override names another list with a candidate's name. A client merges the two entries, or lets one
// hide the other, and neither would work with one of them gone.
func (m *migration) override(c *candidate) string {
	for _, l := range m.lists() {
		isOwn := l.layer == c.list.layer && slices.Equal(l.key, c.list.key)
		if !isOwn && slices.Contains(l.names, c.Server.Name) {
			return fmt.Sprintf("%s has an entry of that name too", l.layer)
		}
	}
	return ""
}

// shortfall says what a candidate needs that the client's present entry for the gateway lacks.
func (m *migration) shortfall(c *candidate) string {
	const remedy = " there, or run init --undo first"
	gateway := m.gateway()
	if gateway == nil {
		return ""
	}
	if m.timeoutUnit > 0 && gateway.Server.CallTimeout < c.Server.CallTimeout {
		return "the gateway's entry has a shorter timeout; raise it" + remedy
	}
	for _, name := range c.Variables {
		if !m.inherits && !slices.Contains(gateway.Variables, name) {
			return "the gateway's entry does not pass on " + name + "; add it" + remedy
		}
	}
	return ""
}

// joins reports whether the client starts the gateway, or may be about to.
func (m *migration) joins() bool {
	return slices.ContainsFunc(m.candidates, func(c *candidate) bool {
		if c.Gateway {
			return slices.Contains(c.Server.Args, m.opts.Config)
		}
		return c.Stays == "" && m.opts.selects(m.Client)
	})
}

// merge returns the gateway's config with the candidates that can move, of which no other client may disapprove.
func (m *migration) merge(gatewayConfig []byte, all []*migration) []byte {
	for _, c := range m.candidates {
		if c.Gateway || c.Stays != "" || !m.opts.selects(m.Client) {
			continue
		}
		for _, other := range all {
			if objection := other.objection(c.Server); objection != "" && other != m && other.joins() {
				c.Stays = fmt.Sprintf("%s would get it too, but %s", other.Name, objection)
			}
		}
		if c.Stays != "" {
			continue
		}
		merged, err := merge(m.opts.Config, gatewayConfig, &c.Move)
		if err != nil {
			c.Stays = err.Error()
			continue
		}
		gatewayConfig, c.moves = merged, true
	}
	return gatewayConfig
}

// entry returns the client's entry for the gateway, in a list under key.
func (m *migration) entry(key, variables []string) entry {
	command := []string{m.opts.Program, "serve", "--config", m.opts.Config}
	if m.opts.StateDir != "" {
		command = append(command, "--state-dir", m.opts.StateDir)
	}
	usual := config.Timeout(m.Name, m.inForce())
	var longest time.Duration
	for _, c := range m.candidates {
		if c.moves && c.Server.CallTimeout > usual {
			longest = max(longest, c.Server.CallTimeout)
		}
	}
	return m.Client.entry(key, command, variables, longest)
}
