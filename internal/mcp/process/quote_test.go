package process

import "testing"

func TestQuoteForBatch(t *testing.T) {
	for arg, want := range map[string]string{
		``:                `""`,
		`a&b`:             `"a&b"`,
		`C:\dir\`:         `"C:\dir\\"`,
		`{"a":"say \"x"}`: `"{""a"":""say \\""x""}"`,
		`\\" & calc`:      `"\\\\"" & calc"`,
		`%A%`:             `"%%cd:~,%A%%cd:~,%"`,
	} {
		if got := quoteForBatch(arg); got != want {
			t.Errorf("%s became %s, want %s", arg, got, want)
		}
	}
}
