package identity

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestParentsEndAtTheRepositorysRoot(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, path) }
	for _, dir := range []string{"shop/.git", "shop/vendor/lib"} {
		if err := os.MkdirAll(at(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(at("shop/vendor/lib/.git"), []byte("gitdir: elsewhere"), 0o600); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string][]string{
		"shop":                nil,
		"shop/api/v1":         {at("shop/api"), at("shop")},
		"shop/vendor/lib/src": {at("shop/vendor/lib")},
	} {
		if got := inFolder(at(dir)).Parents; !slices.Equal(got, want) {
			t.Errorf("the parents of %s are %q, want %q", dir, got, want)
		}
	}
	deep := inFolder(at("shop" + strings.Repeat("/d", 40))).Parents
	if len(deep) != maxParents || deep[maxParents-1] != at("shop") {
		t.Errorf("a deep folder has the parents %q", deep)
	}
	if outside := inFolder("/no/such/folder").Parents; outside != nil {
		t.Errorf("a folder in no repository has the parents %q", outside)
	}
}
