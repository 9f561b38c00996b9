// Package confine keeps a server's program, and all that it starts, inside the
// folders of a [Policy]. It uses Landlock, and so works only on Linux.
//
// [Apply] builds the rules in this process, which stays unconfined, and changes a command to
// start a copy of this program. That copy takes the rules on before main runs, and then becomes
// the server. A thread of this process could do the same, but until it had ended the server
// could trace it, and so reach our memory.
package confine

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A Policy says what a server may reach, beside the system's folders, its installation and a temporary folder.
type Policy struct {
	// Read and Write are the absolute paths of folders or files. What may be written may be read.
	Read, Write []string
	// Offline takes the network away.
	Offline bool
	// Private are paths that the server must not reach. Read or Write may not hold one.
	Private []string
}

// Hiding returns a copy of p with more private paths, or nil if p is nil.
func (p *Policy) Hiding(paths ...string) *Policy {
	if p == nil {
		return nil
	}
	stricter := *p
	stricter.Private = slices.Concat(p.Private, paths)
	return &stricter
}

// Equal reports whether two policies, either of which may be nil, are the same.
func (p *Policy) Equal(other *Policy) bool {
	if p == nil || other == nil {
		return p == other
	}
	samePaths := slices.Equal(p.Read, other.Read) && slices.Equal(p.Write, other.Write)
	return samePaths && p.Offline == other.Offline && slices.Equal(p.Private, other.Private)
}

// String says what the policy allows, and what this kernel leaves open.
func (p *Policy) String() string {
	list := func(paths []string) string { return cmp.Or(strings.Join(paths, ", "), "none") }
	network := "on"
	if p.Offline {
		network = "off"
	}
	text := fmt.Sprintf("confined (read: %s; write: %s; network: %s)", list(p.Read), list(p.Write), network)
	if kernelABI() < abiScopes {
		text += ", but a kernel before 6.12 lets it signal the user's other processes"
	}
	return text
}

// A Sandbox is what one run of a confined program holds.
type Sandbox struct {
	// TempDir is the program's own temporary folder.
	TempDir string

	ruleset *os.File
}

// Apply changes a command, which has its whole environment and has not started, to run under p.
// It fails if p cannot be enforced. The caller closes the sandbox once the program has ended.
func Apply(cmd *exec.Cmd, p *Policy) (*Sandbox, error) {
	abi := kernelABI()
	if err := p.enforceable(abi); err != nil {
		return nil, err
	}
	listed, err := p.listedGrants()
	if err != nil {
		return nil, err
	}
	tempDir, err := os.MkdirTemp("", "contextweaver-server-")
	if err != nil {
		return nil, fmt.Errorf("its sandbox needs a temporary folder: %w; set TMPDIR to one that can be written", err)
	}
	s := &Sandbox{TempDir: tempDir}
	grants := slices.Concat(listed, p.impliedGrants(cmd), []grant{{resolve(tempDir), write}})
	cmd.Env = p.environment(cmd.Env, grants, tempDir)
	if s.ruleset, err = restrict(cmd, grants, p.Offline, abi); err != nil {
		s.Close()
		return nil, fmt.Errorf("its sandbox cannot be set up: %w", err)
	}
	return s, nil
}

// Close removes the temporary folder. It does nothing if s is nil.
func (s *Sandbox) Close() {
	if s == nil {
		return
	}
	_ = s.ruleset.Close()
	_ = os.RemoveAll(s.TempDir) // what is left is in the system's temporary folder, and only the user's
}
