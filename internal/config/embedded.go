package config

import (
	"path/filepath"
	"time"

	"contextweaver/internal/serverid"
)

// Parse checks a config that a program gives as text. Relative paths in it are
// relative to the working directory. Every error is an [*Error].
func Parse(text string) (*Config, error) {
	const name = "config"
	root, mistake := parse(name, []byte(text))
	if mistake != nil {
		return nil, report(name, mistake)
	}
	abs, _ := filepath.Abs(name) // with no working directory, paths stay relative
	c, mistakes := decode(abs, root)
	if len(mistakes) > 0 {
		return nil, report(name, mistakes...)
	}
	return c, nil
}

// NewServer returns a server with the default settings, and no command or URL.
func NewServer(name string) Server {
	id := serverid.Of(name)
	return Server{
		Name: name, ID: id, Prefix: id + "__",
		IncludeTools: []string{"*"}, TrustAnnotations: true, CallTimeout: time.Minute,
	}
}
