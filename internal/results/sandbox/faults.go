package sandbox

import (
	"fmt"
	"strings"
	"time"

	"contextweaver/internal/base/safetext"
)

// fallback names the ways to read a result that need no child process.
const fallback = "use grep or search"

func faultf(format string, args ...any) Fault {
	return Fault(fmt.Sprintf(format, args...))
}

func inputTooLarge(size int) Fault {
	return faultf("the input is %d bytes and the limit is %d; %s", size, maxInputBytes, fallback)
}

func (w Wording) busy() Fault {
	return faultf("too many %s are running; try again shortly", w.Plural)
}

func (w Wording) outOfTime(limit time.Duration) Fault {
	return faultf("the %s was stopped at the time limit of %.0f s; %s", w.Noun, limit.Seconds(), w.Advice)
}

func (w Wording) outOfMemory() Fault {
	return faultf("the %s was stopped at the memory limit of 512 MB; %s", w.Noun, w.Advice)
}

func (w Wording) cannotPrepare(isOutOfTime bool) Fault {
	limit := "memory limit"
	if isOutOfTime {
		limit = "time limit of 15 s"
	}
	return faultf("converting the data for the %s was stopped at the %s, so no %s can read it; %s",
		w.Noun, limit, w.Noun, fallback)
}

func (w Wording) cannotStart(cause error) Fault {
	return faultf("the %s's process did not start (%v); %s", w.Noun, cause, fallback)
}

func (w Wording) noReply() Fault {
	return faultf("the %s's process ended without a reply; %s", w.Noun, fallback)
}

// crashed explains the death of a child by what it, or its runtime, wrote to stderr.
func (w Wording) crashed(exit error, stderr string) Fault {
	for _, sign := range []string{outOfMemory, "cannot allocate memory", "stack overflow", "pthread_create failed"} {
		if strings.Contains(stderr, sign) {
			return w.outOfMemory()
		}
	}
	firstLine, _, _ := strings.Cut(stderr, "\n")
	return clipped(fmt.Sprintf("the %s's process failed (%v) %s", w.Noun, exit, firstLine))
}

// clipped makes a fault of text that may quote the request or its input.
func clipped(text string) Fault {
	return Fault(safetext.Clip(text, MaxFaultBytes))
}
