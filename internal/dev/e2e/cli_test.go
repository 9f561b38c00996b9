package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"contextweaver/internal/dev/testbed"
)

// TestCommands runs the scripts in testdata, which use the command line as it is typed.
func TestCommands(t *testing.T) {
	programs := filepath.Dir(testbed.Binary(t))
	testbed.Mock(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", programs+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			return os.WriteFile(filepath.Join(env.WorkDir, "mail.log"), []byte(testbed.LogWithOneFailure(1000)), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "capture": capture},
	})
}

// status runs a program, which must exit with the given status: status N PROGRAM ARGS...
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		got = strconv.Itoa(exit.ExitCode())
	}
	if got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}

// capture sets a variable to the first match in the last standard output: capture NAME REGEXP
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout")))
}
