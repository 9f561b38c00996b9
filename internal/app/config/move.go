package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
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

// A Move is an entry of a client's file, and its translation for a config of ours.
type Move struct {
	Server    Server     // as Try reads it from the client's file
	Entry     *yaml.Node // in our syntax, with no variable expanded
	Variables []string   // the names of those that it uses
	Secrets   []string
	Gateway   bool   // it starts contextweaver
	Stays     string // why it cannot move; empty if it can
}

// Matches reports whether s is the same server as the client's.
func (m Move) Matches(s Server) bool { return reflect.DeepEqual(m.Server, s) }

// Moves translates the entries that a client's file lists under key.
func Moves(path string, data []byte, key string) ([]Move, error) {
	root, mistake := parse(path, data)
	if mistake != nil {
		return nil, report(path, mistake)
	}
	file := newDecoder(path, root, nil)
	top := value{node: root, decoder: file, syntax: file.dialect.syntax}
	top.members() // finds a file that is no map, and repeated keys
	list := top.at(key).members()
	if len(file.mistakes) > 0 {
		return nil, report(path, file.mistakes...)
	}
	var moves []Move
	for _, entry := range list {
		entry.decoder = newDecoder(path, root, &trial{})
		moves = append(moves, move(root, entry))
	}
	return append(moves, projectServers(root)...), nil
}

// projectServers lists what Claude Code keeps for single projects, where it adds a server by default.
// None of them moves, since all projects would then get it.
func projectServers(root *node) (moves []Move) {
	for _, project := range root.member("projects").children {
		for _, entry := range project.member(commonKey).children {
			if entry.key != program {
				moves = append(moves, Move{Server: NewServer(entry.key), Stays: "it is only for the project " + project.key})
			}
		}
	}
	return moves
}

func move(root *node, v value) Move {
	s, wanted := readServer(v, sharedTimeout(value{node: root, decoder: v.decoder}))
	m := Move{Server: s, Variables: v.trial.variables, Secrets: v.secrets.Values(), Gateway: s.isGateway()}
	m.Entry = v.translated(v.node, &m)
	if s.CallTimeout != NewServer("").CallTimeout && !v.has("call_timeout") {
		m.Entry.Content = append(m.Entry.Content, yamlText("call_timeout"), yamlText(s.CallTimeout.String()))
	}
	switch lost := lostKey(v.node); {
	case m.Stays != "":
	case len(v.mistakes) > 0:
		m.Stays = v.mistakes[0].Cause
	case !wanted || filteredOut(root, v.key):
		m.Stays = "it is switched off"
	case filteredOut(root, program):
		m.Stays = "the client's settings would not allow a server named " + program
	case s.Problem != nil:
		m.Stays = s.Problem.Error()
	case lost != "":
		m.Stays = fmt.Sprintf("the gateway would drop its setting %q", shown(lost))
	}
	return m
}

// filteredOut reports whether a file's settings switch a server off by name, if only in one project.
func filteredOut(root *node, name string) bool {
	filters := root.member(opencodeKey)
	allowed := filters.member("allowed")
	notAllowed := allowed.kind == kindList && !allowed.lists(name)
	excluded := filters.member("excluded").lists(name)
	disables := func(project *node) bool { return project.member("disabledMcpServers").lists(name) }
	return notAllowed || excluded || slices.ContainsFunc(root.member("projects").children, disables)
}

// lostKey returns a key of an entry that asks for something which we would ignore.
func lostKey(entry *node) string {
	s := &Server{}
	ours, theirs := s.keys(), s.clientKeys()
	for _, n := range entry.children {
		isFalse := n.kind == kindLiteral && n.scalar == "false"
		isEmpty := n.scalar == "" && len(n.children) == 0
		known := ours[n.key] != nil || theirs[n.key] != nil
		harmless := listed(n.key, "enabled description source gallery version")
		if !isFalse && !isEmpty && !known && !harmless {
			return n.key
		}
	}
	return ""
}

func yamlText(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// translated returns a part of a server's entry in our syntax.
func (v value) translated(n *node, m *Move) *yaml.Node {
	switch n.kind {
	case kindText:
		return yamlText(v.inOwnSyntax(n.scalar, m))
	case kindLiteral, kindNull:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.scalar}
	}
	out := &yaml.Node{Kind: yaml.SequenceNode}
	if n.kind == kindMap {
		out.Kind = yaml.MappingNode
	}
	for _, child := range n.children {
		if n == v.node && child.key == "type" && v.dialect.fallsBack && child.scalar == TransportHTTP {
			continue // with no type, we fall back too
		}
		if n.kind == kindMap {
			out.Content = append(out.Content, yamlText(child.key))
		}
		out.Content = append(out.Content, v.translated(child, m))
	}
	return out
}

// inOwnSyntax rewrites a text's references, and escapes what only we would take for one.
func (v value) inOwnSyntax(text string, m *Move) string {
	var spans [][]int
	if v.syntax != noVariables {
		spans = references()[v.syntax].FindAllStringIndex(text, -1)
	}
	literal := func(text string) string {
		if v.syntax == ownVariables {
			return text
		}
		return strings.ReplaceAll(text, "${", "$${")
	}
	var out strings.Builder
	end := 0
	for _, span := range spans {
		ref := ownReference(text[span[0]:span[1]])
		if strings.HasPrefix(ref, "${workspace") {
			m.Stays = "it uses " + ref + ", which only the client knows"
		}
		out.WriteString(literal(text[end:span[0]]) + ref)
		end = span[1]
	}
	return out.String() + literal(text[end:])
}

func ownReference(ref string) string {
	_, inner, braced := strings.Cut(ref, "{")
	name, _ := strings.CutPrefix(inner, "env:")
	switch {
	case inner == "" && braced: // the escape $${
		return ref
	case !braced:
		return "${" + strings.Trim(ref, "$%") + "}"
	case strings.ContainsAny(name, ".()-"): // such a name needs its env:
		return "${" + inner
	}
	return "${" + name
}
