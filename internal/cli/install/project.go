package install

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"contextweaver/internal/base/toolname"
)

const projectsDir = "projects"

// ProjectConfig returns the path of the gateway's config for the project in dir. It lies beside the
// user's config and not in the project, since it may hold secrets, and a config starts programs.
func ProjectConfig(userConfig, dir string) string {
	name := strings.TrimLeft(toolname.Server(filepath.Base(dir))+"-"+sum([]byte(dir))[:8], "-")
	return filepath.Join(filepath.Dir(userConfig), projectsDir, name+".yaml")
}

// hasProjectGateway reports whether init --project has given a client a gateway in any project.
func hasProjectGateway(userConfig, client string) bool {
	return slices.ContainsFunc(matching(filepath.Dir(userConfig), projectsDir+"/*.yaml"), func(path string) bool {
		j, _ := openJournal(path) // a damaged one has no steps
		return slices.ContainsFunc(j.Steps, func(s step) bool { return s.Client == client && s.Entry == entryName })
	})
}

// enclosing returns a folder and those above it, where clients also look for a project's settings.
func enclosing(dir string) (dirs []string) {
	for ; dir != "" && !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// isInGit reports whether git tracks a file.
func isInGit(path string) bool {
	return git(filepath.Dir(path), "ls-files", "--error-unmatch", "--", filepath.Base(path))
}

// gitWouldAdd reports whether dir is in a repository that does not ignore a file, which need not exist.
func gitWouldAdd(dir, path string) bool {
	return git(dir, "rev-parse", "--git-dir") && !git(dir, "check-ignore", "--quiet", "--", path)
}

// git reports whether a git command succeeds in a folder.
func git(dir string, args ...string) bool {
	// A repository's fsmonitor setting would have git run a program.
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	return cmd.Run() == nil
}
