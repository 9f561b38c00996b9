package sandbox

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"
)

// serveAndExit is the whole life of a child process.
func serveAndExit[Request, Reply any](job Job[Request, Reply]) {
	runtime.GOMAXPROCS(2) // one for the work, one for the watchdogs
	memory := newMemoryGuard()
	// The parent kills us sooner, unless it is suspended.
	clock := time.AfterFunc(2*job.firstTimeLimit(0), func() { die(job.Wording.outOfTime(timeLimit).Error()) })

	stdin := bufio.NewReader(os.Stdin)
	request, input, err := readRequest[Request](stdin)
	if err != nil {
		die(fmt.Sprintf("%s is set, but stdin holds no request: %v", jobVariable, err))
	}
	clock.Reset(2 * job.firstTimeLimit(len(input)))
	go func() {
		_, _ = stdin.ReadByte() // Nothing follows the input, so this returns when the pipe closes.
		die("the parent is gone")
	}()

	if job.Prepare != nil {
		memory.setLimit(prepareMemory(len(input)))
		input = prepare(job.Prepare, input)
		dropGarbage()
		clock.Reset(2 * timeLimit)
	}
	memory.setLimit(memoryLimit)
	reply, output, err := job.Work(request, input)
	header := replyHeader[Reply]{Reply: reply}
	if err != nil {
		header = replyHeader[Reply]{Fault: clipped(err.Error())}
		output = nil
	}
	if err := writeReply(os.Stdout, header, output); err != nil {
		die(err.Error())
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector.
}

func die(cause string) {
	fmt.Fprintln(os.Stderr, cause)
	syscall.Exit(1)
}

func readRequest[Request any](stdin *bufio.Reader) (request Request, input []byte, err error) {
	line, err := stdin.ReadBytes('\n')
	if err != nil {
		return request, nil, err
	}
	var header requestHeader[Request]
	if err := json.Unmarshal(line, &header); err != nil {
		return request, nil, err
	}
	input = make([]byte, header.InputBytes)
	_, err = io.ReadFull(stdin, input)
	return header.Request, input, err
}

func writeReply[Reply any](stdout io.Writer, header replyHeader[Reply], output []byte) error {
	line, err := json.Marshal(header)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(stdout, "%s%s\n", replyMark, line); err != nil {
		return err
	}
	_, err = stdout.Write(output)
	return err
}
