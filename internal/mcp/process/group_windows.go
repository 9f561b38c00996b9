package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object, whose processes Windows ends when its last handle closes.
type group struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd, _ string) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job: job}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if err := g.adopt(cmd.Process); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) adopt(process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if handleErr := process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(g.job, windows.Handle(handle))
	}); handleErr != nil {
		return handleErr
	}
	return err
}

// terminate does nothing: Windows cannot ask a program without a console to end.
func (g *group) terminate() {}

func (g *group) kill() { _ = windows.CloseHandle(g.job) }

// hasRead guesses, since an anonymous pipe cannot be polled while it is being read.
func hasRead(_ *os.File, waited time.Duration) bool { return waited > 10*time.Second }

// prepare runs a batch file, such as npx.cmd, through cmd.exe with every
// argument quoted, because cmd.exe would take & or | in one as an operator.
func prepare(cmd *exec.Cmd) error {
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	line := `"` + cmd.Path + `"`
	for n, arg := range cmd.Args[1:] {
		if strings.ContainsAny(arg, "\r\n") {
			return fmt.Errorf("argument %d has a line break, which a batch file cannot be given", n+1)
		}
		line += " " + quoteForBatch(arg)
	}
	cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /e:on /v:off /s /c "` + line + `"`}
	return nil
}
