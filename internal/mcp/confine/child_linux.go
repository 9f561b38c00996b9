package confine

import (
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	// childName is the first argument of a copy of this program that is to become a confined server. After
	// it come whether that is offline, the version of Landlock, the server's program and its arguments.
	childName = "contextweaver-confine"
	rulesetFD = 3
	// exitCannotRun is a shell's status for a program that was found and could not be run.
	exitCannotRun = 126
)

// init lets any program that links this package confine a server, with no help from its main.
func init() {
	if len(os.Args) < 5 || os.Args[0] != childName {
		return
	}
	abi, _ := strconv.Atoi(os.Args[2]) // 0 closes the most
	err := enter(os.Args[1] != "false", abi, os.Args[3], os.Args[4:])
	fmt.Fprintf(os.Stderr, "cannot run %q in its sandbox: %v\n", os.Args[3], err)
	os.Exit(exitCannotRun)
}

// enter confines this thread, and has it replace the process with a program. It returns only on failure.
func enter(offline bool, abi int, program string, args []string) error {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	// Root's capabilities reach past Landlock, into the kernel and into other processes' environments.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFD, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	unix.CloseOnExec(rulesetFD)
	if offline || abi < abiUnixSockets {
		if err := denySockets(offline, abi); err != nil {
			return err
		}
	}
	return unix.Exec(program, args, os.Environ())
}
