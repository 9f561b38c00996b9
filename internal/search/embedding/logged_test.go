package embedding

import (
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store/storetest"
)

func TestAModelThatFailsIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	empty := Endpoint{Name: "default", Local: t.TempDir()}
	providers := NewProviders([]Endpoint{empty}, storetest.Open(t, t.TempDir()), slog.New(slog.NewTextHandler(&log, nil)))
	for range 3 {
		if providers.WordModel(t.Context(), identity.DefaultTenant).Load() == nil {
			t.Error("an empty folder was loaded")
		}
	}
	providers.Close()
	if strings.Count(log.String(), "by words alone") != 1 {
		t.Errorf("the log has %q", &log)
	}
}
