package install

import (
	"os"
	"path/filepath"
	"testing"
)

func TestUseModelKeepsTheRestOfTheConfig(t *testing.T) {
	const before = "# mine\nfirewall:\n    budget_tokens: 900 # roomy\n"
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := UseModel(path); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != before+"embeddings:\n    local: true\n" {
		t.Errorf("got %q", got)
	}
}
