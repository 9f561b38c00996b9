package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"time"
)

// prepareTime bounds a job's Prepare.
const prepareTime = 15 * time.Second

// prepareMemory bounds a job's Prepare, which holds its input beside an output that is still growing.
func prepareMemory(inputBytes int) int64 {
	return min(memoryLimit+6*int64(inputBytes), 1<<30)
}

// prepare runs a job's Prepare in the child, and tells the parent that the work begins.
func prepare(convert func([]byte) ([]byte, string), input []byte) []byte {
	prepared, note := convert(input)
	if len(prepared) > maxInputBytes {
		die(outOfMemory)
	}
	line, _ := json.Marshal(note) // A string always encodes.
	fmt.Fprintf(os.Stdout, "%s%s\n", preparedMark, line)
	return prepared
}

// dropGarbage returns what Prepare has left over, so that it does not count against the work.
func dropGarbage() {
	if memoryInUse() > memoryLimit/8 {
		debug.FreeOSMemory()
	}
}

// childOutput collects a child's stdout, and notices when its input is prepared.
type childOutput struct {
	written     []byte
	isPreparing bool
	note        string
	onPrepared  func()
}

func (o *childOutput) Write(p []byte) (int, error) {
	o.written = append(o.written, p...)
	if !o.isPreparing {
		return len(p), nil
	}
	_, afterMark, _ := bytes.Cut(o.written, []byte(preparedMark))
	line, _, isWhole := bytes.Cut(afterMark, []byte("\n"))
	if !isWhole {
		return len(p), nil
	}
	o.isPreparing = false
	o.onPrepared()
	return len(p), json.Unmarshal(line, &o.note)
}
