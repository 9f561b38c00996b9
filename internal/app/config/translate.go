package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// A translator rewrites a client's entry for a config of ours, and spells out what the client implied.
type translator struct {
	entry      value
	mayBeUnset bool   // it has met a variable with no default
	obstacle   string // what it could not rewrite
}

// server returns the translation of the entry, which was read as s.
func (t *translator) server(s Server) *yaml.Node {
	v := t.entry
	out := &yaml.Node{Kind: yaml.MappingNode}
	for _, n := range v.children {
		isTimeout := listed(n.key, "timeout tool_timeout_sec call_timeout startup_timeout_sec startup_timeout_ms")
		fallsBack := n.key == "type" && v.dialect.fallsBack && n.scalar == TransportHTTP // as we do with no type
		if !isTimeout && !fallsBack {
			*yamlMember(out, n.key) = *t.node(n, n.key)
		}
	}
	if v.project != "" && s.Command != "" {
		t.anchor(out)
	}
	if address := s.OAuth.RedirectURI; address != "" {
		setCallback(yamlMember(out, "oauth"), address)
	}
	if s.CallTimeout != NewServer("").CallTimeout {
		*yamlMember(out, "call_timeout") = *yamlText(FormatDuration(s.CallTimeout))
	}
	if t.mayBeUnset && !v.has(unsetKey) {
		unset := cmp.Or(v.dialect.unsetSetting, v.dialect.unset)
		*yamlMember(out, unsetKey) = *yamlText(unset)
	}
	return out
}

// setCallback replaces a port, whose meaning depends on the client, by the address that it stands for.
func setCallback(oauth *yaml.Node, address string) {
	var kept []*yaml.Node
	isSpeltOut := false
	for pair := range slices.Chunk(oauth.Content, 2) {
		isSpeltOut = isSpeltOut || listed(pair[0].Value, "redirect_uri redirectUri callback_url")
		if !listed(pair[0].Value, "callbackPort callback_port") {
			kept = append(kept, pair...)
		}
	}
	*oauth = yaml.Node{Kind: yaml.MappingNode, Content: kept}
	if !isSpeltOut {
		*yamlMember(oauth, "redirect_uri") = *yamlText(escape(address))
	}
}

// anchor makes a project's entry run in the project, and start its relative paths there.
func (t *translator) anchor(entry *yaml.Node) {
	v := t.entry
	resolve := func(path *yaml.Node) {
		if filepath.IsAbs(path.Value) || strings.HasPrefix(path.Value, "${") || strings.HasPrefix(path.Value, "~") {
			return
		}
		*path = *yamlText(filepath.Join(escape(v.project), path.Value))
	}
	program := yamlMember(entry, "command")
	if program.Kind == yaml.SequenceNode {
		program = program.Content[0]
	}
	if isPath(program.Value) && !v.has("cwd") { // with one, clients differ on where the path starts
		resolve(program)
	}
	if v.has("envFile") {
		resolve(yamlMember(entry, "envFile"))
	}
	for _, key := range []string{"read", "write"} {
		if v.at("sandbox").has(key) {
			for _, path := range yamlMember(yamlMember(entry, "sandbox"), key).Content {
				resolve(path)
			}
		}
	}
	resolve(yamlMember(entry, "cwd"))
}

// node translates a part of the entry, which lies under the entry's key.
func (t *translator) node(n *node, key string) *yaml.Node {
	switch n.kind {
	case kindText:
		return yamlText(t.text(n.scalar, key))
	case kindLiteral, kindNull:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.scalar}
	}
	out := &yaml.Node{Kind: yaml.SequenceNode}
	if n.kind == kindMap {
		out.Kind = yaml.MappingNode
	}
	for _, child := range n.children {
		if n.kind == kindMap {
			out.Content = append(out.Content, yamlText(child.key))
		}
		out.Content = append(out.Content, t.node(child, key))
	}
	return out
}

// text rewrites a text's references, and escapes what only we would take for one.
func (t *translator) text(text, key string) string {
	syntax := t.entry.syntax
	if syntax == noVariables {
		return escape(text)
	}
	literal := escape
	if syntax == ownVariables {
		literal = func(text string) string { return text }
	}
	var out strings.Builder
	end := 0
	for _, span := range references()[syntax].FindAllStringIndex(text, -1) {
		out.WriteString(literal(text[end:span[0]]) + t.reference(text[span[0]:span[1]], key))
		end = span[1]
	}
	return out.String() + literal(text[end:])
}

func (t *translator) reference(written, key string) string {
	v := t.entry
	ref := ownReference(written)
	name := strings.TrimPrefix(strings.Trim(ref, "${}"), "env:")
	content, predefined := v.predefined(name)
	isWorkspace := predefined && strings.HasPrefix(name, "workspace")
	switch {
	case isWorkspace && v.project != "":
		return escape(content)
	case isWorkspace:
		t.obstacle = "it uses " + ref + ", which only the client knows"
	case name != "" && !predefined && !strings.Contains(name, ":"):
		t.mayBeUnset = true
		// The client passes the gateway an unset variable as an empty one, so this could not be told later.
		leftAsText := v.dialect.unsetSetting != "" && !listed(key, "env headers")
		if _, set := os.LookupEnv(name); leftAsText && !set {
			t.obstacle = "it uses " + written + ", which is not set, and which only the client would leave as it is"
		}
	}
	return ref
}

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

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

// FormatDuration spells a duration as a person would in a config: 5m, not 5m0s.
func FormatDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func yamlText(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// yamlMember returns the value of a map's key, which it adds if need be.
func yamlMember(parent *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	value := &yaml.Node{}
	parent.Content = append(parent.Content, yamlText(key), value)
	return value
}
