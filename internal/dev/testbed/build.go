package testbed

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

const mainPackage = "./cmd/contextweaver"

// built holds the programs that this package's tests have compiled.
var built struct {
	sync.Mutex
	dir   string
	paths map[string]string // by package
}

// Main runs a package's tests, then removes the programs that they built.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "contextweaver-testbed-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	built.dir = dir
	built.paths = map[string]string{}

	// Under the race detector, each program would otherwise linger for a second.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	if err := shareCoverageDir(); err != nil {
		panic(err)
	}
	m.Run()
}

// shareCoverageDir has the programs that the tests start write their coverage
// where the tests write their own, so that `make cover` can merge the two.
func shareCoverageDir() error {
	flag.Parse()
	dir := flag.Lookup("test.gocoverdir").Value.String()
	if dir == "" {
		return nil
	}
	return os.Setenv("GOCOVERDIR", dir)
}

// Binary returns the path of contextweaver.
func Binary(tb testing.TB) string { return Build(tb, mainPackage) }

// Build compiles one of the module's programs, once, and returns its path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	built.Lock()
	defer built.Unlock()
	if path, ok := built.paths[pkg]; ok {
		return path
	}
	path := filepath.Join(built.dir, filepath.Base(pkg))
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", path}, buildFlags(pkg), []string{pkg})...)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	built.paths[pkg] = path
	return path
}

// buildFlags gives a program the race detector and coverage when the tests have them.
func buildFlags(pkg string) (flags []string) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	// The mock server shares packages with the product, and what it runs of them must not count.
	if testing.CoverMode() != "" && pkg == mainPackage {
		flags = append(flags, "-covermode", testing.CoverMode())
	}
	return flags
}
