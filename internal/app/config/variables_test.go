package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestExpansion(t *testing.T) {
	t.Setenv("A", "${B}")
	t.Setenv("EMPTY", "")
	c := load(t, "c.yaml", `mcpServers: {a: {command: x, args: ["${A}", "${EMPTY}", "${EMPTY:-d}", "$${A}", "$A ${1} ${f%.go} ${", 0755]}}`)
	want := []string{"${B}", "", "d", "${A}", "$A ${1} ${f%.go} ${", "0755"}
	if s := c.Servers[0]; !slices.Equal(s.Args, want) || s.Problem != nil {
		t.Errorf("got %q, %v; want %q", s.Args, s.Problem, want)
	}
}

func TestAnUnsetVariableDisablesOneServer(t *testing.T) {
	c := load(t, "c.yaml", `mcpServers:
  a: {url: "${NO_HOST}/mcp"}
  b: {command: "${NO_PROGRAM}"}
  c: {command: x, env: {K: "${input:key}"}}
  d: {command: x}`)
	for i, want := range []string{":2: mcpServers.a.url uses the variable NO_HOST", "NO_PROGRAM", "${input:", "<nil>"} {
		if got := fmt.Sprint(c.Servers[i].Problem); !strings.Contains(got, want) {
			t.Errorf("server %d has the problem %q, want %q", i, got, want)
		}
	}
}

func TestEnviron(t *testing.T) {
	for _, name := range []string{"X_A", "X_B", "X_BOTH", "X_DB", "X_FREE", "X_TOKEN", "X_LEVEL", "HOME"} {
		t.Setenv(name, "outer")
	}
	c := load(t, "c.yaml", `
store: {url: "postgres://u:${X_DB}@h/db"}
mcpServers:
  a: {command: x, args: ["${X_A}", "${X_BOTH}", "${HOME}"], env: {X_TOKEN: inner, X_LEVEL: inner}}
  b: {command: x, args: ["${X_B}", "${X_BOTH}"]}`)
	for i, want := range []string{
		"HOME=outer X_A=outer X_BOTH=outer X_FREE=outer X_LEVEL=inner X_TOKEN=inner",
		"HOME=outer X_B=outer X_BOTH=outer X_FREE=outer X_LEVEL=outer",
	} {
		got := slices.DeleteFunc(c.Environ(c.Servers[i]), func(entry string) bool {
			return !strings.HasSuffix(entry, "=outer") && !strings.HasSuffix(entry, "=inner")
		})
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("server %d gets %q, want %q", i, got, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	t.Setenv("MY_TOKEN", "from-a-variable")
	t.Setenv("COLOUR", "teal")
	c := load(t, "c.yaml", `
store: {url: "postgres://me:p%40ss@db:5432/app?sslmode=require"}
mcpServers:
  a:
    command: x
    args: [--api-key, flag-value, --password=joined, --port, 8080, "${MY_TOKEN}", "@scope/server-everything@2025.1.1", "host=db password=in-dsn", "https://example.com/docs"]
    env:
      PGPASSWORD: hunter2
      OPAQUE: 3f9c2b7e-41d8-4a6b-9e0f-7c5d1a2b8e34
      AWS_SECRET_ACCESS_KEY: /k7MDeng2bPx9fiCY4xam1
      HEADERS: '{"X-Api-Key": "in-json", "Accept": "text/plain"}'
      COLOUR: ${COLOUR}
      USE_AUTH: true
      AUTH_MODE: interactive
      MAX_TOKENS: 4096
      MODEL: gpt-4o-mini-2024-07-18
      TOKEN_FILE: secret.txt
      GOOGLE_APPLICATION_CREDENTIALS: /etc/keys/a1b2c3d4e5f6.json
  b:
    url: https://example.com/s/Zm9vYmFy1234567890abcd/mcp?apiKey=in-query&region=europe
    headers: {Authorization: Bearer in-a-header, Content-Type: application/json}`)
	want := []string{
		"p%40ss", "p@ss", "flag-value", "joined", "from-a-variable", "in-dsn", "hunter2", "3f9c2b7e-41d8-4a6b-9e0f-7c5d1a2b8e34",
		"/k7MDeng2bPx9fiCY4xam1", "in-json", "Zm9vYmFy1234567890abcd", "in-query", "Bearer in-a-header", "in-a-header",
	}
	if diff := cmp.Diff(want, c.Secrets, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Error(diff)
	}
}
