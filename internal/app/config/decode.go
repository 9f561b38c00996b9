package config

import (
	"path/filepath"

	"contextweaver/internal/base/secret"
)

// decoder gathers what reading a tree yields.
type decoder struct {
	config   *Config
	dialect  dialect
	mistakes []*Error
	secrets  secret.Set
	expanded int    // bytes that variables have added
	trial    *trial // nil unless the file is read only to be compared

	// Of the server that is being read:
	missing string   // an unset variable that did not disable it
	ignored []string // the keys that ask for something which we do not do
}

func newDecoder(path, client string, t *trial) *decoder {
	c := Default()
	c.Path, c.users = path, map[string][]string{}
	return &decoder{config: c, dialect: dialects[client], secrets: secret.Set{}, trial: t}
}

// decode checks the content of the file that errors will call name. t may be nil.
func decode(name string, data []byte, t *trial) (*Config, error) {
	root, mistake := parse(name, data)
	if mistake != nil {
		return nil, report(name, mistake)
	}
	path, err := filepath.Abs(name)
	if err != nil {
		path = name // with no working directory, paths stay relative
	}
	d := newDecoder(path, clientOf(path, root), t)
	d.config.read(value{node: root, decoder: d})
	if len(d.mistakes) > 0 {
		return nil, report(name, d.mistakes...)
	}
	return d.config, nil
}

func (c *Config) read(top value) {
	top.sharedSection(c.keys(), keys{codexKey: skip, "model": skip}, map[string]string{
		"firewall": "threshold_bytes code_bytes budget_tokens max_result_bytes exempt",
		"guard":    "changed_tools",
		"store":    "retention max_bytes",
		"a server": "include_tools exclude_tools read_only_tools trust_annotations call_timeout per_principal",
	})
	top.project = projectOf(c.Path)
	c.readServers(top)
	if policies := top.at("policies"); policies.kind != kindNull {
		c.readPolicies(policies)
	}
	c.readPrincipals(top.at("principals"))
	c.Secrets = top.secrets.Values()
}

// keys lists the top level of a config. A new section is a line here and a file of its own.
func (c *Config) keys() keys {
	return keys{
		commonKey:    skip, // read with the clients' lists of servers
		"catalogs":   func(v value) { c.Catalogs = listOf(v, value.file) },
		"mode":       c.readMode,
		"pinned":     func(v value) { c.Pinned = listOf(v, value.text) },
		"workspace":  func(v value) { c.Workspace = v.text() },
		"builtins":   func(v value) { c.Builtins = listOf(v, builtinGroup) },
		"firewall":   c.Firewall.read,
		"guard":      c.Guard.read,
		"store":      c.Store.read,
		"policies":   skip, // read after guard, which has their labels
		"principals": skip, // read after oidc, which their claims need
		"oidc":       c.readOIDC,
		"tls":        c.readTLS,
		"embeddings": c.readEmbeddings,
	}
}

func skip(value) {}

func (c *Config) readMode(v value) {
	if v.kind != kindMap || !v.dialect.client { // opencode keeps its agents there
		c.Mode = v.oneOf(ModeGateway, ModeTransparent)
	}
}

func builtinGroup(v value) string { return v.oneOf("context", "episodes", "admin") }
