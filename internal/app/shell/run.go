package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"contextweaver/internal/app/services"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/masking"
)

// holdTime is how long output is held back to see whether it grows large.
const holdTime = time.Second

// A Command is a program for [Run].
type Command struct {
	Args []string
	// Tool is as in [Output]; "" is "run".
	Tool string
	// Display is the command as it is recorded; "" is Args.
	Display string
	Intent  string
	// ClientBytes returns how much of an output the client would send the model; nil makes a guess.
	ClientBytes func(size int, failed bool) int
}

// Run runs a command with this process's input and signals, and returns its exit
// status. If a signal ended the command, Run may end this process with the same one.
//
// Small output is passed on, on its own streams. Large output is stored, and a
// summary is written in its place. If that fails, all of it is passed on.
func Run(opts Options, command Command) (exitStatus int) {
	command.Tool = cmp.Or(command.Tool, "run")
	command.Display = cmp.Or(command.Display, Join(command.Args))
	if command.ClientBytes == nil {
		command.ClientBytes = callerBytes
	}
	child, err := start(command.Args)
	if err != nil {
		warn("%v", err)
		return statusOfStartError(err)
	}
	r := &run{Command: command, streams: map[io.Writer]*masking.Stream{}}
	r.firewall, r.failure = Load(opts)
	if r.failure == nil {
		r.transcript.limit = int(r.firewall.MaxBytes())
		r.isExempt = glob.Any(r.firewall.config.Firewall.Exempt, toolID(r.Tool))
		r.masker = r.firewall.masker
		r.failure = r.firewall.setupErr
	}
	r.follow(child.output)
	exit := child.exit()
	r.finish(exit)
	child.relayRest(r.relay(opts))
	return exit.repeat()
}

// A run is the output of one command, on its way to the caller.
type run struct {
	Command
	firewall   *Firewall
	masker     *masking.Masker
	streams    map[io.Writer]*masking.Stream // mask what goes to each of ours
	transcript transcript
	live       *liveFile
	// isExempt says that the config wants no summary.
	isExempt bool
	// failure is why there can be none. From then on, output is passed on as it comes.
	failure error
}

// relay returns the command that copies a background job's output.
func (r *run) relay(opts Options) []string {
	program, err := os.Executable()
	if r.masker == nil || err != nil {
		return []string{"cat"}
	}
	return append(append([]string{program, "run"}, opts.flags()...), "--", "cat")
}

// follow takes the output until the command has ended.
func (r *run) follow(output <-chan *chunk) {
	ticker := time.NewTicker(holdTime)
	defer ticker.Stop()
	noteLabels := sync.OnceFunc(r.noteLabels)
	for {
		select {
		case c, more := <-output:
			if !more {
				for to, stream := range r.streams {
					r.take(&chunk{stream: to, data: stream.Rest()})
				}
				return
			}
			r.take(r.mask(c))
		case <-ticker.C:
			noteLabels()
			r.showProgress()
		}
	}
}

// noteLabels is for a command that runs on, whose output is read long before it is recorded.
func (r *run) noteLabels() {
	if r.firewall != nil {
		r.firewall.noteLabels(context.Background(), r.Tool)
	}
}

func (r *run) mask(c *chunk) *chunk {
	if r.streams[c.stream] == nil {
		r.streams[c.stream] = &masking.Stream{Masker: r.masker}
	}
	c.data = r.streams[c.stream].Add(c.data)
	return c
}

func (r *run) take(c *chunk) {
	if len(c.data) == 0 {
		return
	}
	if r.failure != nil || r.isExempt {
		r.transcript.send(c)
	}
	if r.failure != nil {
		return
	}
	if r.live != nil {
		_ = r.live.add(c.data) // The transcript has it too.
	}
	r.transcript.add(c)
	if !r.transcript.isFull() {
		return
	}
	// Nothing is dropped for the sake of a summary that cannot be stored.
	if r.transcript.head == nil && !r.isExempt {
		if err := r.checkStore(); err != nil {
			r.giveUp(err)
			return
		}
	}
	r.transcript.dropMiddle()
}

func (r *run) checkStore() error {
	return r.firewall.withServices(context.Background(), summaryTimeout,
		func(ctx context.Context, s *services.Services) error { return s.CheckStore(ctx) })
}

// showProgress makes the output of a command that runs on readable: as it is
// while it is small, and then in a file.
func (r *run) showProgress() {
	switch {
	case r.failure != nil, r.isExempt, r.live != nil:
	case r.isSmall():
		r.transcript.passOn()
	default:
		if err := r.goLive(); err != nil {
			r.giveUp(err)
		}
	}
}

func (r *run) isSmall() bool {
	return r.transcript.head == nil && r.firewall.isSmall(r.Tool, int(r.transcript.size))
}

func (r *run) goLive() (err error) {
	r.live, err = newLiveFile(r.firewall.stateDir, 2*r.transcript.limit, r.firewall.config.Store.Retention)
	if err != nil {
		return err
	}
	for _, c := range r.transcript.chunks() {
		if err := r.live.add(c.data); err != nil {
			return err
		}
	}
	r.endLine(os.Stderr)
	warn("the output is long, and is held until the command ends. Until then, read it in %s", r.live.Name())
	return nil
}

// giveUp passes on what was held.
func (r *run) giveUp(cause error) {
	r.failure = cause
	r.transcript.passOn()
	r.transcript.head, r.transcript.tail = nil, nil
}

// finish sends what is left of the output, or its summary, and records the command.
func (r *run) finish(exit exit) {
	if r.failure == nil {
		r.filter(exit)
	}
	if r.failure != nil {
		r.endLine(os.Stderr)
		warn("the output is not summarized: %v", r.failure)
	}
	for _, stream := range r.streams {
		if stream.Masked {
			r.endLine(os.Stderr)
			fmt.Fprintln(os.Stderr, maskNotice)
			break
		}
	}
	if r.live != nil {
		r.live.remove()
	}
}

func (r *run) filter(exit exit) {
	out := Output{
		Tool:    r.Tool,
		Command: r.Display,
		Intent:  r.Intent,
		Text:    r.transcript.text(),
		Status:  exit.String(),
		Failed:  exit.status != 0,
	}
	out.ClientBytes = r.ClientBytes(len(out.Text), out.Failed)
	if r.transcript.dropped > 0 {
		out.Status += fmt.Sprintf(". It wrote %s, of which only the beginning and the end are kept",
			humanize.Bytes(uint64(r.transcript.size)))
	}
	if r.isExempt || r.isSmall() {
		r.transcript.passOn()
		_, _ = r.firewall.finish(context.Background(), out) // The output is out, so a failure costs only its record.
		return
	}
	reply, err := r.firewall.finish(context.Background(), out)
	if reply.Summary == nil {
		r.giveUp(err)
		return
	}
	r.endLine(os.Stdout)
	fmt.Println(strings.TrimSuffix(safetext.ForTerminal(reply.Summary.Text), "\n"))
}

// endLine lets a line of ours start on its own, on the stream that it is for.
func (r *run) endLine(stream *os.File) {
	open := r.transcript.openLine
	if open == stream || (open != nil && isSameFile(os.Stdout, os.Stderr)) {
		fmt.Fprintln(stream)
		r.transcript.openLine = nil
	}
}

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "contextweaver:", safetext.ForTerminal(fmt.Sprintf(format, args...)))
}
