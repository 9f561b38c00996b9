package gateway

import (
	"strings"
	"testing"
)

func TestAPanicFailsOneCallAlone(t *testing.T) {
	g, err := Open(t.Context(), Options{Config: "{}", StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	failed := g.identify(t.Context()).answer(func() (Result, error) { panic("a bug") })
	if !failed.IsError() || !strings.HasPrefix(failed.Text(), "INTERNAL_ERROR: ") {
		t.Errorf("got %s", failed.JSON)
	}
	if next := g.Browse(t.Context(), Query{}); next.IsError() {
		t.Errorf("the next call failed: %s", next.Text())
	}
}
