//go:build unix

package shell

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var relayedSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
}

// isFromKeyboard reports whether a signal is one that a key sends, to a job that has the terminal.
func isFromKeyboard(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// drain sends what is in a pipe now, and reports whether it still has a writer.
func drain(pipe *os.File, buffer []byte, send func([]byte)) (isHeld bool) {
	const maxPipeBytes = 1 << 20
	conn, err := pipe.SyscallConn()
	if err != nil {
		return true
	}
	isHeld = true
	_ = conn.Control(func(fd uintptr) { // It fails only for a closed file.
		for total := 0; total <= maxPipeBytes; {
			n, err := syscall.Read(int(fd), buffer)
			switch {
			case n > 0:
				send(buffer[:n])
				total += n
			case !errors.Is(err, syscall.EINTR):
				isHeld = err != nil
				return
			}
		}
	})
	return isHeld
}

func exitOf(state *os.ProcessState) exit {
	status, ok := state.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() {
		return exit{status: 128 + int(status.Signal()), signal: status.Signal()}
	}
	return exit{status: state.ExitCode()}
}

// repeat ends this process by the command's signal, since a shell leaves a loop
// only then. It returns the status if there was none, or one that Go would report as a crash.
func (e exit) repeat() int {
	quiet := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL}
	if slices.Contains(quiet, e.signal) {
		signal.Reset(e.signal)
		_ = syscall.Kill(os.Getpid(), e.signal.(syscall.Signal))
		time.Sleep(time.Second) // Another thread may be the one to get it.
	}
	return e.status
}
