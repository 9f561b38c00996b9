package tokens

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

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

func TestCountEqualsTheUnchunkedTokenizer(t *testing.T) {
	if got := Count("hello world"); got != 2 {
		t.Errorf("Count(hello world) = %d, want 2", got)
	}
	for name, s := range samples() {
		if got, want := Count(s), referenceCount(t, s); got != want {
			t.Errorf("%s: Count = %d, want %d", name, got, want)
		}
	}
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
