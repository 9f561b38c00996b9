package masking

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"contextweaver/internal/base/fault"
)

var files = Scope{Tenant: "acme", Principal: "ada", Server: "files"}

func randomText(random *rand.Rand, n int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

func madeUpToken(seed uint64) string { return "ghp_" + randomText(rand.New(rand.NewPCG(seed, 1)), 36) }

func marshal(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func TestASecretIsMaskedHoweverAMessageSpellsIt(t *testing.T) {
	m := New(NewVault(t.TempDir()), []string{`pa"ss word`, "73915208"})
	token := madeUpToken(1)
	password := randomText(rand.New(rand.NewPCG(2, 2)), 20)
	for name, c := range map[string]struct{ message, secret string }{
		"escaped":      {`{"text":"\u0067` + token[1:] + `"}`, token[4:]},
		"after a line": {`{"text":"first\n` + token + `"}`, token[4:]},
		"as a key":     {`{"` + token + `":1}`, token[4:]},
		"by its key":   {`{"db":{"password" : "` + password + `"}}`, password},
		"configured":   {string(marshal([]string{`it is pa"ss word.`})), "ss word"},
		"nested JSON":  {string(marshal([]string{string(marshal([]string{`pa"ss word`}))})), "ss word"},
		"not an image": {`{"type":"image","data":"` + token + `"}`, token[4:]},
	} {
		masked := m.JSON(files, []byte(c.message))
		if !json.Valid(masked) || bytes.Contains(masked, []byte(c.secret)) || !bytes.Contains(masked, []byte(placeholderStart)) {
			t.Errorf("%s: %s", name, masked)
		}
		if again := m.JSON(files, masked); !bytes.Equal(again, masked) {
			t.Errorf("%s: masked again, %s is %s", name, masked, again)
		}
	}
	numbers := m.Text(files, []byte(`{"pin":73915208,"note":"a,73915208,b","list":[73915208],"other":1739152081}`))
	if !json.Valid(numbers) || bytes.Count(numbers, []byte("73915208")) != 1 {
		t.Errorf("numbers: %s", numbers)
	}
}

func TestTextInABlobIsMaskedAndAnImageIsLeftAlone(t *testing.T) {
	m := New(NewVault(t.TempDir()), nil)
	var masked struct{ Blob []byte }
	err := json.Unmarshal(m.JSON(files, marshal(map[string][]byte{"blob": []byte("TOKEN=" + madeUpToken(1))})), &masked)
	if err != nil || !bytes.HasPrefix(masked.Blob, []byte("TOKEN=[secret:")) {
		t.Errorf("got %q, %v", masked.Blob, err)
	}
	pixels := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{0xff}, 300))
	image := marshal(map[string]string{"data": pixels + "+/+/AKIA" + "QW3RT6YU2OP7SD4F+/+/"})
	if got := m.JSON(files, image); !bytes.Equal(got, image) {
		t.Errorf("the image became %s", got)
	}
}

func TestAPlaceholderIsRestoredOnlyWhereItCameFrom(t *testing.T) {
	dir := t.TempDir()
	m := New(NewVault(dir), nil)
	password := randomText(rand.New(rand.NewPCG(3, 3)), 20)
	original := marshal(map[string]string{"content": "URL=postgres://app:" + password + "@db/app"})
	masked := m.JSON(files, original)
	if restarted := New(NewVault(dir), nil); !bytes.Equal(restarted.JSON(Scope{}, original), masked) {
		t.Error("another process gives another placeholder")
	}
	if elsewhere := New(NewVault(t.TempDir()), nil); bytes.Equal(elsewhere.JSON(files, original), masked) {
		t.Error("the id follows from the value alone")
	}
	for scope, want := range map[Scope]fault.Code{
		{"acme", "ada", "mail"}:    fault.PermissionDenied,
		{"acme", "bob", "files"}:   fault.ArgsInvalid,
		{"globex", "ada", "files"}: fault.ArgsInvalid,
	} {
		if _, err := m.Restore(scope, masked); !fault.Is(err, want) {
			t.Errorf("%v: %v", scope, err)
		}
	}
	if restored, err := m.Restore(files, masked); err != nil || !bytes.Equal(restored, original) {
		t.Errorf("got %s, %v", restored, err)
	}
	if echo := m.Hide("you sent " + password); strings.Contains(echo, password) {
		t.Errorf("a restored value comes back: %s", echo)
	}
}

func TestAVaultForgetsTheOldestPastItsBound(t *testing.T) {
	v := NewVault(t.TempDir())
	first := v.keep(files, "key", []byte("first"))
	var last string
	for n := range 2*generationBytes/4096 + 2 {
		last = v.keep(files, "key", fmt.Appendf(nil, "%4096d", n))
	}
	if _, err := v.restore(files, first); !fault.Is(err, fault.ArgsInvalid) {
		t.Errorf("the first: %v", err)
	}
	if _, err := v.restore(files, last); err != nil {
		t.Errorf("the last: %v", err)
	}
}

func TestAStreamMasksAsTheWholeWouldWhereverItIsCut(t *testing.T) {
	m := New(NewVault(t.TempDir()), nil)
	random := rand.New(rand.NewPCG(4, 4))
	block := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat(randomText(random, 64)+"\n", 5) + "-----END RSA PRIVATE KEY-----\n"
	text := []byte("start\ntoken " + madeUpToken(1) + " end\n" + block +
		"- name: DB_PASSWORD\n  value: " + randomText(random, 12) + "7\nlast " + madeUpToken(2))
	want := m.Text(Scope{}, text)
	if bytes.Count(want, []byte(placeholderStart)) != 4 {
		t.Fatalf("the whole is %s", want)
	}
	for range 200 {
		stream := Stream{Masker: m}
		var got []byte
		for rest := text; len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 90))
			got = append(got, stream.Add(bytes.Clone(rest[:n]))...)
			rest = rest[n:]
		}
		if got = append(got, stream.Rest()...); !bytes.Equal(got, want) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	}
}

func TestANumberGetsQuotesOnlyInJSON(t *testing.T) {
	const pin = "83920174"
	m := New(NewVault(t.TempDir()), []string{pin})
	placeholder := m.Hide(pin)
	for text, want := range map[string]string{
		"[db]\npin=#\n":          "[db]\npin=#\n",
		"[INFO] pin #":           "[INFO] pin #",
		"{\n\"pin\": #}":         "{\n\"pin\": \"#\"}",
		"[\"#\"]\n{\"pin\":#}\n": "[\"#\"]\n{\"pin\":\"#\"}\n",
	} {
		if got := m.Hide(strings.ReplaceAll(text, "#", pin)); got != strings.ReplaceAll(want, "#", placeholder) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// FuzzJSON checks that a masked message is valid, and is restored to the original.
func FuzzJSON(f *testing.F) {
	f.Add("password", "before\n", "\" after")
	f.Add("text", `{"a":"`, `"}`)
	vault := NewVault(f.TempDir())
	f.Fuzz(func(t *testing.T, key, before, after string) {
		original := marshal(map[string]string{"k" + key: before + " " + madeUpToken(1) + " " + after})
		if bytes.Contains(original, []byte("secret:")) {
			t.Skip()
		}
		m := New(&Vault{key: vault.key}, nil)
		masked := m.JSON(files, original)
		restored, err := m.Restore(files, masked)
		var got, want any
		if err != nil || json.Unmarshal(restored, &got) != nil || json.Unmarshal(original, &want) != nil {
			t.Fatalf("%s became %s: %v", original, masked, err)
		}
		if bytes.Contains(masked, []byte(madeUpToken(1))) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s, and then %s", original, masked, restored)
		}
	})
}

// BenchmarkResult masks whole results, as the gateway does.
func BenchmarkResult(b *testing.B) {
	var log strings.Builder
	var rows []map[string]any
	for n := range 20000 {
		fmt.Fprintf(&log, "2026-05-04T08:00:%02dZ INFO api served /orders/%d to user %d in %d ms\n", n%60, n, n%977, n%43)
		rows = append(rows, map[string]any{"id": n, "customer": fmt.Sprint("C-", n), "note": "renewed the yearly plan"})
	}
	text := func(text string) []byte {
		return marshal(map[string]any{"content": []map[string]string{{"type": "text", "text": text}}})
	}
	for name, result := range map[string][]byte{
		"small":      text("The order 4711 was shipped on 4 May to the customer's address, and should arrive within three days."),
		"log":        text(log.String() + madeUpToken(1)),
		"rows":       text(string(marshal(rows))),
		"structured": marshal(map[string]any{"structuredContent": rows}),
	} {
		b.Run(name, func(b *testing.B) {
			m := New(NewVault(b.TempDir()), []string{madeUpToken(2), madeUpToken(3)})
			b.SetBytes(int64(len(result)))
			for b.Loop() {
				m.JSON(files, result)
			}
		})
	}
}
