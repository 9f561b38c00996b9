package confine

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const probeVariable = "CONFINE_TEST_PROBE"

// TestMain lets the test program stand in for a server that tries one thing.
func TestMain(m *testing.M) {
	if os.Getenv(probeVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Print(probe(os.Args[1], os.Args[2]))
}

func probe(action, target string) (err error) {
	switch action {
	case "read":
		_, err = os.ReadFile(target)
	case "write":
		err = os.WriteFile(target, nil, 0o600)
	case "truncate":
		err = os.Truncate(target, 0)
	case "signal":
		pid, _ := strconv.Atoi(target)
		err = unix.Kill(pid, 0)
	default:
		_, err = net.Dial(action, target)
	}
	return err
}

// Older versions of Landlock are tried by asking this kernel for no more than they have.
func TestWhatTheKernelDenies(t *testing.T) {
	if kernelABI() < abiTCP {
		t.Skip("SKIPPED: this needs Landlock, of Linux 6.7 or later")
	}
	root := tree(t, map[string]string{"docs/a": "", "docs/link": "->../diary", "drafts/a": "", "diary": ""})
	listen := func(network, address string) string {
		listener, err := net.Listen(network, address)
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener.Addr().String()
	}
	tcp, socket := listen("tcp", "127.0.0.1:0"), listen("unix", filepath.Join(root, "socket"))
	abstract := listen("unix", "@"+root)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer udp.Close()
	self, err := os.Executable()
	must(t, err)
	pid := strconv.Itoa(os.Getpid())

	for _, abi := range []int{abiTCP, kernelABI()} {
		for _, offline := range []bool{false, true} {
			p := &Policy{Read: []string{root + "/docs"}, Write: []string{root + "/drafts"}, Offline: offline}
			for _, c := range []struct {
				action, target string
				allowed        bool
			}{
				{"read", root + "/docs/a", true},
				{"read", root + "/diary", false},
				{"read", root + "/docs/link", false},
				{"read", "/proc/self/environ", true},
				{"read", "/proc/" + pid + "/environ", false},
				{"write", root + "/drafts/b", true},
				{"write", root + "/docs/b", false},
				{"truncate", root + "/docs/a", false},
				{"signal", pid, abi < abiScopes},
				{"tcp", tcp, !offline},
				{"udp", udp.LocalAddr().String(), !offline},
				{"unix", socket, false},
				{"unix", abstract, false},
			} {
				cmd := exec.Command(self, c.action, c.target)
				cmd.Env = []string{probeVariable + "=1", "GORACE=atexit_sleep_ms=0"}
				listed, err := p.listedGrants()
				must(t, err)
				ruleset, err := restrict(cmd, append(listed, p.impliedGrants(cmd)...), offline, abi)
				must(t, err)
				output, err := cmd.Output()
				ruleset.Close()
				must(t, err)
				outcome := string(output)
				denied := strings.Contains(outcome, "permission denied") || strings.Contains(outcome, "not permitted")
				if c.allowed != (outcome == "<nil>") || c.allowed == denied {
					t.Errorf("ABI %d, offline %t: %+v: %s", abi, offline, c, outcome)
				}
			}
		}
	}
	must(t, probe("read", root+"/diary")) // this process stays free
}
