package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/app/services"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/flow"
	"contextweaver/internal/store/storetest"
)

func load(t *testing.T, config, stateDir string) *Firewall {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.yaml")
	storetest.Must(t, os.WriteFile(file, []byte(config), 0o600))
	f, err := Load(Options{ConfigFile: file, StateDir: stateDir})
	storetest.Must(t, err)
	return f
}

func TestSecretsAreMaskedWithoutAStateDirectory(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "LocalAppData", "CONTEXTWEAVER_STATE_DIR"} {
		t.Setenv(name, "")
	}
	t.Chdir(t.TempDir())
	password := rand.Text() + "7"
	f := load(t, "guard: {secrets: mask}", "")
	text, replaced := f.Filter(t.Context(), Output{Tool: "run", Text: []byte("DB_PASSWORD=" + password)})
	if !replaced || strings.Contains(text, password) {
		t.Errorf("got %q, %v", text, replaced)
	}
	if litter, _ := os.ReadDir("."); len(litter) > 0 {
		t.Errorf("the working directory has %v", litter)
	}
}

func TestTheWaitForTheStoreEndsAtTheCallersDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	err := load(t, "{}", t.TempDir()).withServices(ctx, 2*time.Hour, func(ctx context.Context, _ *services.Services) error {
		if deadline, _ := ctx.Deadline(); time.Until(deadline) > time.Hour+time.Minute {
			return errors.New("the deadline is ignored")
		}
		return nil
	})
	storetest.Must(t, err)
}

func TestACommandThatRunsOnBringsItsLabelsBeforeItEnds(t *testing.T) {
	f := load(t, `guard: {labels: {private: ["shell.*"]}}`, t.TempDir())
	gateway, err := services.Open(t.Context(), f.config, f.stateDir, f.log)
	storetest.Must(t, err)
	defer gateway.Close()
	flows := flow.New(gateway.KV, time.Now)

	output := make(chan *chunk)
	defer close(output)
	go (&run{Command: Command{Tool: "run"}, firewall: f}).follow(output)
	var seen label.Set
	for deadline := time.Now().Add(time.Minute); seen == "" && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
		seen, err = flows.FromShell(t.Context())
		storetest.Must(t, err)
	}
	if seen != "private=shell.run" {
		t.Errorf("seen is %q", seen)
	}
}
