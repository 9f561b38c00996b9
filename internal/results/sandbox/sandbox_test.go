package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The test binary has no TestMain, so it stands for any program that embeds a job.
var (
	wording = Wording{Noun: "query", Plural: "queries", Advice: "ask for less"}

	repeater  = Register(Job[int, int]{Name: "repeat", Wording: wording, Work: repeat})
	performer = Register(Job[any, string]{Name: "perform", Wording: wording, Work: perform})
)

// repeat returns the size of its input, and so many copies of it.
func repeat(times int, input []byte) (int, []byte, error) {
	return len(input), bytes.Repeat(input, times), nil
}

// perform does what its request names.
func perform(action any, _ []byte) (string, []byte, error) {
	switch action {
	case "read the environment":
		return os.Getenv("SECRET"), nil, nil
	case "print":
		fmt.Println("noise")
		return "printed", nil, nil
	case "fail":
		return "half a reply", []byte("half an output"), errors.New(strings.Repeat("bad\n", 1000))
	case "panic":
		panic("a bug")
	case "exit":
		os.Exit(0)
	case "allocate":
		return "", bytes.Repeat([]byte("x"), 2*memoryLimit), nil
	case "hang":
		time.Sleep(time.Hour)
	}
	return "", nil, fmt.Errorf("no action %v", action)
}

func given(input []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return input, nil }
}

func TestAnyBytesCrossBothWays(t *testing.T) {
	input := bytes.Repeat([]byte("\xff\n"+replyMark), 10_000)
	size, output, err := repeater.Run(t.Context(), 3, given(input))
	if err != nil {
		t.Fatal(err)
	}
	if size != len(input) || !bytes.Equal(output, bytes.Repeat(input, 3)) {
		t.Errorf("the job read %d of %d bytes, and returned %d", size, len(input), len(output))
	}
}

func TestReplies(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for action, want := range map[string]string{"read the environment": "", "print": "printed"} {
		got, output, err := performer.Run(t.Context(), action, given(nil))
		if err != nil || got != want || len(output) > 0 {
			t.Errorf("%s: got %q, %q, %v; want %q", action, got, output, err, want)
		}
	}
}

func TestFailuresAreFaults(t *testing.T) {
	for action, want := range map[string]string{
		"fail":     "bad bad",
		"panic":    "the query's process failed (exit status 2) panic: a bug",
		"exit":     "the query's process ended without a reply",
		"allocate": "the query was stopped at the memory limit of 512 MB; ask for less",
		"hang":     "the query was stopped at the time limit of 5 s; ask for less",
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			reply, output, err := performer.Run(t.Context(), action, given(nil))
			fault, _ := errors.AsType[Fault](err)
			if !strings.HasPrefix(string(fault), want) || len(fault) > MaxFaultBytes {
				t.Errorf("got %v, want %q", err, want)
			}
			if reply != "" || output != nil {
				t.Errorf("got %q and %q beside the fault", reply, output)
			}
		})
	}
}

func TestInputOverTheLimitIsRefused(t *testing.T) {
	_, _, err := repeater.Run(t.Context(), 1, given(make([]byte, maxInputBytes+1)))
	if !errors.Is(err, inputTooLarge(maxInputBytes+1)) {
		t.Errorf("got %v", err)
	}
}

func TestTheCallersErrorsAreNoFaults(t *testing.T) {
	errLoad := errors.New("cannot load")
	_, _, err := repeater.Run(t.Context(), 1, func() ([]byte, error) { return nil, errLoad })
	if !errors.Is(err, errLoad) {
		t.Errorf("a failed load gave %v", err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, _, err = performer.Run(ctx, "hang", given(nil))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the caller's deadline gave %v", err)
	}

	_, _, err = performer.Run(t.Context(), math.NaN(), given(nil))
	if _, isFault := errors.AsType[Fault](err); isFault || err == nil {
		t.Errorf("a request with no JSON form gave %v", err)
	}
}

func TestAllJobsShareTheSlots(t *testing.T) {
	defer func(original chan struct{}) { slots = original }(slots)
	synctest.Test(t, func(t *testing.T) {
		slots = make(chan struct{}, maxRunning) // The fake clock needs a channel made under it.
		release := make(chan struct{})
		defer close(release)
		for range maxRunning {
			go func() {
				_, _, _ = repeater.Run(t.Context(), 1, func() ([]byte, error) {
					<-release
					return nil, errors.New("released")
				})
			}()
		}
		synctest.Wait()

		tooEarly := func() ([]byte, error) { return nil, errors.New("loaded before its turn") }
		_, _, err := performer.Run(t.Context(), "print", tooEarly)
		if !errors.Is(err, Fault("too many queries are running; try again shortly")) {
			t.Errorf("got %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, _, err := performer.Run(ctx, "print", tooEarly); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gave %v", err)
		}
	})
}

func TestChildEndsWithItsStdin(t *testing.T) {
	for stdin, want := range map[string]string{
		`{"Request":"hang"}` + "\n": "the parent is gone",
		"":                          "stdin holds no request",
		"not JSON\n":                "stdin holds no request",
	} {
		cmd, err := childCommand(t.Context(), "perform")
		if err != nil {
			t.Fatal(err)
		}
		cmd.Stdin = strings.NewReader(stdin)
		said, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(said), want) {
			t.Errorf("given %q, the child said %q (%v)", stdin, said, err)
		}
	}
}

func TestANameIsRegisteredOnce(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a second job took the name of the first")
		}
	}()
	Register(Job[int, int]{Name: "repeat", Work: repeat})
}

func TestALargeInputGetsMoreTime(t *testing.T) {
	if got := (Job[int, int]{}).firstTimeLimit(100 << 20); got != timeLimit+20*time.Second {
		t.Errorf("got %v", got)
	}
}
