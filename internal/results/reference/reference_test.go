package reference

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
)

func describe(ref Ref, _ int) (json.RawMessage, error) {
	if ref.Handle == "nested" {
		return json.RawMessage(`{"$artifact":"inner"}`), nil
	}
	return rawjson.Quote(ref.Handle + ref.Lines + ref.Grep + ref.JQ + ref.SQL + ref.Part), nil
}

func TestOnlyReferencesChange(t *testing.T) {
	const args = `{ "id": 9007199254740993, "a": {"$artifact": "h"}, "text": "$artifact",
		"list": [1.10, {"b": {"jq": ".x", "$artifact": "h"}}, {"$artifact": "h", "lines": "1-2"}, {"$artifact": "nested"}] }`
	const want = `{ "id": 9007199254740993, "a": "h", "text": "$artifact",
		"list": [1.10, {"b": "h.x"}, "h1-2", {"$artifact":"inner"}] }`
	if got, err := Expand([]byte(args), describe); string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAReferenceMayComeAsText(t *testing.T) {
	for value, want := range map[string]string{
		` {"$artifact": "artifact:h", "sql": "select"}` + "\n": "artifact:hselect",
		`{"$artifact": "@first", "part": "main"}`:              "@firstmain",
		// These are the user's own text.
		`{"$artifact": "app.jar"}`:              "",
		`Send {"$artifact": "artifact:h"} next`: "",
		`{"$artifact": "artifact:h"} and more`:  "",
	} {
		got, err := Expand(rawjson.Array(rawjson.Quote(value)), describe)
		if want := rawjson.Array(rawjson.Quote(cmp.Or(want, value))); string(got) != string(want) || err != nil {
			t.Errorf("%s became %s, %v; want %s", value, got, err, want)
		}
	}
}

func TestBareHandlesAreWholeValuesOutsideReferences(t *testing.T) {
	const args = `{"a": "artifact:a", "b": [" artifact:b\n", "artifact:a"], "c": {"$artifact": "artifact:c"}, "d": "see artifact:d"}`
	if got := BareHandles([]byte(args)); !slices.Equal(got, []string{"artifact:a", "artifact:b"}) {
		t.Errorf("got %q", got)
	}
}

func TestMalformedReferencesAreRefused(t *testing.T) {
	for _, value := range []string{
		`{"$artifact": 1}`, `{"$artifact": "h", "search": "x"}`, `"{\"$artifact\": \"artifact:h\", \"sqll\": \"x\"}"`,
		`{"$artifact": "h", "jq": ".", "lines": "1"}`, `{"$artifact": "h", "$artifact": "i"}`,
		`[` + strings.Repeat(`{"$artifact": "h"},`, maxRefs+1) + `0]`,
		strings.Repeat("[", 200) + `{"$artifact": "h"}` + strings.Repeat("]", 200),
	} {
		if _, err := Expand([]byte(`{"a":`+value+`}`), describe); err == nil || !strings.HasPrefix(err.Error(), "ARGS_INVALID: ") {
			t.Errorf("%.60s: %v", value, err)
		}
	}
}

func FuzzExpandedArgumentsAreJSON(f *testing.F) {
	f.Add([]byte(` {"a":[{"$artifact":"h","jq":"."}],"b":{"$artifact":"i"}} `))
	f.Fuzz(func(t *testing.T, args []byte) {
		if got, err := Expand(args, describe); err == nil && json.Valid(args) && !json.Valid(got) {
			t.Fatalf("%q became %q", args, got)
		}
	})
}
