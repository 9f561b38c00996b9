package config

import (
	"strings"

	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/embedding/hub"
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
		"local":   func(v value) { p.Local = localModel(v) },
		"url":     func(v value) { p.URL = webURL(v.private()) },
		"model":   func(v value) { p.Model = v.text() },
		"api_key": func(v value) { p.APIKey = apiKey(v) },
	}
}

// localModel reads true, false, a model's name, or a folder.
func localModel(v value) string {
	word := v.word()
	switch {
	case strings.EqualFold(word, "true"):
		return hub.Default
	case word == "", strings.EqualFold(word, "false"):
		return ""
	case strings.HasPrefix(word, "."), strings.HasPrefix(word, "~"):
		return v.resolve(word)
	}
	return word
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
	switch {
	case p.Local == "" && p.URL == "":
		v.fail("needs `local: true`, or a url such as http://localhost:11434/v1")
	case p.Local != "" && p.URL != "":
		v.fail("has both local and url; keep one, or move one under alternatives")
	case p.Local != "" && p.Model != "":
		v.fail("has a model beside local; write `local: %s` instead", p.Model)
	}
}
