package argschema

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

const mail = `{"type":"object","required":["to"],"properties":{
	"to":{"type":"array","items":{"type":"string"}}, "subject":{"type":"string"}, "urgent":{"type":"boolean"},
	"cc":{"type":["array","string"]}, "reply":{"type":["integer","null"]}, "kind":{"enum":["a","b"]},
	"filter":{"type":"object","properties":{"size":{"type":"integer"},"tags":{"type":"array"}}},
	"headers":{"type":"object","additionalProperties":{"type":"string"}}}}`

func TestArgumentsWithOneReading(t *testing.T) {
	s := New([]byte(mail))
	for args, want := range map[string]string{
		`{"to": "[\"a\", \"b\"]" , "subject":"[1]"}`:                 `{"to": ["a", "b"] , "subject":"[1]"}`,
		`{"to":" [] ","cc":"[1]","urgent":"True","reply":"null"}`:    `{"to":[],"cc":"[1]","urgent":true,"reply":null}`,
		`{"to":[],"filter":"{\"size\":\"1.0\",\"tags\":\"[1e3]\"}"}`: `{"to":[],"filter":{"size":1.0,"tags":[1e3]}}`,
		`{ "subject":null , "kind":null, "to":[] }`:                  `{ "to":[] }`,
		`{"to":[], "urgent":null, "reply":null, "kind":null}`:        `{"to":[], "reply":null}`,
		`{"urgent":true,"kind":null,"to":[],"other":null}`:           `{"urgent":true,"to":[],"other":null}`,
		`{"to":[],"filter":{"size":null,"tags":null}}`:               `{"to":[],"filter":{}}`,

		`{"to":null}`:                             `to: required, but missing`,
		`{"to":"a,b"}`:                            `to: got string, want array`,
		`{"to":"[\"a\"],\"urgent\":true"}`:        `to: got string, want array`,
		`{"to":"{}"}`:                             `to: got string, want array`,
		`{"to":[null]}`:                           `to.0: got null, want string`,
		`{"to":[],"headers":{"a":null}}`:          `headers.a: got null, want string`,
		`{"to":[],"filter":"{\"a\":1,\"a\":2}"}`:  `filter.a: duplicate key; give it once`,
		`{"to":[],"subject":"x","subject":null}`:  `subject: duplicate key; give it once`,
		`{"to":"[]","filter":"{\"SIZE\":\"x\"}"}`: `filter.SIZE: wrong letter case; the key is "size"`,
	} {
		if got := outcome(s, args); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestAnyNullsCanBeLeftOut(t *testing.T) {
	s := New([]byte(`{"properties":{"a":{"type":"integer"},"b":{"type":"integer"},"c":{"type":"integer"},"d":{"type":"integer"}}}`))
	random := rand.New(rand.NewPCG(1, 2))
	space := func() string { return strings.Repeat(" ", random.IntN(2)) }
	for range 500 {
		var sent, kept []string
		for _, key := range []string{`"a":`, `"b":`, `"c":`, `"d":`} {
			value := []string{`null`, `null`, `7`, `"7"`}[random.IntN(4)]
			sent = append(sent, space()+key+space()+value+space())
			if value != `null` {
				kept = append(kept, key+"7")
			}
		}
		args := "{" + strings.Join(sent, ",") + "}"
		got := outcome(s, args)
		if !json.Valid([]byte(got)) || strings.ReplaceAll(got, " ", "") != "{"+strings.Join(kept, ",")+"}" {
			t.Fatalf("%s became %s", args, got)
		}
	}
}

func TestARequiredParameterWithADefault(t *testing.T) {
	const shot = `{"required":["type","name"],"properties":{"type":{"enum":["png"],"default":"png"},"name":{"type":"string"}}}`
	const either = `{"oneOf":[{"required":["a"]},{"required":["b"]}],"properties":{"a":{"default":1}}}`
	for _, c := range []struct{ schema, args, want string }{
		{shot, `{"name":"x"}`, `{"name":"x"}`},
		{shot, `{"name":"x","type":null}`, `{"name":"x"}`},
		{shot, `{}`, `name: required, but missing`},
		{property(`{"items":{"anyOf":[{"type":"null"},` + shot + `]}}`), `{"a":[{"name":"x"}]}`, `{"a":[{"name":"x"}]}`},
		{property(`{"items":` + shot + `}`), `{"a":[{"name":1}]}`, `a.0.name: got number, want string`},
		{`{"required":["a"],"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"default":null}}}`, `{}`, `{}`},
		{either, `{"b":1}`, `{"b":1}`},
		{either, `{}`, `{}`},
	} {
		if got := outcome(New([]byte(c.schema)), c.args); got != c.want {
			t.Errorf("%s with %s\n got %s\nwant %s", c.schema, c.args, got, c.want)
		}
	}
	if params := Params([]byte(shot)); params[0].Required || !params[1].Required {
		t.Errorf("the parameters are %+v", params)
	}
}
