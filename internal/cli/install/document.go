package install

import "contextweaver/internal/app/config"

// A document is a file in JSON or TOML, open for changes to one list of servers.
type document interface {
	remove(name string)
	add(name string, e entry) error
	// restore copies an entry from an earlier version of the same file.
	restore(name string, earlier document)
	has(name string) bool
	bytes() []byte
}

// open opens the list under key in the content of a file.
func open(path string, data []byte, key []string) (document, error) {
	if err := check(path, data, key); err != nil {
		return nil, err
	}
	if config.Format(path, data) == ".toml" {
		return openTOML(data, key[0])
	}
	return openJSON(path, data, key)
}

// check finds a file's mistakes. Unlike the parsers' own errors, its error quotes no value.
func check(path string, data []byte, key []string) error {
	_, err := config.Moves(config.List{Path: path, Key: key}, data)
	return err
}
