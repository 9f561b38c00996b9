package audit

import (
	"strings"
	"testing"
)

const testSecret = "s3cr/t-value"

func hideSecret(text string) string { return strings.ReplaceAll(text, testSecret, "#") }

func TestMaskArgs(t *testing.T) {
	for args, want := range map[string]string{
		``: ``,
		`{"n":12345678901234567890,"max_tokens":1.0,"author":"token"}`: `{"n":12345678901234567890,"max_tokens":1.0,"author":"token"}`,
		`{"a":[{"X-API-Key" : {"b":"c"}}],"pass\u0077ord":7}`:          `{"a":[{"X-API-Key":"***"}],"password":"***"}`,
		`{"a":"s3cr/t-value","b":"s3cr\/t-value"}`:                     `{"a":"#","b":"#"}`,
		`{"token":"` + strings.Repeat("x", 1<<20) + `"}`:               `{"token":"***"…`,
		`{"a":"` + strings.Repeat("é", 1<<20) + `"}`:                   `{"a":"` + strings.Repeat("é", 497) + `…`,
	} {
		if got := MaskArgs([]byte(args), hideSecret); got != want {
			t.Errorf("MaskArgs(%.80s) = %s, want %s", args, got, want)
		}
	}
}

func TestNoCutSplitsASecret(t *testing.T) {
	shrink := func(text string) string { return strings.ReplaceAll(text, testSecret, "") }
	for pad := range 1100 {
		for _, copies := range []int{1, 3000} {
			args := `{"a":"` + strings.Repeat("x", pad) + strings.Repeat(testSecret, copies) + `"}`
			if got := MaskArgs([]byte(args), shrink); strings.Contains(got, "s") {
				t.Fatalf("part of the secret is in %s", got)
			}
		}
	}
}

func FuzzMaskArgs(f *testing.F) {
	f.Add(`{"a":["s3cr\/t-value"],"token":{"b":1},"c":"\u00`)
	f.Fuzz(func(t *testing.T, args string) {
		if got := MaskArgs([]byte(args), hideSecret); len(got) > maxArgsBytes+len(ellipsis) || strings.Contains(got, testSecret) {
			t.Errorf("MaskArgs(%q) = %q", args, got)
		}
	})
}

func TestAPersonIsShownEveryKey(t *testing.T) {
	args := `{"content":"` + strings.Repeat("x", 1<<20) + `!","path":"/etc/hosts","list":[{"password":1,"n":9007199254740993}],"note":"` + testSecret + `"}`
	const end = `x!","path":"/etc/hosts","list":[{"password":"***","n":9007199254740993}],"note":"#"}`
	if got, cut := ShowArgs([]byte(args), hideSecret); !cut || !strings.HasSuffix(got, end) || !strings.Contains(got, "bytes not shown") || len(got) > maxShownBytes {
		t.Errorf("%d bytes, ending in %s", len(got), got[len(got)-200:])
	}
}

func TestDeepArgumentsAreNotCopiedAtEveryLevel(t *testing.T) {
	const depth = 5000
	args := []byte(strings.Repeat("[ ", depth) + `{"token" : [1], "a": "b c"}` + strings.Repeat("]", depth))
	var got string
	if allocations := testing.AllocsPerRun(1, func() { got, _ = ShowArgs(args, hideSecret) }); allocations > depth/10 {
		t.Errorf("%v allocations", allocations)
	}
	if inner := strings.Trim(got, "[]"); inner != `{"token":"***","a":"b c"}` {
		t.Errorf("got %s", inner)
	}
}
