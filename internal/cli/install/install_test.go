package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A home is a user's folders, with every client's file where that client keeps it.
type home struct {
	*testing.T
	dir  string
	opts Options
}

// newHome makes a home with files, each given as a path and a content. In both, ~ is the home.
// The working directory is ~/work.
func newHome(t *testing.T, files ...string) home {
	dir := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"} {
		t.Setenv(name, dir)
	}
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "CURSOR_CONFIG_DIR", "MCP_TOOL_TIMEOUT", "COPILOT_HOME", "OPENCODE_PURE", prefixVariable,
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION", "VSCODE_APPDATA", "VSCODE_PORTABLE",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("A_TOKEN", "hunter22")
	h := home{t, dir, Options{Dir: filepath.Join(dir, "work"), Config: filepath.Join(dir, "cw", "config.yaml"), Program: "/bin/contextweaver"}}
	for file := range slices.Chunk(files, 2) {
		h.write(h.expand(file[0]), h.expand(file[1]))
	}
	h.findClients()
	return h
}

func (h *home) findClients() {
	var err error
	h.opts.Clients, err = Clients()
	h.must(err)
}

func (h home) expand(text string) string {
	return strings.ReplaceAll(text, "~", filepath.ToSlash(h.dir))
}

func (h home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h home) path(client string) string {
	return h.opts.Clients[slices.IndexFunc(h.opts.Clients, func(c Client) bool { return c.Name == client })].files[0]
}

func (h home) write(path, text string) { h.must(writeFile(path, []byte(text), false)) }

func (h home) read(path string) string {
	data, err := readFile(path)
	h.must(err)
	return string(data)
}

// apply carries out a plan, and returns what it said.
func (h home) apply(p *Plan, err error) string {
	h.Helper()
	h.must(err)
	h.must(errors.Join(p.Skipped, p.Apply()))
	return p.String()
}

func (h home) expect(text, absent string, parts ...string) {
	h.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) || strings.Contains(text, absent) {
			h.Fatalf("want %q and no %q in\n%s", part, absent, text)
		}
	}
}

// In each sample, the server a moves and b stays.
var samples = []struct{ client, text, entry, why string }{
	{"claude-desktop", `{"globalShortcut": "mine", "mcpServers": {
	"a": {"command": "run-a", "args": ["C:\\Zoë\\${x}"], "env": {"A_TOKEN": "abcd", "PORT": "0080", "PEM": "x\n y\n"}},
	"b": {"command": "run-b", "autoApprove": ["rm"]}}}`, `"serve"`, `drop its setting "autoApprove"`},
	{"claude-code", `{"theme": "mine", "projects": {"/src": {"history": ["\ud83d"], "mcpServers": {"b": {"command": "run-b"}}}},
"mcpServers": {"a": {"type": "http", "url": "http://127.0.0.1/run-a", "headers": {"Authorization": "Bearer ${A_TOKEN}"}}}}`, `"serve"`, "b is only for the project /src"},
	{"windsurf", `{"mine": 1, "mcpServers": {"b": {"command": "run-b", "disabled": true},
"a": {"serverUrl": "http://127.0.0.1/run-a", "headers": {"Key": "${env:A_TOKEN}"}, "disabledTools": ["x"]}}}`, `"${env:A_TOKEN}"`, "switched off"},
	{"zed", `// mine
{"context_server_timeout": 120, "context_servers": {
    "b": {"source": "extension", "settings": {"name": "run-b"}},
    "a": {"command": {"path": "run-a", "env": {"A_TOKEN": "abcd"}}, "settings": {}},
  },
} // the end`, `"serve"`, "only its client can start it"},
	{"codex", "# mine\n[mcp_servers.a]\ncommand = 'run-a'\nargs = [\n '${X}',\n]\nenv_vars = ['A_TOKEN']\n[mcp_servers.b]\ncommand = 'run-b'\nenabled = false", "env_vars = ['A_TOKEN']", "switched off"},
	{"gemini", `{"mcpServers": { // mine
"a": {"command": "run-a", "env": {"T": "$A_TOKEN"}}, "b": {"command": "run-b", "trust": true}}}`, `"${A_TOKEN}"`, `"trust"`},
	{"opencode", `{"mcp": { /* mine */ "a": {"type": "local", "command": ["run-a", "{env:A_TOKEN}"], "timeout": 500}, "b": {"command": ["./run-b"]}}}`, `"local"`, "relative path"},
}

func TestMoveAndUndo(t *testing.T) {
	for _, sample := range samples {
		for saved, text := range map[string]string{
			"plain":      sample.text,
			"by Notepad": "\ufeff" + strings.ReplaceAll(sample.text+"\n", "\n", "\r\n"),
		} {
			t.Run(sample.client+" "+saved, func(t *testing.T) {
				h := newHome(t)
				path := h.path(sample.client)
				h.write(path, text)
				h.write(h.opts.Config, "# gatewayConfig\n")
				h.expect(h.apply(Prepare(h.opts)), "hunter22", "a moves", sample.why)
				h.expect(h.read(h.opts.Config), "hunter22", "# gatewayConfig", "run-a", "A_TOKEN")
				moved := h.read(path)
				h.expect(moved, "run-a", "mine", "run-b", sample.entry)
				if strings.Contains(text, "\r") && strings.Count(moved, "\n") != strings.Count(moved, "\r\n") {
					t.Errorf("line ends are mixed in %q", moved)
				}
				h.apply(PrepareUndo(h.opts))
				if h.read(path) != text || h.read(h.opts.Config) != "# gatewayConfig\n" {
					t.Fatalf("undone, the files are\n%s\n%s", h.read(path), h.read(h.opts.Config))
				}

				h.apply(Prepare(h.opts))
				h.write(path, strings.Replace(moved, "mine", "edited", 1))
				h.apply(PrepareUndo(h.opts))
				h.expect(h.read(path), entryName, "edited", "run-a", "run-b")
			})
		}
	}
}

func TestAClientPassesOnTheVariablesOfLaterClients(t *testing.T) {
	h := newHome(t)
	h.write(h.path("codex"), "[mcp_servers.a]\ncommand = 'a'")
	h.write(h.path("gemini"), `{"mcpServers": {"b": {"command": "b", "env": {"T": "$A_TOKEN"}}}}`)
	h.apply(Prepare(h.opts))
	h.expect(h.read(h.path("codex")), "hunter22", "env_vars = ['A_TOKEN']")
}

func TestNothingInOurConfigIsOverwritten(t *testing.T) {
	for gatewayConfig, why := range map[string]string{
		"mcpServers: {a: {command: mine, disabled: true}}":          "switched-off entry",
		"all: &all {b: {command: mine}}\nmcpServers: *all":          "anchor",
		"base: &base {mcpServers: {b: {command: mine}}}\n<<: *base": "anchor",
		"---\n---\nworkspace: mine":                                 "several YAML documents",
	} {
		h := newHome(t)
		h.write(h.opts.Config, gatewayConfig)
		h.write(h.path("cursor"), `{"mcpServers": {"a": {"command": "run-a"}}}`)
		h.expect(h.apply(Prepare(h.opts)), "moves", why)
		h.expect(h.read(h.opts.Config), "run-a", gatewayConfig)
	}
}

func TestAFileThatCannotBeEditedIsLeftOutOfThePlan(t *testing.T) {
	h := newHome(t)
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(`{"mcpServers": {"a": {"command": "a"}}}`, ""), "\x00") + "\x00"
	h.write(h.path("cursor"), inUTF16)
	p, err := Prepare(h.opts)
	if err != nil || !p.Empty() || p.String() != "" || !strings.Contains(fmt.Sprint(p.Skipped), "UTF-8") {
		t.Errorf("got %v and the plan %#v", err, p)
	}
}

func TestUndoQuotesNothingOfABrokenFile(t *testing.T) {
	h := newHome(t)
	h.write(h.path("cursor"), `{"mcpServers": {"a": {"command": "a"}}}`)
	h.apply(Prepare(h.opts))
	h.write(h.path("cursor"), `{"mcpServers": {"b": {"env": {"TOKEN": hunter22}}}}`)
	p, err := PrepareUndo(h.opts)
	h.must(err)
	h.expect(fmt.Sprint(p.Skipped), "hunter22", "mcp.json:1", "its backup is")
}

func TestANewerJournalIsRefused(t *testing.T) {
	h := newHome(t)
	h.write(filepath.Join(BackupDir(h.opts.Config), "journal.json"), `{"version": 3, "steps": []}`)
	for _, prepare := range []func(Options) (*Plan, error){Prepare, PrepareUndo} {
		if _, err := prepare(h.opts); !strings.Contains(fmt.Sprint(err), "newer") {
			t.Errorf("got %v", err)
		}
	}
}

func TestRemovingTheLastEntryLeavesNoComma(t *testing.T) {
	doc, err := openJSON("mcp.json", []byte(`{"mcp": {"a": {} , "b": {}}}`), []string{"mcp"})
	if err != nil {
		t.Fatal(err)
	}
	doc.remove("b")
	if got, want := string(doc.bytes()), `{"mcp": {"a": {} }}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
