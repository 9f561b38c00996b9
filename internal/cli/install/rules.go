package install

import (
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/toolname"
)

// An effect is what a rule does. Its text follows the name of the rule's file in a message.
type effect string

const (
	switchOff effect = "switches it off"
	hook      effect = "has a hook for its tools, which would no longer run"
	pick      effect = "picks among its tools for a profile"
	deny      effect = "denies"
	ask       effect = "asks before running"
	allow     effect = "allows"
)

// A rule is a client's setting that finds a server or its tools by name. Behind the gateway they
// have other names, so it would no longer apply.
type rule struct {
	effect    effect
	server    func(name string) bool // whether it is about a server; nil for a rule about tools
	tools     string                 // a glob over tools, as the client names them
	bare      bool                   // tools has no server's prefix, and holds for all the client's own
	sometimes bool                   // it is for only some agents, modes or arguments
}

// A verdict is what a client's rules mean for moving one server.
type verdict struct {
	exclude    []string // globs of denied tools, which the gateway can hide in the client's place
	restricted string   // a limit that the gateway cannot keep
	approved   string   // an approval that it cannot keep
	warning    string   // one given in passing, in some project, which is no reason to stay
}

// review applies the client's rules to a server's name.
func (p *profile) review(name string) (v verdict) {
	limited := false
	for l, r := range p.allRules {
		if r.server != nil {
			if r.server(name) {
				v.restricted = fmt.Sprintf("%s %s", l, r.effect)
			}
			continue
		}
		tools, exact := toolsOf(r.tools, p.prefix(name))
		if r.bare && p.hasServer(name) {
			tools, exact = r.tools, true
		}
		if tools == "" {
			continue
		}
		limited = limited || r.effect != allow
		says := fmt.Sprintf("%s %s %s", l, r.effect, r.tools)
		gatewayTools, _ := toolsOf(r.tools, p.prefix(entryName))
		switch {
		case tools == "*" && gatewayTools == "*": // it holds for the gateway as well
		case r.effect == allow && l.project != "":
			v.warning = says
		case r.effect == allow:
			v.approved = says
		case r.effect == deny && exact && tools != "*" && !r.sometimes && p.always(l):
			v.exclude = append(v.exclude, tools)
		default:
			v.restricted = says + ", and that permission cannot move"
		}
	}
	switch {
	case limited && v.approved == "": // an exception to a limit is more than a convenience
		v.approved, v.warning = v.warning, ""
	case !limited && p.runsUnasked:
		v.approved, v.warning = "", ""
	}
	return v
}

// allRules yields the rules of every layer.
func (p *profile) allRules(yield func(*layer, rule) bool) {
	if p.rules == nil {
		return
	}
	for _, l := range p.layers {
		for _, r := range p.rules(p.Client, l) {
			if !yield(l, r) {
				return
			}
		}
	}
}

// prefix returns what the client puts before the names of a server's tools.
func (c Client) prefix(server string) string { return fmt.Sprintf(c.toolPrefix, server) }

// toolsOf returns the part of a glob that is about the tools behind a prefix, or "" if it matches
// none. Where a wildcard reaches into the prefix, that part cannot be told exactly.
func toolsOf(glob, prefix string) (tools string, exact bool) {
	glob, prefix = asClientsSpell(glob), strings.ToLower(toolname.Clean(prefix))
	folded := strings.ToLower(glob)
	if strings.HasPrefix(folded, prefix) {
		return glob[len(prefix):], true
	}
	wildcard := strings.IndexAny(glob, "*?")
	if wildcard < 0 || !strings.HasPrefix(prefix, folded[:wildcard]) {
		return "", false
	}
	return glob[wildcard:], glob[wildcard:] == "*"
}

// asClientsSpell replaces what clients do not allow in a tool's name, but for wildcards.
func asClientsSpell(glob string) string {
	return strings.Map(func(r rune) rune {
		if toolname.IsNameRune(r) || r == '*' || r == '?' {
			return r
		}
		return '_'
	}, glob)
}

// objection says why a client must not get s through the gateway: it would then have a server or a
// tool that the user has kept from it.
func (m *migration) objection(s config.Server) string {
	v := m.review(s.Name)
	if v.restricted != "" {
		return v.restricted
	}
	hidden := v.exclude
	for _, own := range m.candidates {
		offersMore := !slices.Equal(own.Server.IncludeTools, []string{"*"}) && !isSubset(s.IncludeTools, own.Server.IncludeTools)
		switch {
		case !strings.EqualFold(own.Server.Name, s.Name):
		case own.Off:
			return fmt.Sprintf("%s %s", own.list.layer, switchOff)
		case offersMore:
			return fmt.Sprintf("%s allows only some of its tools", own.list.layer)
		default:
			hidden = append(hidden, own.Server.ExcludeTools...)
		}
	}
	if !isSubset(hidden, s.ExcludeTools) {
		return "its settings deny some of its tools"
	}
	return ""
}

func isSubset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(whole, item) })
}
