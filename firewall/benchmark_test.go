package firewall

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A payloadKind makes a payload of any size from a head, a repeated part and a tail.
type payloadKind struct {
	name, head, tail string
	part             func(n int, random *rand.Rand) string
}

var payloadKinds = []payloadKind{
	{name: "json", head: "[", tail: "{}]", part: func(n int, _ *rand.Rand) string { return order(n, "paid", 500+n*37%900) + "," }},
	{name: "jsonl", part: func(n int, _ *rand.Rand) string { return order(n, "paid", 500+n*37%900) + "\n" }},
	{name: "csv", head: "id,day,state,amount,city,note\n", part: func(n int, r *rand.Rand) string {
		return fmt.Sprintf("%d,2026-03-%02d,paid,%d.%02d,Porto,%s\n", n, 1+n%28, r.IntN(900), n%100, phrase(r, 4))
	}},
	{name: "log", part: func(n int, _ *rand.Rand) string { return logLine(n, routineEntry(n)) }},
	{name: "short-lines", part: func(n int, r *rand.Rand) string { return fmt.Sprintf("%s %d\n", phrase(r, 1), n%1000) }},
	{name: "one-line", part: func(_ int, r *rand.Rand) string { return phrase(r, 9) + "; " }},
	{name: "deep-json", head: "[", tail: "{}]", part: func(n int, _ *rand.Rand) string {
		return strings.Repeat(fmt.Sprintf(`{"name":"node-%d","children":[`, n), 16) + strings.Repeat("]}", 16) + ","
	}},
	{name: "xml", head: "<orders>\n", tail: "</orders>\n", part: func(n int, r *rand.Rand) string {
		return fmt.Sprintf("  <order id=\"%d\">\n    <state>paid</state>\n    <note>%s</note>\n  </order>\n", n, phrase(r, 6))
	}},
	{name: "prose", part: func(_ int, r *rand.Rand) string {
		return fmt.Sprintf("The %s. A %s, and %s.\n\n", phrase(r, 12), phrase(r, 9), phrase(r, 14))
	}},
	{name: "diff", part: func(n int, r *rand.Rand) string {
		return fmt.Sprintf("diff --git a/f%d.go b/f%[1]d.go\n--- a/f%[1]d.go\n+++ b/f%[1]d.go\n", n) +
			strings.Repeat(fmt.Sprintf("@@ -9,3 +9,3 @@ func run() {\n \t// %s\n-\tsend(%q)\n+\tsend(%q)\n \treturn nil\n", phrase(r, 8), phrase(r, 3), phrase(r, 3)), 4)
	}},
	{name: "code", head: "package orders\n\n", part: func(n int, r *rand.Rand) string {
		return fmt.Sprintf("// step%d is %s.\nfunc step%[1]d(queue *Queue) error {\n\tif err := queue.sendBatch(%[3]q); err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n\n", n, phrase(r, 8), phrase(r, 2))
	}},
	{name: "grep", part: func(n int, r *rand.Rand) string {
		return fmt.Sprintf("internal/orders/step%d.go:%d:\tsend(%q)\n", n/20, n%20*7+1, phrase(r, 4))
	}},
	{name: "base64", part: func(_ int, r *rand.Rand) string {
		var raw [57]byte
		for i := range raw {
			raw[i] = byte(r.Uint32())
		}
		return base64.StdEncoding.EncodeToString(raw[:]) + "\n"
	}},
	{name: "cjk", part: func(_ int, r *rand.Rand) string {
		var text strings.Builder
		for range 30 {
			first := '一' + 7*rune(r.IntN(1+r.IntN(150)))
			text.WriteString(string([]rune{first, first + 1}))
		}
		return text.String() + "。\n\n"
	}},
}

// phrase draws words from a few thousand, some far more often than others.
func phrase(random *rand.Rand, count int) string {
	syllables := [...]string{"or", "der", "ta", "min", "sel", "o", "pra", "ve", "lu", "con", "is", "ba", "ter", "ne", "ric", "um"}
	words := make([]string, count)
	for i := range words {
		for n := 1 + random.IntN(1<<random.IntN(13)); n > 0; n /= len(syllables) {
			words[i] += syllables[n%len(syllables)]
		}
	}
	return strings.Join(words, " ")
}

func (k payloadKind) generate(size int) []byte {
	data, random := bytes.NewBufferString(k.head), rand.New(rand.NewPCG(1, 1))
	for n := 0; data.Len() < size; n++ {
		data.WriteString(k.part(n, random))
	}
	return append(data.Bytes(), k.tail...)
}

func BenchmarkSummarize(b *testing.B) {
	Summarize([]byte("load the tokenizer"), Options{})
	for _, kind := range payloadKinds {
		for _, megabytes := range []int{1, 10, 100} {
			for _, intent := range []string{"", "what happened to order 7777?"} {
				b.Run(fmt.Sprintf("%s/%dMB/intent=%t", kind.name, megabytes, intent != ""), func(b *testing.B) {
					data := kind.generate(megabytes * 1e6)
					b.SetBytes(int64(len(data)))
					b.ReportAllocs()
					for b.Loop() {
						Summarize(data, Options{Intent: intent, Handle: handle})
					}
				})
			}
		}
	}
}
