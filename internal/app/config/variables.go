package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"contextweaver/internal/base/glob"
)

// What an unset variable does to a server: the values of its key unset_variables.
const (
	unsetKey      = "unset_variables"
	unsetDisables = "disable"
	unsetEmpty    = "empty"
	unsetLiteral  = "literal"
)

// variable returns the content of a variable that must be set.
func (v value) variable(name string) string {
	content, set := v.lookup(name)
	if !set {
		v.unavailable(fmt.Sprintf("uses the variable %s, which is not set; set it in the gateway's environment", shown(name)))
	}
	v.secrets.AddSetting(name, content)
	return v.countExpansion(content)
}

// reference returns what a reference to a variable stands for. written is how the file spells it.
func (v value) reference(name, written string) string {
	_, set := v.lookup(name)
	if set || cmp.Or(v.unset, unsetDisables) == unsetDisables {
		return v.variable(name)
	}
	v.missing = name
	if v.unset == unsetLiteral {
		return written
	}
	return ""
}

// countExpansion counts text that comes from outside the file against the limit.
func (v value) countExpansion(content string) string {
	v.expanded += len(content)
	if v.expanded > maxBytes {
		v.fail("takes what variables and files add to the config past the limit of %d MiB", maxBytes>>20)
		return ""
	}
	return content
}

func (v value) lookup(name string) (content string, set bool) {
	v.claim(name)
	if v.trial != nil {
		return v.trial.lookup(name), true
	}
	return os.LookupEnv(name)
}

// claim notes that a variable belongs to the value's owner. See [Config.Environ].
func (v value) claim(name string) {
	if v.owner != "" {
		name = variableName(name)
		v.config.users[name] = append(v.config.users[name], v.owner)
	}
}

// unavailable notes that a value needs something that the environment lacks. That disables one
// server, but is a mistake anywhere else.
func (v value) unavailable(cause string) {
	if v.server == nil {
		v.fail("%s", cause)
	} else if v.server.Problem == nil {
		v.server.Problem = fmt.Errorf("%s:%d: %s %s", v.config.Path, v.line, v.path, cause)
	}
}

// Environ returns the environment of a server's process: the gateway's own, less the variables
// that the config uses only for other servers or for the gateway's secrets, plus s.Env.
func (c *Config) Environ(s Server) []string {
	replaced := map[string]bool{}
	for name := range s.Env {
		replaced[variableName(name)] = true
	}
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		name = variableName(name)
		users := c.users[name]
		onlyForOthers := len(users) > 0 && !slices.Contains(users, s.ID)
		withheld := onlyForOthers && !essential(name)
		return replaced[name] || withheld
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		environ = append(environ, name+"="+s.Env[name])
	}
	return environ
}

func variableName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// essential reports whether any program may need a variable to start or to reach the network.
func essential(name string) bool {
	const patterns = `PATH HOME USER LOGNAME SHELL PWD TERM TZ LANG LANGUAGE LC_* TMPDIR TMP TEMP XDG_*
		DISPLAY HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_* NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
		LD_LIBRARY_PATH JAVA_HOME USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
		PROGRAMDATA PROGRAMFILES* SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT`
	return glob.Any(strings.Fields(patterns), strings.ToUpper(name))
}
