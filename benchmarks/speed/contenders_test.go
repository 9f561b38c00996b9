package speed

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// A contender is a way from an agent to its servers.
type contender struct {
	name string
	// command serves over stdio, or over HTTP if the servers have URLs.
	// One that is no gateway reaches only the server "s".
	command func(b *testing.B, stateDir string, servers testbed.Object) *exec.Cmd
	// call is the params of tools/call for a tool of the server "s", given its name and arguments.
	call string
	// search is the tool that takes a query; "" if it is no gateway.
	search string
}

const plainCall = `{"name":"%s","arguments":%s}`

var (
	direct = contender{name: "direct", call: plainCall, command: func(_ *testing.B, _ string, servers testbed.Object) *exec.Cmd {
		line := commandLine(servers)
		return exec.Command(line[0], line[1:]...)
	}}
	relay = contender{name: "byte relay", call: plainCall, command: func(b *testing.B, _ string, servers testbed.Object) *exec.Cmd {
		program := testbed.Build(b, "./benchmarks/speed/relay")
		if url := urlOf(servers); url != "" {
			return exec.Command(program, "-to", strings.Split(url, "/")[2])
		}
		return exec.Command(program, commandLine(servers)...)
	}}
	contextweaver = contender{
		name: "contextweaver", call: `{"name":"tool_execute","arguments":{"tool_id":"s.%s","args":%s}}`, search: "tool_browse",
		command: func(b *testing.B, stateDir string, servers testbed.Object) *exec.Cmd {
			cmd := testbed.Command(b, "serve", stateDir, testbed.Object{"mcpServers": servers})
			if urlOf(servers) != "" {
				cmd.Args = append(cmd.Args, "--http", "127.0.0.1:0")
			}
			return cmd
		},
	}
	fastmcp = contender{
		name: "fastmcp", call: `{"name":"call_tool","arguments":{"name":"s_%s","arguments":%s}}`, search: "search_tools",
		command: func(b *testing.B, _ string, servers testbed.Object) *exec.Cmd {
			script := filepath.Join(testbed.Root(), "benchmarks", "speed", "fastmcp_peer.py")
			cmd := exec.Command(os.Getenv("FASTMCP_PYTHON"), script, testbed.WriteFile(b, "config.json", testbed.Object{"mcpServers": servers}))
			cmd.Env = append(os.Environ(), "FASTMCP_CHECK_FOR_UPDATES=off")
			if urlOf(servers) != "" {
				cmd.Args = append(cmd.Args, "http")
			}
			return cmd
		},
	}
)

var hasFastmcp = sync.OnceValue(func() bool {
	err := exec.Command(os.Getenv("FASTMCP_PYTHON"), "-c", "import fastmcp").Run()
	if err != nil {
		fmt.Println("SKIPPED: fastmcp is left out; set FASTMCP_PYTHON to a Python that has it")
	}
	return err == nil
})

// gateways returns those that are installed.
func gateways() []contender {
	if !hasFastmcp() {
		return []contender{contextweaver}
	}
	return []contender{contextweaver, fastmcp}
}

func everyone() []contender { return append([]contender{direct, relay}, gateways()...) }

func commandLine(servers testbed.Object) []string {
	server := servers["s"].(testbed.Object)
	return append([]string{server["command"].(string)}, server["args"].([]string)...)
}

func urlOf(servers testbed.Object) string {
	url, _ := servers["s"].(testbed.Object)["url"].(string)
	return url
}

// open starts the contender over stdio, with no earlier state.
func (c contender) open(b *testing.B, servers testbed.Object) *testbed.Client {
	return testbed.Start(b, c.command(b, b.TempDir(), servers)).Initialize(testbed.Object{})
}

func (c contender) params(tool, args string) json.RawMessage {
	return fmt.Appendf(nil, c.call, tool, args)
}

// peakMB returns a way to ask for the most memory that a gateway's process has held, or nil for the others.
func (c contender) peakMB(b *testing.B, pid int) func() float64 {
	if c.search == "" {
		return nil
	}
	return func() float64 { return testbed.MemoryMB(b, pid, "VmHWM") }
}
