package bert_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/search/embedding/bert"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(tb testing.TB, dir string) *bert.Model {
	m := must(bert.Load(dir))
	tb.Cleanup(func() { _ = m.Close() })
	return m
}

func TestAgreesWithSentenceTransformers(t *testing.T) {
	var reference map[string][]struct{ Text, Tokens, Vector string }
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &reference); err != nil {
		t.Fatal(err)
	}
	for name, cases := range reference {
		t.Run(name, func(t *testing.T) {
			m := load(t, testbed.NamedModel(t, name))
			var texts []string
			for _, c := range cases {
				texts = append(texts, c.Text)
			}
			together := must(m.Embed(t.Context(), texts))
			for i, c := range cases {
				want := strings.Fields(c.Tokens)
				want = want[1 : len(want)-1]
				got := strings.Fields(strings.Trim(fmt.Sprint(m.Tokens(c.Text)), "[]"))
				if i == len(cases)-1 { // the one that is cut
					got = got[:len(want)]
				}
				if !slices.Equal(got, want) {
					t.Errorf("%q:\n got %v\nwant %v", c.Text, got, want)
				}
				packed := must(base64.StdEncoding.DecodeString(c.Vector))
				var cosine float32
				for j, v := range together[i] {
					cosine += v * float32(int16(binary.LittleEndian.Uint16(packed[2*j:]))) / 32767
				}
				if cosine < 0.9999 {
					t.Errorf("%q: cosine %v", c.Text, cosine)
				}
				if alone := must(m.Embed(t.Context(), texts[i:i+1])); !slices.Equal(alone[0], together[i]) {
					t.Errorf("%q has another vector in a batch", c.Text)
				}
			}
		})
	}
}

func TestACancelledCallStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := load(t, testbed.Model(t)).Embed(ctx, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestACutFileIsAnError(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testbed.Model(t))); err != nil {
		t.Fatal(err)
	}
	m := load(t, dir)
	for _, name := range []string{bert.WeightsFile, bert.TokenizerFile, bert.ConfigFile} {
		path := filepath.Join(dir, name)
		for _, size := range []int64{must(os.Stat(path)).Size() / 2, 100, 3, 0} {
			if err := os.Truncate(path, size); err != nil {
				t.Fatal(err)
			}
			if _, err := bert.Load(dir); !strings.Contains(fmt.Sprint(err), name) {
				t.Errorf("%s of %d bytes: %v", name, size, err)
			}
		}
	}
	if _, err := m.Embed(t.Context(), []string{"a"}); err == nil {
		t.Error("a model that was cut while in use gave a vector")
	}
	if m.TokenVector(2000) != nil {
		t.Error("a model that was cut while in use gave a token's vector")
	}
}

func FuzzTokens(f *testing.F) {
	models := []*bert.Model{load(f, testbed.Model(f)), load(f, testbed.NamedModel(f, testbed.MultilingualModel))}
	f.Add("[SEP]\xff\xc3 e\u0301<s>中\x00")
	f.Add(strings.Repeat("中", 30000))
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range models {
			for _, id := range m.Tokens(text) {
				if id < 0 || int(id) >= m.VocabularySize() {
					t.Fatal(id)
				}
			}
		}
	})
}

func BenchmarkEmbed(b *testing.B) {
	m := load(b, testbed.Model(b))
	for _, size := range []struct{ texts, tokens int }{{1, 15}, {40, 35}} {
		texts := slices.Repeat([]string{strings.Repeat("word ", size.tokens-2)}, size.texts)
		b.Run(fmt.Sprintf("%dx%d", size.texts, size.tokens), func(b *testing.B) {
			for b.Loop() {
				must(m.Embed(b.Context(), texts))
			}
		})
	}
}
