package install

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"contextweaver/internal/app/config"
)

var server = Server{Name: "n", Command: []string{"run", "a&b"}}

func TestAddAndRemoveKeepTheLayout(t *testing.T) {
	// The text between « and » is what is added.
	for _, c := range [][2]string{
		{"c.yaml", "# top\n\nmcpServers:   # mine\n    a:\n        command: x\n        args:\n        - y\n        # cwd: z\n«    n:\n        command: run\n        args: [a&b]\n»\n# next\nmode:   gateway\n"},
		{"c.yaml", "mcpServers:\n«  n:\n    command: run\n    args: [a&b]\n»\n\nmode: gateway\n"},
		{"c.json", "{\n\t\"mcpServers\": {«\n\t\t\"n\": {\n\t\t\t\"command\": \"run\",\n\t\t\t\"args\": [\n\t\t\t\t\"a&b\"\n\t\t\t]\n\t\t},»\n\t\t// mine\n\t\t\"a\": {\"command\": \"x\"}\n\t}\n}\n"},
		{"c.json", `{"mcpServers":{«"n":{"command":"run","args":["a&b"]},»"a":{"command":"x"}}}`},
		{"c.toml", "# mine\n  [mcpServers.a]\n    command = 'x'\n\n«  [mcpServers.n]\n    command = 'run'\n    args = ['a&b']\n»"},
	} {
		for _, marked := range []string{c[1], "\ufeff" + strings.ReplaceAll(c[1], "\n", "\r\n")} {
			if !strings.Contains(c[1], "\n") {
				marked = c[1]
			}
			head, rest, _ := strings.Cut(marked, "«")
			added, tail, _ := strings.Cut(rest, "»")
			h := newHome(t, "~/"+c[0], head+tail)
			path := h.expand("~/" + c[0])
			h.must(Add(path, server))
			if got, want := h.read(path), head+added+tail; got != want {
				t.Errorf("added:\n got %q\nwant %q", got, want)
			}
			h.must(Remove(path, "N"))
			if got, want := h.read(path), head+tail; got != want {
				t.Errorf("removed:\n got %q\nwant %q", got, want)
			}
		}
	}
}

func TestAddToAFileWithNoServers(t *testing.T) {
	for _, c := range [][2]string{
		{"c.yaml", "# mine"},
		{"c.yaml", "# mine\nmcpServers: {}"},
		{"c.yaml", "# mine\n{mode: gateway}"},
		{"c.json", "// mine\n{}"},
		{"c.toml", "# mine"},
	} {
		h := newHome(t, "~/"+c[0], c[1])
		path := h.expand("~/" + c[0])
		h.must(Add(path, server))
		h.expect(h.read(path), "{}", "mine", "mcpServers", "a&b")
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	const text = "mcpServers:\n  a: &a {command: x}\n  b: *a\n"
	h := newHome(t, "~/c.yaml", text, "~/.cursor/mcp.json", "{}")
	path := h.expand("~/c.yaml")
	for why, err := range map[string]error{
		"has a server named a": Add(path, Server{Name: "A", URL: "http://h"}),
		"reserved":             Add(path, Server{Name: "weaver", URL: "http://h"}),
		"http://":              Add(path, Server{Name: "n", URL: "ftp://u:hunter22@h"}),
		"whole command line":   Add(path, Server{Name: "n", Command: []string{"npx -y hunter22"}}),
		"gateway itself":       Add(path, Server{Name: "n", Command: []string{"contextweaver"}}),
		"belongs to cursor":    Add(h.path("cursor"), server),
		"only a, b":            Remove(path, "n"),
		"anchor":               Remove(path, "a"),
	} {
		h.expect(fmt.Sprint(err), "hunter22", why)
	}
	if got := h.read(path); got != text {
		t.Errorf("it is now %q", got)
	}
}

// checkEdit adds a server to a config in YAML and removes it, which must leave the server a as it was.
func checkEdit(t *testing.T, text string) {
	const path = "c.yaml"
	if _, err := config.ParseSettings(path, []byte(text)); err != nil {
		return
	}
	added, err := withEntry(path, []byte(text), "added", &entry{Command: "x"})
	if err != nil {
		return
	}
	removed, err := withEntry(path, added, "added", nil)
	if err != nil || !isListed(path, added, "added") || isListed(path, removed, "added") ||
		isListed(path, []byte(text), "a") != isListed(path, removed, "a") {
		t.Fatalf("%q became %q and then %q: %v", text, added, removed, err)
	}
}

func TestEditsOfRandomYAML(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"mcpServers:\n", "mcpServers: {a: {}}\n", "  a:\n", "    k: |\n      # text\n\n", "    l:\n    - 1\n", "# c\n", "\n", "z: [1,\n2]\n", "...\n"}
	for range 2000 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkEdit(t, text.String())
	}
}

func FuzzEditYAML(f *testing.F) {
	f.Add("# c\nmcpServers:\n  a: {command: x}\n")
	f.Fuzz(checkEdit)
}
