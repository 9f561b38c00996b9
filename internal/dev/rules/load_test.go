package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	root   = "../../.."
	module = "contextweaver/"
)

// A listing is what go list says of a package.
type listing struct {
	ImportPath, Name, Dir, Doc, Export string
	Imports                            []string

	GoFiles, TestGoFiles, XTestGoFiles []string
	IgnoredGoFiles                     []string // for other systems
}

// allFiles names the package's Go files, with its tests and those for other systems.
func (p listing) allFiles() []string {
	return slices.Concat(p.GoFiles, p.TestGoFiles, p.XTestGoFiles, p.IgnoredGoFiles)
}

// path is the package's folder within the module.
func (p listing) path() string { return strings.TrimPrefix(p.ImportPath, module) }

// isPublic reports whether another module can import the package.
func (p listing) isPublic() bool {
	return p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.ImportPath, "/"), "internal")
}

func goList(args ...string) (packages []listing, err error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", append([]string{"list", "-json"}, args...)...)
	cmd.Dir, cmd.Stderr = root, &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	for stream := json.NewDecoder(bytes.NewReader(output)); stream.More() && err == nil; {
		var p listing
		err = stream.Decode(&p)
		packages = append(packages, p)
	}
	return packages, err
}

var listModule = sync.OnceValues(func() ([]listing, error) {
	packages, err := goList("./...")
	// go test caches a result until a file that the test itself looked at changes.
	for _, p := range packages {
		_, _ = os.ReadDir(filepath.Dir(p.Dir))
		_, _ = os.ReadDir(p.Dir)
	}
	return packages, err
})

// packages returns those of the module that keep accepts.
func packages(t *testing.T, keep func(listing) bool) []listing {
	t.Helper()
	all, err := listModule()
	if err != nil {
		t.Fatal(err)
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(p listing) bool { return !keep(p) })
	if len(kept) == 0 {
		t.Fatal("found no packages to check")
	}
	return kept
}

func everyPackage(listing) bool { return true }

func isExample(p listing) bool { return strings.HasPrefix(p.path(), "examples/") }

// compiled returns an importer of the public packages, the examples and all that they use.
func compiled(t *testing.T) types.Importer {
	t.Helper()
	args := []string{"-export", "-deps"}
	for _, p := range packages(t, func(p listing) bool { return p.isPublic() || isExample(p) }) {
		args = append(args, p.ImportPath)
	}
	built, err := goList(args...)
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for _, p := range built {
		exports[p.ImportPath] = p.Export
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

func parse(t *testing.T, positions *token.FileSet, dir string, names []string) (files []*ast.File) {
	t.Helper()
	for _, name := range names {
		file, err := parser.ParseFile(positions, filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}
