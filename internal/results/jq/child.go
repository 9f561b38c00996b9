package jq

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"contextweaver/internal/base/safetext"
)

const (
	childVariable = "CONTEXTWEAVER_JQ_CHILD"
	outOfMemory   = "out of memory" // as the runtime says it
	// replyMark sets the reply apart from what other initializers may print.
	replyMark = "\x00contextweaver-jq\x00"
)

// A request is a line of JSON on the child's stdin. The input follows it.
type request struct {
	Query
	InputBytes int
}

// A reply is a line of JSON on the child's stdout. The output's text follows it.
type reply struct {
	Output
	Fault Fault
}

// An initializer is the only hook that works in every importing program.
func init() {
	if os.Getenv(childVariable) == "" {
		return
	}
	if err := serve(); err != nil {
		die(err.Error())
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector.
}

// serve answers one request.
func serve() error {
	runtime.GOMAXPROCS(2) // one for the filter, one for those who watch it
	debug.SetMemoryLimit(memoryLimit * 7 / 8)
	limitMemory()
	go watchMemory()
	// The parent kills us sooner, unless it is suspended.
	time.AfterFunc(2*timeLimit, func() { die(errTime.Error()) })

	stdin := bufio.NewReader(os.Stdin)
	q, input, err := readRequest(stdin)
	if err != nil {
		return fmt.Errorf("%s is set, but stdin holds no filter: %w", childVariable, err)
	}
	go func() {
		_, _ = stdin.ReadByte()
		die("the parent is gone")
	}()

	var r reply
	if r.Output, err = evaluate(q, input); err != nil {
		r = reply{Fault: Fault(safetext.Clip(err.Error(), maxFaultBytes))}
	}
	return writeReply(os.Stdout, r)
}

func die(cause string) {
	fmt.Fprintln(os.Stderr, cause)
	syscall.Exit(1)
}

// watchMemory is the memory limit where the system has none. It can be late by one
// large copy, which the runtime does not interrupt.
func watchMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(2 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > memoryLimit {
			die(outOfMemory)
		}
	}
}

func readRequest(stdin *bufio.Reader) (Query, []byte, error) {
	var r request
	header, err := stdin.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(header, &r)
	}
	if err != nil {
		return Query{}, nil, err
	}
	input := make([]byte, r.InputBytes)
	_, err = io.ReadFull(stdin, input)
	return r.Query, input, err
}

func writeReply(stdout io.Writer, r reply) error {
	header, err := json.Marshal(r)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s%s\n", replyMark, header)
	}
	if err == nil {
		_, err = stdout.Write(r.Text)
	}
	return err
}

func readReply(stdout []byte) (Output, error) {
	_, stdout, _ = bytes.Cut(stdout, []byte(replyMark))
	header, text, _ := bytes.Cut(stdout, []byte("\n"))
	var r reply
	switch err := json.Unmarshal(header, &r); {
	case err != nil:
		return Output{}, Fault("the filter's process ended without a reply; use grep or search")
	case r.Fault != "":
		return Output{}, r.Fault
	}
	return Output{Text: text, More: r.More}, nil
}
