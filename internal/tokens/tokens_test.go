package tokens

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

var reference = sync.OnceValues(func() (*tiktoken.Tiktoken, error) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	return tiktoken.GetEncoding(tiktoken.MODEL_CL100K_BASE)
})

func checkCount(t *testing.T, s string) {
	t.Helper()
	encoding, err := reference()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := Count(s), len(encoding.EncodeOrdinary(s)); got != want {
		t.Fatalf("Count(%.200q) = %d, want %d", s, got, want)
	}
}

func samples() map[string]string {
	random := make([]byte, 1500)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return map[string]string{
		"prose":    strings.Repeat("The gateway doesn't forward a large result; it stores the bytes and returns a short summary.\n", 30),
		"json":     strings.Repeat(`{"id": 9007199254740993, "customer_id": "C-12345", "tags": ["a", "b"], "mrr_delta_usd": -450}`+"\n", 30),
		"hex":      hex.EncodeToString(random),
		"base64":   base64.StdEncoding.EncodeToString(random),
		"chinese":  strings.Repeat("网关不会转发过大的结果,而是保存原始数据并返回摘要。", 30),
		"japanese": strings.Repeat("ゲートウェイは大きな結果を保存し、要約を返します。", 30),
		"russian":  strings.Repeat("Шлюз сохраняет большой результат и возвращает сводку. ", 30),
		"emoji":    strings.Repeat("🎉🧪🚀 ok 🦀", 100),
		"special":  strings.Repeat("A model stops at <|endoftext|> whatever follows.\n", 100),
	}
}

func TestCountEqualsTiktoken(t *testing.T) {
	for _, s := range samples() {
		checkCount(t, s)
	}
	parts := strings.Split("'|'|s|S|ſ|t|re|VE|m|lL|d| | |  |\t|\n|\r|\v|\u0085|\u00a0|\u2028|\u3000|\u200b|\x1c|\x00|1|23|½|٣|Ⅷ|.|{\"|_|é|\u0301|語|🦀|\xff|\xe8\xaa|the|Ing", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkCount(t, text.String())
	}
}

func TestRanksAreThoseOfTiktoken(t *testing.T) {
	ranks, err := loader.NewOfflineLoader().LoadTiktokenBpe("cl100k_base.tiktoken")
	if err != nil || len(ranks) != len(cl100k().starts)-1 {
		t.Fatalf("tiktoken has %d tokens: %v", len(ranks), err)
	}
	for token, want := range ranks {
		if got := cl100k().rank(token); int(got) != want {
			t.Fatalf("rank(%q) = %d, want %d", token, got, want)
		}
	}
}

func FuzzCount(f *testing.F) {
	for _, s := range samples() {
		f.Add(s[:100])
	}
	f.Fuzz(func(t *testing.T, s string) { checkCount(t, s[:min(len(s), chunkBytes)]) })
}

func TestEstimateIsCautious(t *testing.T) {
	for name, s := range samples() {
		if got, exact := Estimate(s), Count(s); got < exact || got > 2*exact {
			t.Errorf("%s: Estimate = %d, want %d to %d", name, got, exact, 2*exact)
		}
	}
}

func TestPrefixFillsTheBudget(t *testing.T) {
	all := samples()
	all["run"] = strings.Repeat("a", 2<<20)
	for name, s := range all {
		for _, budget := range []int{0, 1, 17, 300} {
			got := Prefix(s, budget)
			if n := Count(got); n > budget || n < budget-3 || !utf8.ValidString(got) || !strings.HasPrefix(s, got) {
				t.Errorf("%s: Prefix(%d) = %q, %d tokens", name, budget, got, n)
			}
		}
	}
	if got := Prefix("all of it", 3); got != "all of it" {
		t.Errorf("Prefix cut a text that fits: %q", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := loadVocabulary("cl100k_base.tiktoken"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCount(b *testing.B) {
	for name, s := range samples() {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				Count(s)
			}
		})
	}
}
