package rules

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// exampleOutputs has, for each example, a text that it prints only if it did its job.
var exampleOutputs = map[string]string{
	"full":    "Net change over all rows: -454",
	"handoff": "look for a ticket before it",
	"live":    "downgrade from growth to starter",
	"multi":   "deploy 8841 cut the connection pool",
	"parts":   "downgrade from growth to starter",
	"route":   "pagerduty.list_incidents",
	"serve":   "Dashboard: http://127.0.0.1:",
}

func TestExamplesImportOnlyPublicPackages(t *testing.T) {
	var public []string
	for _, p := range packages(t, listing.isPublic) {
		public = append(public, p.ImportPath)
	}
	for _, p := range packages(t, isExample) {
		for _, imported := range p.Imports {
			if strings.HasPrefix(imported, module) && !slices.Contains(public, imported) {
				t.Errorf("%s imports %s, so a copy of it would not build in another module", p.path(), imported)
			}
		}
	}
}

func TestExamplesRunInAnotherModule(t *testing.T) {
	dir := newUserModule(t)
	examples := packages(t, isExample)
	for _, p := range examples {
		if err := os.CopyFS(filepath.Join(dir, filepath.Base(p.Dir)), os.DirFS(p.Dir)); err != nil {
			t.Fatal(err)
		}
	}
	programs := t.TempDir()
	build := exec.Command("go", "build", "-o", programs, "./...")
	build.Dir = dir
	build.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off") // the module cache has all that is needed
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}

	for _, p := range examples {
		name := filepath.Base(p.Dir)
		t.Run(name, func(t *testing.T) {
			want, ok := exampleOutputs[name]
			if !ok {
				t.Fatal("add what this example prints to exampleOutputs")
			}
			run := exec.Command(filepath.Join(programs, name))
			run.Dir = dir
			output, err := run.CombinedOutput()
			if err != nil || !strings.Contains(string(output), want) {
				t.Errorf("want success and %q, got %v:\n%s", want, err, output)
			}
		})
	}
}

// newUserModule makes a module that uses this one as docs/go-api.md says, and returns its folder.
// It has our requirements and checksums too, which a user's `go mod tidy` would fetch.
func newUserModule(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	edit := exec.Command("go", "mod", "edit",
		"-module", "example.com/agent",
		"-require", "contextweaver@v0.0.0",
		"-replace", "contextweaver="+checkout)
	edit.Dir = dir
	if output, err := edit.CombinedOutput(); err != nil {
		t.Fatalf("go mod edit: %v\n%s", err, output)
	}
	return dir
}
