package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/version"
)

// entryName is the gateway's name in a client's file.
const entryName = "contextweaver"

// An entry is a server as it is written to a file, in the order in which people write one.
type entry struct {
	Type           string            `json:"type,omitempty" toml:"-" yaml:"-"`
	Command        any               `json:"command,omitempty" toml:"command,omitempty" yaml:"command,omitempty"`
	Args           []string          `json:"args,omitempty" toml:"args,omitempty" yaml:"args,omitempty,flow"`
	Env            map[string]string `json:"env,omitempty" toml:"env,omitempty,inline" yaml:"env,omitempty"`
	URL            string            `json:"url,omitempty" toml:"url,omitempty" yaml:"url,omitempty"`
	Headers        map[string]string `json:"headers,omitempty" toml:"headers,omitempty,inline" yaml:"headers,omitempty"`
	Timeout        any               `json:"timeout,omitempty" toml:"-" yaml:"-"`
	EnvVars        []string          `json:"env_vars,omitempty" toml:"env_vars,omitempty" yaml:"-"`
	ToolTimeoutSec int64             `json:"tool_timeout_sec,omitempty" toml:"tool_timeout_sec,omitempty" yaml:"-"`
}

// Program returns the path by which clients should start the gateway. It prefers
// the name in PATH, since a package manager's symlink outlives an upgrade.
func Program() (string, error) {
	if named, err := exec.LookPath(version.Name); err == nil && config.IsThisProgram(named) {
		return filepath.Abs(named)
	}
	return os.Executable()
}

// entry returns an entry for the client's list under key. It runs command, passes it the named
// variables, and gives a call that much time, or the client's usual time if timeout is zero.
func (c Client) entry(key, command, variables []string, timeout time.Duration) entry {
	e := entry{Command: command[0], Args: command[1:]}
	if c.forward != "" {
		e.Env = map[string]string{}
		for _, name := range variables {
			e.Env[name] = fmt.Sprintf(c.forward, name)
		}
	}
	var units int64
	if c.timeoutUnit > 0 && timeout > 0 {
		units = int64((timeout + c.timeoutUnit - 1) / c.timeoutUnit)
		e.Timeout = units
	}
	switch c.Name {
	case "cursor", "vscode":
		e.Type = "stdio"
	case "codex":
		e.EnvVars = variables
		e.Timeout, e.ToolTimeoutSec = nil, units
	case "opencode":
		e.Type, e.Command, e.Args = "local", command, nil
		if key[len(key)-1] == "servers" && units > 0 { // it heeds these only if they are equal
			e.Timeout = map[string]int64{"catalog": units, "execution": units}
		}
	}
	return e
}
