package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/app/config"
)

func TestUseGuardAddsOnlyWhatIsMissingAndOnlyOnce(t *testing.T) {
	const own = "# mine\nguard:\n  changed_tools: warn # for now\n\npolicies:\n  # costly\n  - {name: Cost, decision: block, when: args.cost > 1}\n"
	for name, before := range map[string]string{"no file": "", "own settings": own} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "config.yaml")
			if before != "" {
				if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if added, err := UseGuard(path); err != nil || len(added) < 3 {
				t.Fatal(added, err)
			}
			if added, err := UseGuard(path); err != nil || added != nil {
				t.Errorf("the second time it adds %v, %v", added, err)
			}
			after, _ := os.ReadFile(path)
			for line := range strings.Lines(before) {
				if !strings.Contains(string(after), line) {
					t.Errorf("%q is gone from\n%s", line, after)
				}
			}
			cfg, err := config.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			policies := cfg.Policies.List("")
			holds := cfg.Guard.ChangedTools == config.ChangedToolsHold
			if !cfg.Guard.MaskSecrets || holds != (before == "") || policies[len(policies)-1].Name != "No leaks" {
				t.Errorf("the config is\n%s", after)
			}
			if got := cfg.Guard.Labels.Of("fetch.fetch").Names(); strings.Join(got, " ") != "outbound untrusted" {
				t.Errorf("fetch.fetch has the labels %v", got)
			}
		})
	}
}
