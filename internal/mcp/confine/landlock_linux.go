package confine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Sets of Landlock's rights. Each version's rights are the bits below the next one's first.
const (
	resolveUnix = unix.LANDLOCK_ACCESS_FS_IOCTL_DEV << 1
	allRights   = resolveUnix<<1 - 1

	readRights   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_EXECUTE
	deviceRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	// fileRights are those that a rule for anything but a folder may have.
	fileRights = deviceRights | unix.LANDLOCK_ACCESS_FS_EXECUTE | resolveUnix
)

var rightsOf = [...]uint64{
	read:    readRights,
	write:   allRights &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK),
	device:  deviceRights,
	connect: resolveUnix,
}

// kernelABI returns the kernel's version of Landlock, or 0 if it has none.
func kernelABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// restrict makes cmd start by way of [enter], and returns the ruleset that it is handed.
func restrict(cmd *exec.Cmd, grants []grant, offline bool, abi int) (*os.File, error) {
	attr := controlled(offline, abi)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	ruleset := os.NewFile(fd, "landlock")
	for _, g := range grants {
		if err := addRule(fd, g.path, rightsOf[g.access]&attr.Handled_access_fs); err != nil {
			_ = ruleset.Close()
			return nil, fmt.Errorf("%q: %w", g.path, err)
		}
	}
	cmd.Args = append([]string{childName, strconv.FormatBool(offline), strconv.Itoa(abi), cmd.Path}, cmd.Args...)
	cmd.Path = "/proc/self/exe" // still there after an upgrade has replaced the file
	cmd.ExtraFiles = []*os.File{ruleset}
	return ruleset, nil
}

// controlled returns all that a version of Landlock can deny, less the network if that is allowed.
func controlled(offline bool, abi int) unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if abi < abiUnixSockets {
		attr.Handled_access_fs &^= resolveUnix
	}
	if abi < abiIoctl {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if offline {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	return attr
}

// addRule allows rights beneath a path. One that we cannot reach ourselves needs no rule.
func addRule(ruleset uintptr, path string, rights uint64) error {
	// The path was checked without links, so none may have come into it since.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
		return nil
	}
	if errors.Is(err, unix.ELOOP) && !exists(path) { // a link to nothing
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	if rights == 0 {
		return nil
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_add_rule", errno)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
