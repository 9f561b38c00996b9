package install

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/toolname"
)

// A Server is what [Add] writes: a command with its environment, or a URL with its headers.
type Server struct {
	Name    string
	Command []string
	Env     map[string]string
	URL     string
	Headers map[string]string
}

// Add puts a server in the gateway's config, which it creates if need be. The rest of the file stays as it is.
func Add(path string, s Server) error {
	data, names, err := readOwn(path)
	if err != nil {
		return err
	}
	if taken, ok := named(names, s.Name); ok {
		return fmt.Errorf("%s has a server named %s; remove it first, or choose another name", path, taken)
	}
	before, _, err := config.Try(path, data)
	if err != nil {
		return err
	}
	e := entry{Env: s.Env, URL: s.URL, Headers: s.Headers}
	if len(s.Command) > 0 {
		e.Command, e.Args = s.Command[0], s.Command[1:]
	}
	if data, err = withEntry(path, data, s.Name, &e); err != nil {
		return err
	}
	after, _, err := config.Try(path, data)
	if err != nil {
		return fmt.Errorf("nothing was added, because the config would be wrong: %w", err)
	}
	if len(after.Servers) == len(before.Servers) {
		return fmt.Errorf("nothing was added, because %s would start the gateway itself", s.Name)
	}
	for _, added := range after.Servers {
		if added.Name == s.Name && added.Problem != nil {
			return fmt.Errorf("nothing was added, because the server could not start: %w", added.Problem)
		}
	}
	return writeFile(path, data, false)
}

// Remove takes a server, by its name or id, out of the gateway's config. The config may have mistakes,
// since removing the entry may be how they are mended.
func Remove(path, name string) error {
	data, names, err := readOwn(path)
	if err != nil {
		return err
	}
	found, ok := named(names, name)
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s has no servers; check --config", path)
	case !ok:
		return fmt.Errorf("%s has no server named %s, only %s", path, name, strings.Join(names, ", "))
	}
	if data, err = withEntry(path, data, found, nil); err != nil {
		return err
	}
	if isListed(path, data, found) {
		return fmt.Errorf("%s does not give %s one entry of its own; edit it by hand", path, found)
	}
	return writeFile(path, data, false)
}

// Servers returns the names of the servers in the gateway's config.
func Servers(path string) ([]string, error) {
	_, names, err := readOwn(path)
	return names, err
}

// readOwn returns the content of a config of ours, and the names of its servers.
func readOwn(path string) (data []byte, names []string, err error) {
	if data, err = readFile(path); err != nil {
		return nil, nil, err
	}
	file, err := config.ParseSettings(path, data)
	if client := file.Client(path); client != "" {
		err = fmt.Errorf("%s belongs to %s; change it there, or pass --config with a file of the gateway's", path, client)
	}
	return data, file.At(commonKey).Servers(), err
}

// named finds a name, or else the one whose id it is.
func named(names []string, name string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	for _, other := range names {
		if toolname.Server(other) == strings.ToLower(name) {
			return other, true
		}
	}
	return "", false
}

// withEntry adds an entry to a config in any format, or with nil removes one.
func withEntry(path string, data []byte, name string, e *entry) ([]byte, error) {
	if config.Format(path, data) == ".yaml" {
		if e == nil {
			return setYAML(data, nil, commonKey, name)
		}
		var value yaml.Node
		if err := value.Encode(e); err != nil {
			return nil, err
		}
		return setYAML(data, &value, commonKey, name)
	}
	doc, err := open(path, data, []string{commonKey})
	if err != nil {
		return nil, err
	}
	if e == nil {
		doc.remove(name)
	} else {
		err = doc.add(name, *e)
	}
	return doc.bytes(), err
}
