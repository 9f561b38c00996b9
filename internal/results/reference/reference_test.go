package reference

import (
	"encoding/json"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
)

func describe(ref Ref, _ int) (json.RawMessage, error) {
	if ref.Handle == "nested" {
		return json.RawMessage(`{"$artifact":"inner"}`), nil
	}
	return rawjson.Quote(ref.Handle + ref.Lines + ref.JQ), nil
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

func TestMalformedReferencesAreRefused(t *testing.T) {
	for _, value := range []string{
		`{"$artifact": 1}`, `{"$artifact": "h", "grep": "x"}`, `{"$artifact": "h", "jq": ".", "lines": "1"}`, `{"$artifact": "h", "$artifact": "i"}`,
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
