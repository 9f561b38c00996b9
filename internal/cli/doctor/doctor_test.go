package doctor

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"contextweaver/gateway"
)

func TestOnlyServersThatExistAreSaidToStart(t *testing.T) {
	for config, want := range map[string]bool{
		"mcpServers: {}": false,
		"mcpServers: {lost: {command: contextweaver-no-such-program}}": true,
	} {
		file := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		said := false
		Run(t.Context(), Options{
			Gateway:  gateway.Options{ConfigFile: file, StateDir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)},
			Timeout:  time.Minute,
			Starting: func() { said = true },
			Progress: func(Finding) {},
		})
		if said != want {
			t.Errorf("with %s, it is said: %t", config, said)
		}
	}
}
