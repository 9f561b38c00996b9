package dashboard

import (
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/roster"
	"contextweaver/internal/govern/pin"
)

// A fleetState is the servers as agents have them.
type fleetState struct {
	// Gateways are those that serve agents, or the last that did.
	Gateways []roster.Gateway
	Servers  []*serverState
	Store    string // "ok", or what is wrong with it
	Holding  bool   // changed tools are kept from agents
}

// Running reports whether any gateway serves agents now.
func (f fleetState) Running() bool { return len(f.Gateways) > 0 && !f.Gateways[0].Ended }

type serverState struct {
	Name string
	// Copies are how it is at each gateway.
	Copies []serverCopy
	// Own is how it is in this process. It is nil for a server of another config.
	Own    *builtin.ServerHealth
	Tools  []*catalog.Tool
	Change *pin.Change
	// MayTrust says that the visitor may accept Change.
	MayTrust bool
}

type serverCopy struct {
	roster.Server
	Gateway *roster.Gateway
}

// Worst returns the running copy that most needs attention, or nil if none is running.
func (s *serverState) Worst() *serverCopy {
	for _, state := range []string{roster.Down, roster.Starting, roster.Up} {
		i := slices.IndexFunc(s.Copies, func(c serverCopy) bool { return c.State == state && !c.Gateway.Ended })
		if i >= 0 {
			return &s.Copies[i]
		}
	}
	return nil
}

// ToolCount returns the most that any copy has.
func (s *serverState) ToolCount() (count int) {
	for _, c := range s.Copies {
		count = max(count, c.Tools)
	}
	if s.Copies == nil && s.Own != nil {
		return s.Own.Tools
	}
	return count
}

// fleetState has the servers of this config that the visitor may know of.
// The local owner also gets, after them, those that only other gateways have.
func (d *dashboard) fleetState(r request) (f fleetState, err error) {
	byName := map[string]*serverState{}
	server := func(name string) *serverState {
		if byName[name] == nil {
			byName[name] = &serverState{Name: name}
			f.Servers = append(f.Servers, byName[name])
		}
		return byName[name]
	}
	health := d.Health(r.Context(), r.who)
	f.Store = health.Store
	for _, own := range health.Servers {
		server(own.Name).Own = &own
	}
	if f.Gateways, err = d.Roster.List(r.Context()); err != nil {
		return f, err
	}
	for i, g := range f.Gateways {
		for _, s := range g.Servers {
			// The owner's other configs may share the store, and are none of a team's business.
			if d.Local || byName[s.Name] != nil {
				server(s.Name).Copies = append(server(s.Name).Copies, serverCopy{s, &f.Gateways[i]})
			}
		}
	}
	f.Holding = d.Config().Guard.ChangedTools == config.ChangedToolsHold
	changes, err := d.changes(r)
	for _, change := range changes {
		server(change.Server).Change = &change
		server(change.Server).MayTrust = d.mayTrust(r.who)
	}
	return f, err
}

func (d *dashboard) servers(r request) (any, error) {
	f, err := d.fleetState(r)
	for _, listed := range d.Tools(r.Context(), r.who) {
		if i := slices.IndexFunc(f.Servers, func(s *serverState) bool { return s.Name == listed.Name }); i >= 0 {
			f.Servers[i].Tools = listed.Tools
		}
	}
	return f, err
}
