package install

import (
	"errors"
	"slices"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/app/config"
)

// merge returns the gateway's config with a client's server in it. An error says why the server must stay.
func merge(path string, data []byte, m *config.Move) ([]byte, error) {
	c, _, err := config.Try(path, data)
	if err != nil {
		return nil, err
	}
	hasSameName := func(s config.Server) bool { return s.Name == m.Server.Name }
	switch i := slices.IndexFunc(c.Servers, m.Matches); {
	case i >= 0 && c.Servers[i].CallTimeout >= m.Server.CallTimeout:
		return data, nil
	case i >= 0: // another client had it, with less patience
		timeout := &yaml.Node{Kind: yaml.ScalarNode, Value: config.FormatDuration(m.Server.CallTimeout)}
		data, err = setYAML(data, timeout, commonKey, m.Server.Name, "call_timeout")
	case slices.ContainsFunc(c.Servers, hasSameName):
		return nil, errors.New("the gateway has a different server of that name; rename one")
	case isListed(path, data, m.Server.Name):
		return nil, errors.New("the gateway's config has a switched-off entry of that name; remove or rename one")
	default:
		data, err = setYAML(data, m.Entry, commonKey, m.Server.Name)
	}
	if err != nil {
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

// isListed reports whether the gateway's config has an entry of that name, even a switched-off one.
func isListed(path string, data []byte, name string) bool {
	file, _ := config.ParseSettings(path, data) // what cannot be parsed lists nothing
	return slices.Contains(file.At(commonKey).Servers(), name)
}
