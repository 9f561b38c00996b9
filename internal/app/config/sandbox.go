package config

import (
	"slices"

	"contextweaver/internal/mcp/confine"
)

const maxSandboxPaths = 256

func (s *Server) readSandbox(v value) {
	policy := &confine.Policy{}
	known := keys{
		"read":    func(v value) { policy.Read = sandboxPaths(v) },
		"write":   func(v value) { policy.Write = sandboxPaths(v) },
		"network": func(v value) { policy.Offline = !v.boolean() },
	}
	if !isOurSandbox(v, known) {
		v.ignore()
		s.ForeignSandbox = v.scalar != "false"
		return
	}
	v.section(known)
	s.Sandbox = policy
}

// isOurSandbox tells our key from a client's of the same name, which may also have been copied into
// a file of ours. One of our keys decides it, even misspelt; under network, clients have a map.
func isOurSandbox(v value, known keys) bool {
	if v.kind != kindMap {
		return false
	}
	if len(v.children) == 0 {
		return !v.dialect.client
	}
	return slices.ContainsFunc(v.children, func(n *node) bool {
		nearest, near := known.nearest(n.key)
		return near && (nearest != "network" || n.kind != kindMap)
	})
}

func sandboxPaths(v value) []string {
	if len(v.children) > maxSandboxPaths {
		v.fail("has more than the limit of %d paths; list the folders above them", maxSandboxPaths)
		return nil
	}
	return listOf(v, value.file)
}
