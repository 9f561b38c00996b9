package testbed

import (
	"testing"

	"contextweaver/internal/search/embedding/hub"
)

// MultilingualModel is the name of the second model that `make test-deps` installs.
const MultilingualModel = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

// Model returns the folder of the default sentence model.
func Model(tb testing.TB) string {
	tb.Helper()
	return NamedModel(tb, hub.Default)
}

// NamedModel returns the folder of an installed sentence model.
func NamedModel(tb testing.TB, name string) string {
	tb.Helper()
	dir, _, err := hub.Locate(name)
	if err != nil {
		Missing(tb, "%v, or `make test-deps`", err)
	}
	return dir
}
