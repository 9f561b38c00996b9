//go:build unix

package process

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// guardScript leads a program's process group and waits on a pipe from us.
// A line means "now"; end of input means that we died, and the program has not
// been asked to end yet. Descendants that left the group are found by the mark
// in their environment, where /proc shows it. A sandbox's temporary folder goes too.
const guardScript = `trap '' TERM INT HUP
read -r _ || { kill -TERM 0; sleep 1; }
for file in $(grep -lsF "$1" /proc/[0-9]*/environ); do
	pid=${file#/proc/}
	kill -KILL "${pid%/environ}"
done
[ -z "$2" ] || rm -rf "$2" || { chmod -R u+rwx "$2"; rm -rf "$2"; }
kill -KILL 0`

// A group is a program and all that it starts.
type group struct {
	id       int
	guard    *exec.Cmd // nil on a system with no shell
	lifeline io.WriteCloser
}

func startGroup(cmd *exec.Cmd, tempDir string) (*group, error) {
	mark := "CONTEXTWEAVER_GROUP=" + rand.Text()
	g := startGuard(mark, tempDir)
	cmd.Env = append(slices.Clip(cmd.Env), mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if g.guard == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func startGuard(mark, tempDir string) *group {
	guard := exec.Command("/bin/sh", "-c", guardScript, "contextweaver-guard", mark, tempDir)
	guard.Env = []string{"PATH=/usr/bin:/bin"}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		return &group{}
	}
	return &group{id: guard.Process.Pid, guard: guard, lifeline: lifeline}
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	if g.guard == nil {
		g.signal(syscall.SIGKILL)
		return
	}
	// The guard may be dead or stopped. Until it is waited for, the id stays ours.
	if _, err := io.WriteString(g.lifeline, "\n"); err != nil {
		g.signal(syscall.SIGKILL)
	}
	overdue := time.AfterFunc(exitGrace, func() { g.signal(syscall.SIGKILL) })
	defer overdue.Stop()
	_ = g.guard.Wait() // it kills itself last
}

func (g *group) signal(signal syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal) // the group may be gone
	}
}

// hasRead reports whether a pipe is empty.
func hasRead(pipe *os.File, _ time.Duration) bool {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return true
	}
	waiting := 0
	_ = raw.Control(func(fd uintptr) {
		waiting, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	})
	return waiting == 0
}

// prepare adapts a command to the kind of file that it runs.
func prepare(*exec.Cmd) error { return nil }
