package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMoveAndUndoAfterAnEdit(t *testing.T) {
	for _, tt := range []struct{ client, file, key, text, entry, edit string }{
		{"codex", ".codex/config.toml", "mcp_servers", "\ufeff# mine\r\n[mcp_servers.a]\r\ncommand = 'run-a'\r\nargs = [\r\n '${X}',\r\n]\r\nenv_vars = ['A_TOKEN']\r\n[mcp_servers.b]\r\ncommand = 'run-b'\r\nenabled = false\r\n", "env_vars = ['A_TOKEN']\r\n", "# edit\r\n"},
		{"gemini", ".gemini/settings.json", "mcpServers", `{"mcpServers": { // mine
"a": {"command": "run-a", "env": {"T": "$A_TOKEN"}}, "b": {"command": "run-b", "trust": true}}}`, `"${A_TOKEN}"`, "// edit\n"},
		{"opencode", "opencode.json", "mcp", `{"mcp": { /* mine */ "a": {"type": "local", "command": ["run-a", "{env:A_TOKEN}"], "timeout": 500}, "b": {"command": ["./run-b"]}}}`, `"local"`, "// edit\n"},
	} {
		t.Run(tt.client, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("A_TOKEN", "hunter22")
			path := filepath.Join(home, tt.file)
			opts := Options{[]Client{{tt.client, path, tt.key}}, filepath.Join(home, "cw", "config.yaml"), "/bin/contextweaver"}
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			apply := func(p *Plan, err error) {
				t.Helper()
				must(err)
				must(p.Skipped)
				must(p.Apply())
			}
			expect := func(path, absent string, parts ...string) []byte {
				t.Helper()
				data, err := os.ReadFile(path)
				must(err)
				for _, part := range parts {
					if !strings.Contains(string(data), part) || strings.Contains(string(data), absent) {
						t.Fatalf("want %q and no %q in\n%s", part, absent, data)
					}
				}
				return data
			}
			must(writeFile(path, []byte(tt.text), false))
			must(writeFile(opts.Config, []byte("# ours\n"), false))
			apply(Prepare(opts))
			expect(opts.Config, "hunter22", "# ours", "run-a", "A_TOKEN")
			moved := expect(path, "run-a", "mine", "run-b", tt.entry)
			must(writeFile(path, append(moved, tt.edit...), false))
			apply(PrepareUndo(opts))
			expect(path, entryName, "mine", "run-a", "run-b", tt.edit)
		})
	}
}

func TestRemovingTheLastEntryLeavesNoComma(t *testing.T) {
	doc, err := openJSON([]byte(`{"mcp": {"a": {} , "b": {}}}`), "mcp")
	if err != nil {
		t.Fatal(err)
	}
	doc.remove("b")
	if got, want := string(doc.bytes()), `{"mcp": {"a": {} }}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
