// Package testbed drives the built binary over the wire, for tests and benchmarks.
//
// A package that uses it calls [Main] from its TestMain. A test then starts a
// gateway with [Serve], in front of [Mock], [RealServer] or [PythonServer],
// and calls tools through the [Client] that it gets.
package testbed

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Root returns the folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// An Object is a JSON object: a config, a part of one, or a tool's arguments.
type Object = map[string]any

// Mock returns the config of the mock server, started with those flags.
func Mock(tb testing.TB, flags ...string) Object {
	return Object{"command": Build(tb, "./internal/dev/testbed/mockserver"), "args": append([]string{}, flags...)}
}

// With returns a copy of object with one more member.
func With(object Object, key string, value any) Object {
	extended := Object{}
	maps.Copy(extended, object)
	extended[key] = value
	return extended
}

// Missing skips a test for want of a real part. In CI it fails instead.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf("SKIPPED: "+format, args...)
}

// NodeModule returns the path of a file in the npm packages that `make test-deps` installs.
func NodeModule(tb testing.TB, file string) string {
	tb.Helper()
	path := filepath.Join(Root(), "internal", "dev", "testbed", "node", "node_modules", file)
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat(path); err != nil || noNode != nil {
		Missing(tb, "this needs Node.js and %s; run `make test-deps`", file)
	}
	return path
}

// RealServer returns the config of one of npm's @modelcontextprotocol/server-* packages.
func RealServer(tb testing.TB, name string, args ...string) Object {
	script := NodeModule(tb, "@modelcontextprotocol/server-"+name+"/dist/index.js")
	return Object{"command": "node", "args": append([]string{script}, args...)}
}

// PythonServer returns the config of one of PyPI's mcp-server-* packages, which `make test-deps` installs.
func PythonServer(tb testing.TB, name string, args ...string) Object {
	tb.Helper()
	program := filepath.Join(Root(), "internal", "dev", "testbed", "python", ".venv", "bin", "mcp-server-"+name)
	if _, err := os.Stat(program); err != nil {
		Missing(tb, "this needs Python and mcp-server-%s; run `make test-deps`", name)
	}
	return Object{"command": program, "args": append([]string{}, args...)}
}

// WriteFile writes text, or anything else as JSON, to a new file and returns its path.
func WriteFile(tb testing.TB, name string, content any) string {
	tb.Helper()
	text, ok := content.(string)
	if !ok {
		text = string(Marshal(tb, content))
	}
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Marshal returns a value as JSON.
func Marshal(tb testing.TB, value any) json.RawMessage {
	tb.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Eventually waits for a condition that another process brings about.
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(waitTimeout); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// LogWithOneFailure returns a service's log with one FATAL line in its middle.
func LogWithOneFailure(lines int) string {
	var log strings.Builder
	for n := range lines {
		at := time.Date(2026, 5, 4, 8, 0, n, 0, time.UTC).Format(time.RFC3339)
		if n == lines/2 {
			fmt.Fprintf(&log, "%s FATAL certificate for mail relay has expired\n", at)
		} else {
			fmt.Fprintf(&log, "%s INFO delivered message %d to queue %d in %d ms\n", at, n, n%7, 5+n%43)
		}
	}
	return log.String()
}
