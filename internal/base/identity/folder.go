package identity

import (
	"os"
	"path/filepath"
)

// maxParents bounds the workspaces that one query searches besides its own.
const maxParents = 16

// inFolder returns the [Local] owner whose workspace is a folder. Inside a Git
// repository, its Parents are the folders above it, up to the repository's root.
func inFolder(dir string) *Principal {
	p := Local(dir)
	var above []string
	for !isRepository(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return p
		}
		dir = parent
		above = append(above, dir)
	}
	if len(above) > maxParents {
		above = append(above[:maxParents-1], dir)
	}
	p.Parents = above
	return p
}

// isRepository also holds for a worktree or a submodule, whose .git is a file.
func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Workspaces returns those that the principal recalls from, its own first.
func (p *Principal) Workspaces() []string { return append([]string{p.Workspace}, p.Parents...) }

// Owner returns the [Local] owner in the config's workspace or, if that is "", in a folder.
func Owner(workspace, dir string) *Principal {
	if workspace != "" {
		return Local(workspace)
	}
	return inFolder(dir)
}
