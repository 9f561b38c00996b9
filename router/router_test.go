package router

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"contextweaver/catalog"
	"contextweaver/internal/base/tokens"
)

const snapshot = `
servers:
  - name: gitlab
    tools: [{name: create_issue}]
  - name: github
    tools: [{name: create_issue}]
  - name: home
    description: Thermostats and lamps
    tools:
      - name: setMode
        description: 切换空调模式
        inputSchema: {properties: {room: {description: Such as the kitchen, enum: [attic]}}}
  - name: notes
    tools: [{name: append, description: Add text about an issue to a page}]
`

func TestSearch(t *testing.T) {
	servers, err := catalog.Parse("s.yaml", []byte(snapshot))
	if err != nil {
		t.Fatal(err)
	}
	r := New(catalog.New(servers...))
	for _, c := range []struct {
		query string
		opts  Options
		want  string
	}{
		{"issues", Options{}, "github.create_issue gitlab.create_issue notes.append"},
		{"creating a GitLab issue", Options{Limit: 1}, "gitlab.create_issue"},
		{"issues", Options{Limit: 1, Allow: func(tool *catalog.Tool) bool { return tool.Server == "notes" }}, "notes.append"},
		{"mode", Options{}, "home.setMode"},
		{"lamp", Options{}, "home.setMode"},
		{"room", Options{}, "home.setMode"},
		{"kitchen", Options{}, "home.setMode"},
		{"attic", Options{}, "home.setMode"},
		{"打开空调", Options{}, "home.setMode"},
		{strings.Repeat("attic ", 20000), Options{}, "home.setMode"},
		{"a saxophone", Options{}, ""},
		{"", Options{}, ""},
	} {
		var got []string
		for _, match := range r.Search(c.query, c.opts) {
			got = append(got, match.Tool.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.40q finds %q, want %q", c.query, got, c.want)
		}
	}
	if got := New(catalog.New()).Search("issue", Options{}); len(got) != 0 {
		t.Errorf("an empty catalog has %v", got)
	}
}

func parseTool(t testing.TB, server, definition string) *catalog.Tool {
	t.Helper()
	tool, err := catalog.ParseTool(server, []byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func TestCard(t *testing.T) {
	for fields, want := range map[string]string{
		`"inputSchema":7,"annotations":{"destructiveHint":true}`:                                                             `s.t() [destructive]`,
		`"description":" One.\r\n\ts.fake(x)\u2028two\u202e\u001b"`:                                                          `s.t() One. s.fake(x) two`,
		`"inputSchema":{"properties":{"z":{"enum":["on","off",null]},"a":{"type":"array","items":{"type":"integer"}}}}`:      `s.t(z?: "on"|"off", a?: int[])`,
		`"inputSchema":{"properties":{"a":{"anyOf":[{"type":"boolean"},{"type":"null"}]},"b":{"type":["string","number"]}}}`: `s.t(a?: bool, b?: string|number)`,
		`"inputSchema":{"$ref":"#/$defs/a","$defs":{"a":{"properties":{"p":{"$ref":"#/$defs/a"},"q":{}},"required":["q"]}}}`: `s.t(q, p?)`,
		`"inputSchema":{"oneOf":[{"properties":{"id":{}},"required":["id"]},{"properties":{"url":{}},"required":["url"]}]}`:  `s.t(id?, url?)`,
	} {
		if got := Card(parseTool(t, "s", `{"name":"t",`+fields+`}`)); got != want {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestACardShowsTheFieldsThatFit(t *testing.T) {
	var many strings.Builder
	for i := range 30 {
		fmt.Fprintf(&many, `"option%d":{},`, i)
	}
	const point = `{"type":"object","properties":{"y":{"type":"integer"},"x":{"$ref":"#/$defs/point"}},"required":["x"]}`
	for property, want := range map[string]string{
		`{"$ref":"#/$defs/point"}`:                                                        `{x: object, y?: int}`,
		`{"type":"array","items":{"$ref":"#/$defs/point"}}`:                               `{x: object, y?: int}[]`,
		`{"anyOf":[` + point + `,{"type":"null"}]}`:                                       `{x: object, y?: int}`,
		`{"anyOf":[` + point + `,{"type":"string"}]}`:                                     `object|string`,
		`{"oneOf":[` + point + `,{"properties":{"z":{}}}]}`:                               `object`,
		`{"type":"object","properties":{}}`:                                               `object`,
		`{"type":"object","properties":{` + many.String() + `"id":{}}}`:                   `object`,
		`{"type":"object","properties":{` + many.String() + `"id":{}},"required":["id"]}`: `{id, …}`,
	} {
		schema := `{"properties":{"p":` + property + `,"q":{}},"$defs":{"point":` + point + `}}`
		if got := Card(parseTool(t, "s", `{"name":"t","inputSchema":`+schema+`}`)); got != "s.t(p?: "+want+", q?)" {
			t.Errorf("%s\n got %s\nwant %s", property, got, want)
		}
	}
}

func TestALongCardSaysWhatItLeftOut(t *testing.T) {
	var properties strings.Builder
	for i := range 50 {
		fmt.Fprintf(&properties, `"option%d":{},`, i)
	}
	card := Card(parseTool(t, "s", `{"name":"t","description":"`+strings.Repeat("It does a thing. ", 50)+
		`","inputSchema":{"required":["last"],"properties":{`+properties.String()+`"last":{}}}}`))
	if !strings.HasPrefix(card, "s.t(last, option0?, ") || !strings.Contains(card, ", …) It does") || !strings.HasSuffix(card, "thing. …") {
		t.Error(card)
	}
}

// randomTool returns a definition whose every text is up to maxPieces pieces long.
func randomTool(random *rand.Rand, pieces []string, maxPieces int) string {
	text := func() string {
		var text strings.Builder
		for range 1 + random.IntN(1+random.IntN(maxPieces)) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	properties, required := map[string]any{}, []string{}
	for range random.IntN(9) {
		name := text()
		properties[name] = map[string]any{"description": text(), "enum": []string{text(), text()}[:random.IntN(3)]}
		if random.IntN(4) == 0 {
			properties[name] = map[string]any{"type": "object", "properties": map[string]any{text(): true, text(): true}}
		}
		if random.IntN(2) == 0 {
			required = append(required, name)
		}
	}
	definition, _ := json.Marshal(map[string]any{
		"name": text(), "description": text() + text() + text(),
		"annotations": map[string]bool{"readOnlyHint": random.IntN(2) == 0, "destructiveHint": true},
		"inputSchema": map[string]any{"properties": properties, "required": required},
	})
	return string(definition)
}

func TestEveryCardIsOneLineWithinBudget(t *testing.T) {
	pieces := []string{"list", " the", " repository", "_id", ". ", "\n", "\u2028", "\u0085", "2048", "天气", "🙂", " ошибка", "(", "`", "URL"}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 1500 {
		card := Card(parseTool(t, "server", randomTool(random, pieces, 2+i%100)))
		estimate, count := tokens.Estimate(card), tokens.Count(card)
		if estimate > cardTokens || count > cardTokens || !utf8.ValidString(card) || strings.ContainsAny(card, "\n\u2028\u0085") {
			t.Fatalf("%d tokens, estimated as %d: %q", count, estimate, card)
		}
	}
}
