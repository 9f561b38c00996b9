package rawjson

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestToValidUnicode(t *testing.T) {
	for text, want := range map[string]string{
		"caf\xe9 noir":          "caf\uFFFD noir",
		"\xed\xa0\xbd":          "\uFFFD",
		`cut \ud83d`:            `cut \ufffd`,
		`\uDE00\ud83d`:          `\ufffd\ufffd`,
		`\ud83d\uD83D\ude00`:    `\ufffd\uD83D\ude00`,
		`\\ud83d\ude00`:         `\\ud83d\ufffd`,
		`\\\ud83d\\ude00`:       `\\\ufffd\\ude00`,
		`\ud55c \ud83d\uDE00 é`: `\ud55c \ud83d\uDE00 é`,
	} {
		data := []byte(`"` + text + `"`)
		got := ToValidUnicode(data)
		if string(got) != `"`+want+`"` || string(data) != `"`+text+`"` {
			t.Errorf("%q became %q, and the input %q", text, got, data)
		}
		if text == want && &got[0] != &data[0] {
			t.Errorf("%q was copied", text)
		}
	}
}

// checkUnicode holds that a string keeps its meaning, and that every U+FFFD in that is now written out.
func checkUnicode(t *testing.T, data []byte) {
	mended := ToValidUnicode(data)
	var before, after string
	if json.Unmarshal(data, &before) != nil {
		return
	}
	if err := json.Unmarshal(mended, &after); err != nil || !utf8.Valid(mended) {
		t.Fatalf("%q became %q: %v", data, mended, err)
	}
	written := bytes.Count(mended, []byte("\uFFFD")) + bytes.Count(bytes.ToLower(mended), []byte(`\ufffd`))
	sameText := strings.ReplaceAll(before, "\uFFFD", "") == strings.ReplaceAll(after, "\uFFFD", "")
	if !sameText || strings.Count(after, "\uFFFD") > written {
		t.Fatalf("%q became %q", data, mended)
	}
}

func TestToValidUnicodeOnRandomText(t *testing.T) {
	pieces := []string{`\ud83d`, `\uD83D`, `\ude00`, `\uDE00`, `\\`, `ud83d`, `\ud55c`, "\xff", "é", "a"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		data := []byte(`"`)
		for range random.IntN(7) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		checkUnicode(t, append(data, '"'))
	}
}

func FuzzToValidUnicode(f *testing.F) {
	f.Add([]byte("\"\\ud83d\\\\ude00 \xff\""))
	f.Fuzz(checkUnicode)
}

func BenchmarkToValidUnicode(b *testing.B) {
	for name, line := range map[string]string{
		"ASCII":   `{\"level\":\"info\",\"message\":\"sold an item\"}\n`,
		"Chinese": `已售出一件商品，库存还有很多。\n`,
		"escapes": `\u5df2\u552e\u51fa \ud83d\ude00\n`,
	} {
		b.Run(name, func(b *testing.B) {
			data := []byte(`"` + strings.Repeat(line, 100) + `"`)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				ToValidUnicode(data)
			}
		})
	}
}
