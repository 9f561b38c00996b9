package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"time"
)

// runLimited runs a child within the limits of time, and says why it failed if it does.
func (r *Runner[Request, Reply]) runLimited(ctx context.Context, request Request, input []byte) (Result[Reply], error) {
	limited, stop := context.WithCancel(ctx)
	defer stop()
	limit := r.job.firstTimeLimit(len(input))
	clock := time.AfterFunc(limit, stop)
	defer clock.Stop()
	stdout := &childOutput{isPreparing: r.job.Prepare != nil, onPrepared: func() {
		limit = timeLimit
		clock.Reset(limit)
	}}

	err := r.runChild(limited, request, input, stdout)
	result := Result[Reply]{Note: stdout.note}
	wording := r.job.Wording
	isOutOfTime := limited.Err() != nil
	isAtLimit := isOutOfTime || errors.Is(err, wording.outOfMemory())
	switch {
	case err == nil:
		result.Reply, result.Output, err = r.parseReply(stdout.written)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case isAtLimit && stdout.isPreparing:
		err = wording.cannotPrepare(isOutOfTime)
	case isOutOfTime:
		err = wording.outOfTime(limit)
	}
	return result, err
}

// firstTimeLimit is the limit of what a child does first. Work that has no
// Prepare reads its own input, and gets more time for a large one.
func (j Job[Request, Reply]) firstTimeLimit(inputBytes int) time.Duration {
	if j.Prepare != nil {
		return prepareTime
	}
	return timeLimit + time.Duration(inputBytes/bytesPerSecond)*time.Second
}

// runChild starts a child, gives it the request and waits for its end. The end
// of ctx kills it.
func (r *Runner[Request, Reply]) runChild(ctx context.Context, request Request, input []byte, stdout io.Writer) error {
	wording := r.job.Wording
	header, err := json.Marshal(requestHeader[Request]{Request: request, InputBytes: len(input)})
	if err != nil {
		return fmt.Errorf("encode a request for the job %s: %w", r.job.Name, err)
	}
	cmd, err := childCommand(ctx, r.job.Name)
	if err != nil {
		return wording.cannotStart(err)
	}
	var stderr bytes.Buffer
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe() // Wait closes it.
	if err != nil {
		return wording.cannotStart(err)
	}
	if err := cmd.Start(); err != nil {
		return wording.cannotStart(err)
	}

	// A write fails only if the child has ended, and Wait tells why.
	_, _ = stdin.Write(append(header, '\n'))
	_, _ = stdin.Write(input)
	if err := cmd.Wait(); err != nil {
		return wording.crashed(err, stderr.String())
	}
	return nil
}

func (r *Runner[Request, Reply]) parseReply(stdout []byte) (Reply, []byte, error) {
	var none Reply
	_, afterMark, _ := bytes.Cut(stdout, []byte(replyMark))
	line, output, _ := bytes.Cut(afterMark, []byte("\n"))
	var header replyHeader[Reply]
	if err := json.Unmarshal(line, &header); err != nil {
		return none, nil, r.job.Wording.noReply()
	}
	if header.Fault != "" {
		return none, nil, header.Fault
	}
	return header.Reply, output, nil
}

// childCommand returns this executable, set up to do the named job.
func childCommand(ctx context.Context, job string) (*exec.Cmd, error) {
	if isLibrary() {
		return nil, errors.New("this code is a library inside another program")
	}
	path, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args = []string{"contextweaver-" + job}
	cmd.Env = []string{
		jobVariable + "=" + job,
		// With cgo, glibc would otherwise reserve 64 MB of the limit for each thread.
		"MALLOC_ARENA_MAX=1",
	}
	cmd.WaitDelay = time.Second
	return cmd, nil
}

// executable prefers Linux's link to the running program, which still leads to
// this version after an upgrade has replaced the file.
func executable() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil {
		return link, nil
	}
	return os.Executable()
}

// isLibrary reports whether this code was built as a plugin or a C library. The
// executable is then another's, and would start without our initializers.
func isLibrary() bool {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return false
	}
	for _, setting := range build.Settings {
		if setting.Key == "-buildmode" {
			return setting.Value != "exe" && setting.Value != "pie"
		}
	}
	return false
}
