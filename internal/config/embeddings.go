package config

import "strings"

const defaultProvider = "default"

// Provider is an OpenAI-compatible endpoint for embeddings.
type Provider struct {
	Name   string // "default", or its key under alternatives
	URL    string // a base such as https://api.openai.com/v1, or the full path
	Model  string // empty for a server that has only one
	APIKey string // empty sends none
}

func (c *Config) readEmbeddings(v value) {
	inUse := Provider{Name: defaultProvider}
	var alternatives []Provider
	known := inUse.keys()
	known["alternatives"] = func(v value) { alternatives = alternativeProviders(v) }
	v.section(known)
	if inUse != (Provider{Name: defaultProvider}) || len(alternatives) > 0 {
		inUse.check(v)
		c.Embeddings = append([]Provider{inUse}, alternatives...)
	}
}

func alternativeProviders(v value) []Provider {
	var providers []Provider
	for _, m := range v.members() {
		if m.key == "" || m.key == defaultProvider {
			m.fail("needs another name; %q is the provider in use", defaultProvider)
		}
		p := Provider{Name: m.key}
		m.section(p.keys())
		p.check(m)
		providers = append(providers, p)
	}
	return providers
}

func (p *Provider) keys() keys {
	return keys{
		"url":     func(v value) { p.URL = webURL(v.private()) },
		"model":   func(v value) { p.Model = v.text() },
		"api_key": p.readKey,
	}
}

func (p *Provider) readKey(v value) {
	p.APIKey = strings.TrimSpace(v.private().word())
	v.secrets.add(p.APIKey)
	if strings.ContainsAny(p.APIKey, "\r\n") {
		v.fail("must be a single line")
	}
}

func (p *Provider) check(v value) {
	if p.URL == "" {
		v.fail("needs a url, such as http://localhost:11434/v1")
	}
}
