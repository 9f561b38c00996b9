package confine

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets into the kernel's struct seccomp_data, on a little-endian machine.
const (
	offsetCall     = 0
	offsetArch     = 4
	offsetArgument = 16
)

// firstX32Call starts a second numbering of the system calls on amd64.
const firstX32Call = 0x40000000

var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// denySockets keeps this thread from making the sockets that Landlock would leave open. Its rules
// for TCP miss UDP, MPTCP, and listening on a port that the kernel picks. Its older versions
// let a program connect to any Unix socket, such as Docker's or that of the gateway's store.
func denySockets(offline bool, abi int) error {
	arch, known := auditArch[runtime.GOARCH]
	if !known {
		return fmt.Errorf("it needs amd64 or arm64, and this is %s; remove sandbox to run the server unconfined", runtime.GOARCH)
	}
	const (
		allow  = unix.SECCOMP_RET_ALLOW
		deny   = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	var f filter
	f.load(offsetArch)
	f.returnUnless(unix.BPF_JEQ, arch, absent)
	f.load(offsetCall)
	f.returnIf(unix.BPF_JGE, firstX32Call, absent)
	f.returnIf(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, absent) // a ring makes sockets with no system call
	f.returnUnless(unix.BPF_JEQ, unix.SYS_SOCKET, allow)
	f.load(offsetArgument)
	if !offline {
		f.returnUnless(unix.BPF_JEQ, unix.AF_UNIX, allow)
	}
	f.returnIf(unix.BPF_JEQ, unix.AF_NETLINK, allow) // runtimes list the machine's interfaces with it
	if abi >= abiUnixSockets {
		f.returnIf(unix.BPF_JEQ, unix.AF_UNIX, allow) // Landlock keeps these to the server's own
	}
	f.finish(deny)

	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

// A filter is a program in classic BPF, which tests the word that it last loaded.
type filter []unix.SockFilter

func (f *filter) load(offset uint32) {
	*f = append(*f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (f *filter) returnIf(test uint16, operand, verdict uint32) {
	*f = append(*f, unix.SockFilter{Code: unix.BPF_JMP | test, K: operand, Jf: 1})
	f.finish(verdict)
}

func (f *filter) returnUnless(test uint16, operand, verdict uint32) {
	*f = append(*f, unix.SockFilter{Code: unix.BPF_JMP | test, K: operand, Jt: 1})
	f.finish(verdict)
}

func (f *filter) finish(verdict uint32) {
	*f = append(*f, unix.SockFilter{Code: unix.BPF_RET, K: verdict})
}
