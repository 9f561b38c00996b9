package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/mcp/confine"
)

func TestSandbox(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for sandbox, want := range map[string]*confine.Policy{
		`{read: [~/docs], write: ["~"]}`: {Read: []string{filepath.Join(home, "docs")}, Write: []string{home}},
		`{network: false}`:               {Offline: true},
		`{}`:                             {},
		`true`:                           nil,
		`workspace-write`:                nil,
		`{filesystem: {allowWrite: [a]}, network: {allowedDomains: [b]}}`: nil,
	} {
		c, err := Parse("mcpServers: {a: {command: x, sandbox: " + sandbox + "}}")
		if err != nil {
			t.Fatal(sandbox, err)
		}
		if s := c.Servers[0]; !s.Sandbox.Equal(want) || s.ForeignSandbox != (want == nil) || s.Problem != nil {
			t.Errorf("%s: %+v", sandbox, s)
		}
	}
}

func TestAMistakeInASandboxStopsTheServer(t *testing.T) {
	for entry, want := range map[string]string{
		`command: x, sandbox: {reads: [a]}`:                   `did you mean "read"`,
		`command: x, sandbox: {read: a}`:                      "must be a list",
		`command: x, sandbox: {read: [""]}`:                   "must be a path",
		`command: x, sandbox: {read: [a], network: {a: b}}`:   "true or false",
		`url: "http://localhost/", sandbox: {network: false}`: "reached by its url",
	} {
		c, err := Parse("mcpServers: {a: {" + entry + "}}")
		if err == nil {
			err = c.Servers[0].Problem
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", entry, err, want)
		}
	}
}
