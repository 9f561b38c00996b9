package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
)

// say adds a line to the plan's description.
func (p *Plan) say(format string, args ...any) {
	p.lines = append(p.lines, safetext.SpellOut(fmt.Sprintf(format, args...)))
}

// add puts a migration in the plan, with the entry that starts the gateway unless the client has one.
func (p *Plan) add(m *migration, variables []string) error {
	if len(m.candidates) == 0 || !m.opts.selects(m.Client) {
		return nil
	}
	needsGateway := m.gateway() == nil
	for _, l := range m.lists() {
		if !m.owns(l) {
			continue
		}
		p.say("%s: %s", m.Name, l.path)
		s := step{Client: m.Name, Path: l.path, Key: l.key, Entry: m.name}
		for _, c := range m.candidates {
			if c.list.layer != l.layer || !slices.Equal(c.list.key, l.key) {
				continue
			}
			p.describe(c, m.opts)
			if c.moves {
				s.Moved = append(s.Moved, c.Server.Name)
			}
		}
		if len(s.Moved) == 0 {
			continue
		}
		s.AddedGateway, needsGateway = needsGateway, false
		if err := p.edit(s, l.data, m.entry(l.key, variables)); err != nil {
			return err
		}
		if m.opts.Project && isInGit(l.path) {
			p.say("  ! Warning: this file is shared through git. If you commit the change, others lose these servers,")
			p.say("    since the gateway's config is only on this machine.")
		}
	}
	for _, err := range m.unread {
		p.say("  ! Rules may have been missed: %v", err)
	}
	return nil
}

func (p *Plan) describe(c *candidate, opts Options) {
	p.secrets = append(p.secrets, c.Secrets...)
	switch name := c.Server.Name; {
	case c.Gateway:
		p.say("  = %s already starts the gateway", name)
		if opts.StateDir != "" && !slices.Contains(c.Server.Args, opts.StateDir) {
			p.say("    ! it may use another state folder than this terminal; add --state-dir %s to it", opts.StateDir)
		}
	case c.moves:
		p.say("  - %s moves behind the gateway", name)
		if opts.Project { // The file may be a stranger's, which the client would have asked about.
			p.say("    ! the gateway will use it without asking: %s", cmp.Or(c.Server.URL, commandLine(c.Server)))
		}
		for _, remark := range c.remarks {
			p.say("    ! %s", remark)
		}
	default:
		p.say("  = %s stays: %s", name, c.Stays)
	}
}

func commandLine(s config.Server) string {
	return strings.Join(append([]string{s.Command}, s.Args...), " ")
}

// edit plans a step in a client's file, on top of any earlier step in it. data is what the file holds now.
func (p *Plan) edit(s step, data []byte, gateway entry) error {
	for _, earlier := range p.changes {
		if earlier.Path == s.Path {
			data = earlier.after
		}
	}
	doc, err := open(s.Path, data, s.Key)
	if err != nil {
		return err
	}
	for _, name := range s.Moved {
		doc.remove(name)
	}
	if s.AddedGateway {
		if err := doc.add(s.Entry, gateway); err != nil {
			return err
		}
		p.say("  + %s %s", s.Entry, marshalJSON(gateway, "", ""))
	}
	p.changes = append(p.changes, change{s, data, doc.bytes()})
	return check(s.Path, doc.bytes(), s.Key)
}

// describeProjects mentions the servers that only init --project would move.
func (p *Plan) describeProjects(migrations []*migration) {
	for _, m := range migrations {
		if m.opts.Project || !m.opts.selects(m.Client) {
			continue
		}
		for _, l := range m.lists() {
			isNear := l.project == m.opts.Dir || len(l.layer.key) > 0 // or in the user's own file
			if !isNear || !l.source || l.project == "" {
				continue
			}
			moves, _ := m.moves(l) // init --project names the mistakes
			for _, move := range moves {
				if !move.Gateway && !move.Off {
					p.say("%s: %s is only for the project %s; init --project there moves it", m.Name, move.Server.Name, l.project)
				}
			}
		}
	}
}
