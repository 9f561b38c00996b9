package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const someReply = `{"jsonrpc":"2.0","id":7,"result":{"text":"}\"{\\"}}`

func TestWhatALineOfOutputHolds(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":7,"method":"tools/call"}`
	for line, want := range map[string]string{
		someReply:                    "certain",
		"\ufeff " + someReply + "\t": "certain",
		`{"jsonrpc":"2.0","id":7,"method":"vendor/ask"}`: "certain",
		"loading..." + someReply:                         "doubtful",
		`{"level":"info"}` + someReply:                   "doubtful",
		`got {"a": "` + someReply:                        "doubtful",
		call + someReply:                                 "doubtful",
		someReply + " was sent":                          "doubtful",
		someReply[:40]:                                   "unreadable",
		`...{"jsonrpc":"2.0","id":7,"result":NaN}`:       "unreadable",
		`{"id":7,"result":NaN,"jsonrpc":"2.0"}`:          "unreadable",
		"":                                               "print",
		"a banner {":                                     "print",
		call:                                             "print",
		"[debug] received " + call:                       "print",
		`{"id":7,"error":"a log","of":` + someReply + `}`: "print",
	} {
		parsed := ParseOutput([]byte(line))
		got := "doubtful"
		switch {
		case string(parsed.Message.ID) != "7":
			got = "print"
		case parsed.Certain:
			got = "certain"
		case parsed.Err != nil:
			got = "unreadable"
		}
		if got != want {
			t.Errorf("%q is %s, want %s", line, got, want)
		}
	}
}

// checkReplyAfter checks that a reply is found whole behind any text, and is not certain there.
func checkReplyAfter(t *testing.T, before, text string) {
	t.Helper()
	result, err := json.Marshal(map[string]any{text: []string{text}})
	if err != nil {
		t.Fatal(err)
	}
	line := fmt.Appendf(nil, `%s{"result":%s,"id":7,"jsonrpc":"2.0"}`, before, result)
	got := ParseOutput(line)
	alone := strings.TrimSpace(strings.TrimPrefix(before, "\ufeff")) == ""
	if got.Err != nil || !bytes.Equal(got.Message.Result, result) || got.Certain != alone {
		t.Fatalf("%q gave %+v", line, got)
	}
}

func TestNoPrintSwallowsAReply(t *testing.T) {
	pieces := []string{`{`, `}`, `[`, `"`, `\`, `:`, `,`, " ", "\r", "é", `"jsonrpc"`, `"id":8`, `{"a":`, someReply}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range random.IntN(8) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 5000 {
		checkReplyAfter(t, text(), text())
	}
}

func FuzzParseOutput(f *testing.F) {
	f.Add("[debug] "+someReply, `\"}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"result":`, "")
	f.Fuzz(func(t *testing.T, before, text string) {
		if got := ParseOutput([]byte(before)); got.Certain && got.Err != nil {
			t.Fatalf("%q is certain, with the error %v", before, got.Err)
		}
		checkReplyAfter(t, before, text)
	})
}

func BenchmarkParseOutputOfUnclosedObjects(b *testing.B) {
	for _, count := range []int{1e4, 1e5, 1e6} {
		line := []byte(strings.Repeat(`{"jsonrpc":`, count) + "}")
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				ParseOutput(line)
			}
		})
	}
}
