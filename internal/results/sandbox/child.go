package sandbox

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// serveAndExit is the whole life of a child process.
func serveAndExit[Request, Reply any](job Job[Request, Reply]) {
	limitProcess(job.Wording)

	stdin := bufio.NewReader(os.Stdin)
	request, input, err := readRequest[Request](stdin)
	if err != nil {
		die(fmt.Sprintf("%s is set, but stdin holds no request: %v", jobVariable, err))
	}
	go func() {
		_, _ = stdin.ReadByte() // Nothing follows the input, so this returns when the pipe closes.
		die("the parent is gone")
	}()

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

// limitProcess puts the limits of time and memory on this process.
func limitProcess(wording Wording) {
	runtime.GOMAXPROCS(2) // one for the work, one for the watchdogs
	// Collect garbage hard before the limit is reached.
	debug.SetMemoryLimit(memoryLimit * 7 / 8)
	limitMemory()
	go watchMemory()
	// The parent kills us sooner, unless it is suspended.
	time.AfterFunc(2*timeLimit, func() { die(wording.outOfTime().Error()) })
}

// watchMemory is the memory limit where the system has none. It polls, since the
// runtime gives no notice of growth, and can be late by one large copy, which
// the runtime does not interrupt.
func watchMemory() {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	for range time.Tick(2 * time.Millisecond) {
		metrics.Read(samples)
		mapped, released := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if mapped-released > memoryLimit {
			die(outOfMemory)
		}
	}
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
