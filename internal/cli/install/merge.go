package install

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/app/config"
)

// merge returns the gateway's config with a client's server in it. An error says why the server must stay.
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

// withEntry adds a server to a YAML config. It refuses where that would drop a part of the file.
func withEntry(data []byte, name string, entry *yaml.Node) ([]byte, error) {
	doc, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	root := doc.Content[0]
	servers := member(root, "mcpServers")
	mayBeMergedIn := servers.IsZero() && has(root, "<<")
	if servers.Kind == yaml.AliasNode || mayBeMergedIn {
		return nil, errors.New("the gateway's config takes mcpServers from an anchor; write them out")
	}
	if has(servers, name) {
		return nil, errors.New("the gateway's config has a switched-off entry of that name; remove or rename one")
	}
	*member(servers, name) = *entry
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(doc), encoder.Close())
	return out.Bytes(), err
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var doc yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	switch err := stream.Decode(&doc); {
	case errors.Is(err, io.EOF): // the parser drops the comments of a file with nothing else
		return &yaml.Node{Kind: yaml.DocumentNode, HeadComment: string(bytes.TrimSpace(data)), Content: []*yaml.Node{{}}}, nil
	case err != nil:
		return nil, err
	case !errors.Is(stream.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("the gateway's config has several YAML documents; remove the --- between them")
	}
	return &doc, nil
}

func has(parent *yaml.Node, key string) bool { return valueOf(parent, key) != nil }

func valueOf(parent *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	return nil
}

// member returns the value of a key, which it adds if need be. A null becomes a map.
func member(parent *yaml.Node, key string) *yaml.Node {
	parent.Kind = yaml.MappingNode
	parent.Tag, parent.Value, parent.Style = "", "", 0
	if value := valueOf(parent, key); value != nil {
		return value
	}
	value := &yaml.Node{}
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}
