package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func server(t *testing.T, name string, tools ...string) Server {
	t.Helper()
	s := Server{Name: name}
	for _, toolName := range tools {
		tool, err := ParseTool(name, fmt.Appendf(nil, `{"name":%q}`, toolName))
		if err != nil {
			t.Fatal(err)
		}
		s.Tools = append(s.Tools, tool)
	}
	return s
}

func ids(tools []*Tool) string {
	var ids []string
	for _, tool := range tools {
		ids = append(ids, tool.ID)
	}
	return strings.Join(ids, " ")
}

func TestParseToolIsLenientAndExact(t *testing.T) {
	const schema = `{ "z": 1.10, "maximum": 9007199254740993 }`
	definition := `{"name":"Get.It","description":5,"annotations":{"readOnlyHint":"true"},"inputSchema":` + schema + `,"x":1}`
	buffer := []byte(definition)
	tool, err := ParseTool("My Café.1", buffer)
	if err != nil {
		t.Fatal(err)
	}
	clear(buffer)
	if tool.ID != "my-caf--1.Get.It" || tool.Description != "" || tool.ReadOnly || string(tool.InputSchema) != schema || string(tool.Raw) != definition {
		t.Errorf("got %+v", tool)
	}
	for _, bad := range []string{``, `null`, `{}`, `{"name":5}`, `{"name":"a"`} {
		if _, err := ParseTool("s", []byte(bad)); err == nil {
			t.Errorf("%q passes for a tool", bad)
		}
	}
}

func TestAHandMadeToolIsCheckedToo(t *testing.T) {
	if _, err := (&Tool{InputSchema: []byte(`{"required":["a"]}`)}).Check(nil); err == nil {
		t.Error("a missing argument passes")
	}
	if (&Tool{InputSchema: []byte(`{"type":5}`)}).SchemaError() == nil {
		t.Error("a broken schema compiles")
	}
}

func TestACopyIsCheckedAgainstItsOwnSchema(t *testing.T) {
	original := server(t, "s", "a").Tools[0]
	stricter := *original
	stricter.InputSchema = []byte(`{"required":["say \"hi\""]}`)
	if _, err := stricter.Check(nil); fmt.Sprint(err) != `say \"hi\": required, but missing` {
		t.Errorf("the copy: %v", err)
	}
	if _, err := original.Check(nil); err != nil {
		t.Errorf("the original: %v", err)
	}
}

func TestTheFirstDuplicateWins(t *testing.T) {
	live := server(t, "Git", "log", "diff", "log")
	c := New(live, server(t, "fs", "read"), server(t, "git", "log", "blame"))
	if tool, _ := c.Tool("git.log"); tool != live.Tools[0] {
		t.Error("git.log is not the first one")
	}
	servers := c.Servers()
	if len(servers) != 2 || servers[0].Name != "git" || ids(servers[0].Tools) != "git.log git.diff git.blame" || len(c.Tools()) != 4 {
		t.Errorf("got %+v", servers)
	}
}

func TestSnapshotShapes(t *testing.T) {
	const list = `{"tools":[{"name":"a"}],"nextCursor":"x"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	for data, want := range map[string]string{
		`{"v":1,"servers":[{"name":"s","tools":[{"name":"a"}]},{"name":"t","tools":[{"name":"b"}]}]}`: "s.a t.b",
		`{"name":"s","tools":[{"name":"a"},7,{"name":"b"}]}`:                                          "s.a s.b",
		list:                                   "slack.a",
		"\uFEFF" + list:                        "slack.a",
		utf16:                                  "slack.a",
		"name: s\ntools:\n  - name: a\n":       "s.a",
		"servers: [{name: s, tools: []}]\n...": "",
	} {
		path := filepath.Join(t.TempDir(), "Slack.snapshot")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		servers, err := Load(path)
		if got := ids(New(servers...).Tools()); err != nil || got != want {
			t.Errorf("%q gives %q, %v", data, got, err)
		}
	}
}

func TestASkippedToolIsReported(t *testing.T) {
	servers, err := Parse("s.json", []byte(`{"tools":[{"name":"a"},{}]}`))
	if err != nil || len(servers[0].Skipped) != 1 || !strings.HasPrefix(servers[0].Skipped[0].Error(), "tool 2:") {
		t.Errorf("got %+v, %v", servers, err)
	}
}

func TestYAMLKeepsOrderAndSpelling(t *testing.T) {
	got, err := yamlToJSON([]byte(`
z: [1.10, 123456789012345678901234567890, 1e400, "8", !!str 9, 0755, 0x10, .5, .inf, 2024-01-02, no, True, ~, []]
base: &base {b: 1, a: "x,"}
1: {<<: *base, a: {}}
`))
	const want = `{"z":[1.10,123456789012345678901234567890,1e400,"8","9","0755",16,0.5,".inf","2024-01-02","no",true,null,[]],` +
		`"base":{"b":1,"a":"x,"},"1":{"a":{},"b":1}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestBadSnapshots(t *testing.T) {
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 [ha]\n")
	for i := range 40 {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for data, want := range map[string]string{
		" \n":                              "empty",
		"# nothing":                        "only comments",
		"{\"tools\":\n[,]}":                "line 2: invalid JSON",
		`{"mcpServers":{}}`:                `no list of "tools"`,
		`{"servers":[{"tools":[]}]}`:       `server 1: no "name"`,
		`{"snapshot_format":2,"tools":[]}`: "newer version",
		"tools: [{name: a":                 "cut short",
		"tools: []\n---\ntools: []":        "more than one",
		"tools: []\ntools: [{name: a}]":    "line 2: a key",
		"tools: &a [*a]":                   "aliases",
		"a: &a {<<: *a}":                   "aliases",
		laughs.String():                    "aliases",
	} {
		if _, err := Parse("my.snapshot", []byte(data)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "my.snapshot") {
			t.Errorf("%.40q gives %v, want %q", data, err, want)
		}
	}
}

func TestEveryCutIsNamed(t *testing.T) {
	const whole = `{"tools": [{"name": "a]\u00e9}", "inputSchema": {"minimum": -1.5e3, "x": [true, null]}}]}`
	for n := 1; n < len(whole); n++ {
		if _, err := Parse("s.json", []byte(whole[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s gives %v", whole[:n], err)
		}
	}
}

func FuzzYAMLBecomesJSON(f *testing.F) {
	f.Add([]byte("a: &x {b: [1, .5, '2', ~]}\nc: {<<: [*x], d: !!int x}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if converted, err := yamlToJSON(data); err == nil && !json.Valid(converted) {
			t.Fatalf("%q became %s", data, converted)
		}
	})
}
