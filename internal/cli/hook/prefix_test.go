package hook

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// checkCommandOf wraps a command as Claude Code does, and wants it back.
func checkCommandOf(t *testing.T, command string) {
	const setup = `source /s/snapshot-bash-1.sh 2>/dev/null || true && { 'eval' 'case "$a" in '"'"''"'"') ;; esac' || :; } && `
	word := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
	for _, input := range []string{"", " < /dev/null"} {
		got, found := commandOf(setup + "eval " + word + input + " && pwd -P >| /tmp/claude-1-cwd")
		if !found || got != command {
			t.Errorf("got %q, %v for %q", got, found, command)
		}
	}
}

func TestTheCommandIsFoundInItsScript(t *testing.T) {
	pieces := []string{"'", `"`, `\`, "\n", "é", "\xff", "make ", " && eval ", " < /dev/null", " && pwd -P >| x"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var command strings.Builder
		for range random.IntN(8) {
			command.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkCommandOf(t, command.String())
	}
}

func FuzzCommandOf(f *testing.F) {
	f.Add("cat <<'END'\nit's && eval 'x' && pwd -P >| y\nEND")
	f.Fuzz(checkCommandOf)
}

func TestOtherScriptsHaveNoCommand(t *testing.T) {
	for _, script := range []string{"", "npx server", `eval "$(direnv export bash)" && pwd -P >| x`, "eval 'a' && pwd -P >| x\nserver"} {
		if command, found := commandOf(script); found {
			t.Errorf("found %q in %q", command, script)
		}
	}
}
