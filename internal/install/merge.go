package install

import (
	"bytes"
	"errors"
	"slices"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/config"
)

// merge returns our config with a client's server in it. An error says why the server must stay.
func merge(path string, data []byte, m config.Move) ([]byte, error) {
	c, _, err := config.Try(path, data)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.Servers, m.Matches) {
		return data, nil
	}
	if slices.ContainsFunc(c.Servers, func(s config.Server) bool { return s.ID == m.Server.ID }) {
		return nil, errors.New("the gateway has a different server of that name; rename one")
	}
	if data, err = withEntry(data, m.Server.Name, m.Entry); err != nil {
		return nil, err
	}
	if c, _, err = config.Try(path, data); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.Servers, m.Matches) {
		return nil, errors.New("it would mean something else in the gateway's config, as a relative path does")
	}
	return data, nil
}

func withEntry(data []byte, name string, entry *yaml.Node) ([]byte, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if len(doc.Content) == 0 { // the parser drops the comments of a file with nothing else
		doc = yaml.Node{Kind: yaml.DocumentNode, HeadComment: string(bytes.TrimSpace(data)), Content: []*yaml.Node{{}}}
	}
	*member(member(doc.Content[0], "mcpServers"), name) = *entry
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&doc), encoder.Close())
	return out.Bytes(), err
}

// member returns the value of a key, which it adds if need be. A null becomes a map.
func member(parent *yaml.Node, key string) *yaml.Node {
	parent.Kind, parent.Tag, parent.Value, parent.Style = yaml.MappingNode, "", "", 0
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	value := &yaml.Node{}
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}
