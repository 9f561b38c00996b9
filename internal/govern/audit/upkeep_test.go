package audit

import (
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestAPanicInUpkeepIsLogged(t *testing.T) {
	var logged strings.Builder
	l := NewLog(storetest.Open(t, t.TempDir()), Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	l.runUpkeep(t.Context(), "it failed", func() error { panic("a bug") })
	if want := `level=ERROR msg="recovered from a panic" panic="a bug"`; !strings.Contains(logged.String(), want) {
		t.Errorf("logged %q, want %q", logged.String(), want)
	}
}
