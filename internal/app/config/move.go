package config

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/base/toolname"
)

// A trial reads a file as if every variable were set, since a client's environment is not ours.
type trial struct{ variables []string }

func (t *trial) lookup(name string) string {
	t.variables = append(t.variables, name)
	if content := os.Getenv(name); content != "" {
		return content
	}
	return "http://unset.invalid/" + name // passes for a word, a path or a URL
}

// Try reads a config to compare it, never to run it: unset variables get stand-ins. It also
// returns the names of the variables that the config uses.
func Try(path string, data []byte) (c *Config, variables []string, err error) {
	var t trial
	c, err = decode(path, data, &t)
	return c, slices.Compact(slices.Sorted(slices.Values(t.variables))), err
}

// A List is a place where a client keeps servers.
type List struct {
	Client   string
	Path     string
	Key      []string  // from the top of the file
	Project  string    // the folder that its servers run in; empty for a user's list
	Settings []Setting // the client's files that apply to it, later ones winning
}

// A Move is an entry of a client's file, and its translation for a config of ours.
type Move struct {
	Server    Server     // as Try reads it from the client's file
	Entry     *yaml.Node // in our syntax, with no variable expanded
	Variables []string   // the names of those that it uses
	Secrets   []string
	Gateway   bool   // it starts contextweaver
	Off       bool   // its entry switches it off
	Stays     string // why it cannot move; empty if it can
}

// Matches reports whether s is the same server as the client's, whatever its timeout.
func (m *Move) Matches(s Server) bool {
	want := m.Server
	want.CallTimeout = s.CallTimeout
	if want.Name == s.Name && want.Prefix == want.ID+"__" { // its id depends on the other servers
		want.ID, want.Prefix = s.ID, s.ID+"__"
	}
	return reflect.DeepEqual(want, s)
}

// Exclude hides the tools that globs match, beside those that the entry hides.
func (m *Move) Exclude(globs []string) {
	for _, glob := range globs {
		if !slices.Contains(m.Server.ExcludeTools, glob) {
			m.Server.ExcludeTools = append(m.Server.ExcludeTools, glob)
			list := yamlMember(m.Entry, "exclude_tools")
			list.Kind = yaml.SequenceNode
			list.Content = append(list.Content, yamlText(glob))
		}
	}
}

// Moves translates the entries of a list. data is the content of its file.
func Moves(l List, data []byte) ([]Move, error) {
	root, mistake := parse(l.Path, data)
	if mistake != nil {
		return nil, report(l.Path, mistake)
	}
	file := newDecoder(l.Path, l.Client, nil)
	list := value{node: root, decoder: file, syntax: file.dialect.syntax, project: l.Project}
	// An edit needs maps with no repeated key, which members checks.
	for _, key := range l.Key {
		list.members()
		list = list.at(key)
	}
	list.members()
	if len(file.mistakes) > 0 {
		return nil, report(l.Path, file.mistakes...)
	}
	var moves []Move
	for _, entry := range list.servers() {
		entry.decoder = newDecoder(l.Path, l.Client, &trial{})
		moves = append(moves, move(entry, sharedBy(file.dialect, l.Settings...)))
	}
	return moves, nil
}

func move(v value, all shared) Move {
	s, _ := readServer(v, toolname.Server(v.key), all)
	if s.URL != "" && !v.has("cwd") {
		s.Dir = ""
	}
	m := Move{Server: s, Variables: v.trial.variables, Secrets: v.secrets.Values(), Gateway: s.isGateway()}
	m.Off = switchedOff(v)
	switch {
	case m.Off:
		m.Stays = "it is switched off"
	case s.Problem != nil:
		m.Stays = s.Problem.Error()
	case len(v.ignored) > 0:
		m.Stays = fmt.Sprintf("the gateway would drop its setting %q", shown(v.ignored[0]))
	case !isLoopback(cmp.Or(s.OAuth.RedirectURI, "http://localhost")):
		m.Stays = "its sign-in ends at an address on which the gateway cannot listen"
	default:
		t := translator{entry: v}
		m.Entry = t.server(s)
		m.Stays = t.obstacle
	}
	return m
}
