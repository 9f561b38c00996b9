package config

import (
	"strings"

	"contextweaver/internal/search/embedding"
)

const defaultProvider = "default"

func (c *Config) readEmbeddings(v value) {
	inUse := embedding.Endpoint{Name: defaultProvider}
	var alternatives []embedding.Endpoint
	known := providerKeys(&inUse)
	known["alternatives"] = func(v value) { alternatives = alternativeProviders(v) }
	v.section(known)
	if inUse != (embedding.Endpoint{Name: defaultProvider}) || len(alternatives) > 0 {
		checkProvider(inUse, v)
		c.Embeddings = append([]embedding.Endpoint{inUse}, alternatives...)
	}
}

func alternativeProviders(v value) []embedding.Endpoint {
	var providers []embedding.Endpoint
	for _, m := range v.members() {
		if m.key == "" || m.key == defaultProvider {
			m.fail("needs another name; %q is the provider in use", defaultProvider)
		}
		p := embedding.Endpoint{Name: m.key}
		m.section(providerKeys(&p))
		checkProvider(p, m)
		providers = append(providers, p)
	}
	return providers
}

func providerKeys(p *embedding.Endpoint) keys {
	return keys{
		"url":     func(v value) { p.URL = webURL(v.private()) },
		"model":   func(v value) { p.Model = v.text() },
		"api_key": func(v value) { p.APIKey = apiKey(v) },
	}
}

func apiKey(v value) string {
	key := strings.TrimSpace(v.private().word())
	v.secrets.Add(key)
	if strings.ContainsAny(key, "\r\n") {
		v.fail("must be a single line")
	}
	return key
}

func checkProvider(p embedding.Endpoint, v value) {
	if p.URL == "" {
		v.fail("needs a url, such as http://localhost:11434/v1")
	}
}
