//go:build !windows

package pgtest

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// crash makes the server end its children too, which SIGKILL would leave running.
const crash = syscall.SIGQUIT

// account returns whom to run the server as, since it refuses root. Nil is the current user.
func account() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func dropRoot(cmd *exec.Cmd) error {
	who, err := account()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: who}
	return err
}

// handOver gives files to the server's account.
func handOver(paths ...string) error {
	who, err := account()
	if who == nil || err != nil {
		return err
	}
	for _, path := range paths {
		err = errors.Join(err, os.Chown(path, int(who.Uid), int(who.Gid)))
	}
	return err
}
