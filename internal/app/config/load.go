package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Load reads and checks the config that [File] finds. If nobody named a file and the usual one
// does not exist, it returns [Default]. Every error is an [*Error].
func Load(flag string) (*Config, error) {
	path, named := File(flag)
	if _, err := os.Lstat(path); !named && (path == "" || errors.Is(err, fs.ErrNotExist)) {
		return Default(), nil
	}
	data, err := read(path)
	if err != nil {
		return nil, report(path, errorAt(0, "cannot read the config: %v; check --config and CONTEXTWEAVER_CONFIG", withoutPath(err)))
	}
	return decode(path, data, nil)
}

// Parse checks a config that a program gives as text. Relative paths in it are
// relative to the working directory. Every error is an [*Error].
func Parse(text string) (*Config, error) { return decode("config", []byte(text), nil) }

// read returns enough of a file's bytes to tell whether it is too large.
func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBytes+1))
}
