package argschema

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const booking = `{"type":"object","required":["city"],"properties":{
	"city":{"type":"string"}, "seats":{"type":"integer","minimum":1,"maximum":9007199254740993},
	"window":{"type":"boolean"}, "code":{"type":["string","integer"]}, "class":{"enum":[1,2]},
	"price":{"anyOf":[{"type":"number"},{"type":"null"}]}, "extra":{},
	"legs":{"type":"array","items":{"$ref":"#/$defs/leg"}}},
	"$defs":{"leg":{"type":"object","additionalProperties":false,"properties":{"km":{"type":"number"}}}}}`

// outcome is the checked arguments, or the error's text.
func outcome(s *Schema, args string) string {
	checked, err := s.Check([]byte(args))
	if err != nil {
		return err.Error()
	}
	return string(checked)
}

func property(schema string) string { return `{"properties":{"a":` + schema + `}}` }

func TestCheck(t *testing.T) {
	s := New([]byte(booking))
	for args, want := range map[string]string{
		`{"window": "true", "city":"8", "seats":"9007199254740993", "code":"8", "extra":"8"}`: `{"window": true, "city":"8", "seats":9007199254740993, "code":"8", "extra":"8"}`,
		`{"city":"x","legs":[{"km":1.10},{"km":"\u0032.50"}],"price":"1e3","class":"2"}`:      `{"city":"x","legs":[{"km":1.10},{"km":2.50}],"price":1e3,"class":2}`,

		``:                                      `city: required, but missing`,
		`[]`:                                    `the arguments must be one JSON object`,
		`{"city":"x"} {}`:                       `the arguments must be one JSON object`,
		`{"city":"x","seats":"007"}`:            `seats: got string, want integer`,
		`{"city":"x","window":"1"}`:             `window: got string, want boolean`,
		`{"city":"x","seats":"0"}`:              `seats: must be at least 1`,
		`{"city":"x","price":[]}`:               `price: want number or null`,
		`{"city":"x","seats":9007199254740994}`: `seats: must be at most 9007199254740993`,
		`{"city":"x","seats":1e1000001}`:        `seats: a number may have at most 1000 digits, its exponent included`,
		`{"city":"x","seats":"1e1000001"}`:      `seats: a number may have at most 1000 digits, its exponent included`,
		`{"city":"x","\u0063ity":"y"}`:          `city: duplicate key; give it once`,
		`{"city":"x","extra":[{"k":1,"k":2}]}`:  `extra.0.k: duplicate key; give it once`,
		`{"city":"x","ſeats":0}`:                `ſeats: wrong letter case; the key is "seats"`,
		`{"city":"x","extra":{"k":1,"K":2}}`:    `{"city":"x","extra":{"k":1,"K":2}}`,
		`{"class":3,"legs":[{"KM":1}]}`:         `city: required, but missing; class: must be one of [1,2]; legs.0.KM: unknown key; legs.0.KM: wrong letter case; the key is "km"`,
	} {
		if got := outcome(s, args); got != want {
			t.Errorf("%s\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestValidArgumentsAreNotCopied(t *testing.T) {
	args := []byte(`{ "city": "Oslo", "seats": 8 }`)
	if checked, err := New([]byte(booking)).Check(args); err != nil || &checked[0] != &args[0] || len(checked) != len(args) {
		t.Errorf("got %s, %v", checked, err)
	}
}

func TestSchemasAsTheyAreWritten(t *testing.T) {
	const draft7 = `{"$schema":"http://json-schema.org/draft-07/schema#",`
	for name, c := range map[string]struct{ schema, good, bad string }{
		"draft 4 bound":     {property(`{"minimum":1,"exclusiveMinimum":true}`), `2`, `1`},
		"wrong draft":       {draft7 + `"properties":{"a":{"minimum":1,"exclusiveMinimum":true}}}`, `2`, `1`},
		"unknown draft":     {`{"$schema":"urn:mine","properties":{"a":{"type":"null"}}}`, `null`, `1`},
		"old tuple":         {property(`{"items":[{"type":"string"}]}`), `["x",1]`, `[1]`},
		"new tuple":         {property(`{"prefixItems":[{"type":"string"}],"items":false}`), `["x"]`, `["x",1]`},
		"format":            {draft7 + `"properties":{"a":{"type":"string","format":"email"}}}`, `"me"`, `1`},
		"look-ahead":        {property(`{"pattern":"^(?!x)\\u0061{1,2000}$"}`), `"aa"`, `"x"`},
		"wide space":        {property(`{"pattern":"^\\p{L}\\s$"}`), `"é\u00a0"`, `"éé"`},
		"backtracking":      {property(`{"pattern":"^(?=a)(a+)+$"}`), `"aa"`, `"` + strings.Repeat("a", 60) + `!"`},
		"nullable":          {property(`{"type":"string","enum":["x"],"nullable":true}`), `null`, `"y"`},
		"nullable ref":      {`{"properties":{"a":{"$ref":"#/components/n","nullable":true}},"components":{"n":{"type":"number"}}}`, `null`, `[]`},
		"required: true":    {property(`{"properties":{"b":{"required":true}}}`), `{"b":1}`, `{}`},
		"null keywords":     {property(`{"type":"object","required":null,"properties":null,"description":5}`), `{}`, `1`},
		"keywords as names": {property(`{"properties":{"format":false,"required":{"type":"null"}}}`), `{"required":null}`, `{"format":1}`},
		"recursive":         {`{"type":"object","properties":{"a":{"$ref":"#"}}}`, `{"a":{}}`, `{"a":{"a":1}}`},
		"a schema as value": {property(`{"$ref":"http://json-schema.org/draft-07/schema#"}`), `{"type":"null"}`, `{"type":5}`},
	} {
		s := New([]byte(c.schema))
		good, bad := `{"a":`+c.good+`}`, `{"a":`+c.bad+`}`
		if err := s.Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := outcome(s, good); got != good {
			t.Errorf("%s: %s gives %s", name, good, got)
		} else if _, err := s.Check([]byte(bad)); err == nil {
			t.Errorf("%s: %s passes", name, bad)
		}
	}
}

func TestUnusableSchemasCheckOnlyKeys(t *testing.T) {
	const content = `{"type":"null"}`
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, `"d%d":{"allOf":[{"$ref":"#/properties/a/$defs/d%d"},{"$ref":"#/properties/a/$defs/d%[2]d"}]},`, i, i+1)
	}
	for schema, why := range map[string]string{
		`{"$ref":"file://` + filepath.ToSlash(file) + `"}`: "failing loading",
		`{"$ref":"` + server.URL + `"}`:                    "failing loading",
		`{"$ref":"#/nowhere"}`:                             "not found",
		`{"$ref":"#/properties/a"}`:                        "circle",
		`{"type":"text"}`:                                  "/properties/a/type",
		`{"pattern":"("}`:                                  "regex",
		`{"minimum":1e1000001}`:                            "digits",
		`{"$ref":"#/properties/a/$defs/d0","$defs":{` + doubling.String() + `"d40":{}}}`: "expand",
		strings.Repeat(`{"not":`, 200) + `{}` + strings.Repeat(`}`, 200):                 "too large",
	} {
		s := New([]byte(property(schema)))
		if err := s.Err(); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%.60s: the error is %v, want %q", schema, err, why)
		}
		for args, want := range map[string]string{`{"a":"1"}`: `{"a":"1"}`, `{"a":1,"a":2}`: "duplicate", `{"A":1}`: "letter case"} {
			if got := outcome(s, args); !strings.Contains(got, want) {
				t.Errorf("%.60s: %s gives %s", schema, args, got)
			}
		}
	}
}

func TestEndlessWorkIsRefused(t *testing.T) {
	branch := `{"required":["b"],"properties":{"a":{"$ref":"#"}}}`
	nest := func(depth int) string { return strings.Repeat(`{"a":`, depth) + `{}` + strings.Repeat(`}`, depth) }
	if got := outcome(New([]byte(`{"anyOf":[`+branch+`,`+branch+`]}`)), nest(60)); !strings.Contains(got, "too intricate") {
		t.Errorf("exponential work gives %.200s", got)
	}
	if got := outcome(New(nil), nest(maxDepth+1)); !strings.Contains(got, "nested more than") {
		t.Errorf("deep arguments give %.200s", got)
	}
}

func TestErrorsAreShortAndEchoNoValue(t *testing.T) {
	s := New([]byte(`{"additionalProperties":{"allOf":[{"pattern":"^x"},{"enum":["x"]},{"const":"x"},{"maxLength":1}]}}`))
	args := map[string]string{}
	for i := range 100 {
		args[fmt.Sprint(i, "\n", strings.Repeat("k", 1000))] = strings.Repeat("secret", 1000)
	}
	got := outcome(s, literal(args))
	if len(got) > 3000 || strings.Contains(got, "secret") || strings.Contains(got, "\n") || !strings.HasSuffix(got, "and 380 more") {
		t.Errorf("got %d bytes: %.4000s", len(got), got)
	}
}

func TestAUnionIsExplainedByTheCaseThatWasMeant(t *testing.T) {
	s := New([]byte(`{"oneOf":[{"properties":{"kind":{"const":"dot"}}},
		{"properties":{"kind":{"const":"box"},"w":{"type":"number"}},"required":["w","h","d"]}]}`))
	if got, want := outcome(s, `{"kind":"box","w":"2"}`), "d: required, but missing; h: required, but missing"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzCheck holds that nothing panics, and that what passes is JSON which passes again unchanged.
func FuzzCheck(f *testing.F) {
	f.Add(booking, `{"city":"x","seats":"8","legs":[{"km":"1"}]}`)
	f.Add(mail, `{"kind":null,"to":"[]","filter":"{\"size\":null}"}`)
	f.Add(property(`{"nullable":true,"enum":[{},[]],"items":[{"$ref":"#"}],"required":true}`), `{"a":[{}]}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		Params([]byte(schema))
		s := New([]byte(schema))
		checked, err := s.Check([]byte(args))
		if err != nil {
			if strings.HasPrefix(err.Error(), "the validator failed") {
				t.Fatal(err)
			}
			return
		}
		if again := outcome(s, string(checked)); !json.Valid(checked) || again != string(checked) {
			t.Fatalf("%s became %s, then %s", args, checked, again)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	s, args := New([]byte(booking)), []byte(`{"city":"Oslo","seats":8,"window":true}`)
	for b.Loop() {
		if _, err := s.Check(args); err != nil {
			b.Fatal(err)
		}
	}
}

func TestIsPortable(t *testing.T) {
	for schema, want := range map[string]bool{
		`{"type":"string","nullable":true,"pattern":"^(?:[a-z\\-]{2,}|\\p{L}\\.)$"}`: true,
		`{"properties":{"id":{},"pattern":{},"nullable":{}}}`:                        true,

		`{"$ref":"#/nowhere"}`:                false,
		`{"type":"text"}`:                     false,
		`{"required":true}`:                   false,
		`{"nullable":true}`:                   false,
		`{"id":"x"}`:                          false,
		`{"pattern":"^a\\-b"}`:                false,
		`{"pattern":"(?i)a"}`:                 false,
		`{"patternProperties":{"{name}":{}}}`: false,
	} {
		if got := IsPortable([]byte(property(schema))); got != want {
			t.Errorf("%s: got %v", schema, got)
		}
	}
}
