package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// scratchVariables name the places where programs write of their own accord. The user's caches
// stay closed, because unconfined programs run the code that is in them.
const scratchVariables = `TMPDIR TMP TEMP XDG_CACHE_HOME npm_config_cache UV_CACHE_DIR UV_TOOL_DIR`

// environment returns env with the settings that let launchers and common tools work under the grants.
func (p *Policy) environment(env []string, grants []grant, tempDir string) []string {
	allows := func(path string, wanted access) bool {
		path = resolve(path)
		return slices.ContainsFunc(grants, func(g grant) bool {
			return (g.access == wanted || g.access == write) && holds(g.path, path)
		})
	}
	env = slices.Clone(env)
	set := func(name, value string) {
		// npm reads its variables in either case.
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, strings.ToUpper(name)+"=") })
		env = append(env, name+"="+value)
	}
	for name := range strings.FieldsSeq(scratchVariables) {
		if allows(getenv(env, name), write) || allows(getenv(env, strings.ToUpper(name)), write) {
			continue
		}
		if strings.HasPrefix(name, "T") {
			set(name, tempDir)
		} else {
			set(name, filepath.Join(tempDir, strings.ToLower(name)))
		}
	}
	// git gives up if its config exists and cannot be read.
	gitConfig := filepath.Join(getenv(env, "HOME"), ".gitconfig")
	if getenv(env, "GIT_CONFIG_GLOBAL") == "" && !allows(gitConfig, read) {
		set("GIT_CONFIG_GLOBAL", os.DevNull)
	}
	if p.Offline { // launchers would otherwise retry for a minute
		set("npm_config_offline", "true")
		set("UV_OFFLINE", "1")
	}
	return env
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
