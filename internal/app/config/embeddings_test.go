package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/embedding/hub"
)

func TestEmbeddingProviders(t *testing.T) {
	t.Setenv("FIRST", "plain")
	t.Setenv("SECOND", "words")
	c := load(t, "c.yaml", `
embeddings:
  alternatives:
    local: {url: "http://localhost/v1", api_key: "${SECOND}"}
  url: https://example.com/v1
  model: small
  api_key: ${FIRST}`)
	want := []embedding.Endpoint{{Name: "default", URL: "https://example.com/v1", Model: "small", APIKey: "plain"}, {Name: "local", URL: "http://localhost/v1", Model: "", APIKey: "words"}}
	if !slices.Equal(c.Embeddings, want) {
		t.Errorf("got %v, want %v", c.Embeddings, want)
	}
	if !slices.Equal(c.Secrets, []string{"plain", "words"}) {
		t.Errorf("the secrets are %q", c.Secrets)
	}
	if env := c.Environ(Server{ID: "a"}); slices.Contains(env, "FIRST=plain") || slices.Contains(env, "SECOND=words") {
		t.Error("a server inherits a key")
	}
	if c := load(t, "c.yaml", `embeddings: {url: ""}`); c.Embeddings != nil {
		t.Errorf("an empty section gave %v", c.Embeddings)
	}
}

func TestLocalModel(t *testing.T) {
	for value, want := range map[string]string{"true": hub.Default, "True": hub.Default, "owner/name": "owner/name"} {
		if got := load(t, "c.yaml", "embeddings: {local: "+value+"}").Embeddings[0].Local; got != want {
			t.Errorf("%s: got %q", value, got)
		}
	}
	if c := load(t, "c.yaml", "embeddings: {local: ./mine}"); c.Embeddings[0].Local != filepath.Join(filepath.Dir(c.Path), "mine") {
		t.Errorf("a folder beside the config is %q", c.Embeddings[0].Local)
	}
	if c := load(t, "c.yaml", "embeddings: {local: false}"); c.Embeddings != nil {
		t.Errorf("false gave %v", c.Embeddings)
	}
}

func TestEmbeddingMistakes(t *testing.T) {
	for section, want := range map[string]string{
		`{url: "localhost:1"}`:                                          "http://",
		`{url: "http://a", api_key: "a\nb"}`:                            "single line",
		`{url: "http://a", alternatives: {b: {model: m}}}`:              "alternatives.b needs `local: true`, or a url",
		`{local: true, url: "http://a"}`:                                "both local and url",
		`{local: true, model: m}`:                                       "write `local: m`",
		`{url: "http://a", alternatives: {default: {url: "http://b"}}}`: "another name",
	} {
		_, err := Load(write(t, filepath.Join(t.TempDir(), "c.yaml"), "embeddings: "+section))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}
