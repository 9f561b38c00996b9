// Package shell is the firewall for a client's own tools, whose results pass no MCP gateway.
//
// [Run] runs a command and stands between it and the caller. [Firewall.Filter]
// takes the output of one that has run, as a client's hook gets it. Both end in
// the second half of an ordinary call (package postcall), and start no server.
package shell

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"strings"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/govern/masking"
)

// server stands before the name of each tool, as in shell.run.
const server = "shell"

const (
	// maxOutputBytes bounds what is kept of one output, and with it the memory of a summary.
	maxOutputBytes = 64 << 20
	// recordTimeout bounds the wait for the store when the output is small, and so only to be recorded.
	recordTimeout = 3 * time.Second
	// summaryTimeout bounds it when the output is large.
	summaryTimeout = 30 * time.Second
)

var errTimeout = errors.New("the store did not answer in time")

// Options say where the config and the store are; "" is the usual place.
type Options struct {
	ConfigFile string
	StateDir   string
	// Logger may be nil.
	Logger *slog.Logger
}

// A Firewall filters outputs under one config.
type Firewall struct {
	opts   Options
	config *config.Config
	// setupErr is set if masking is wanted, but the config is wrong or there is no state directory. Then only that is done.
	setupErr error
	stateDir string
	secrets  *secret.Secrets
	masker   *masking.Masker // nil unless guard.secrets is mask
	log      *slog.Logger
}

// Load reads the config. It does not open the store.
func Load(opts Options) (*Firewall, error) {
	cfg, configErr := config.Load(opts.ConfigFile)
	if configErr != nil {
		if !config.MayWantMasking(opts.ConfigFile) {
			return nil, configErr
		}
		cfg = config.Default()
		cfg.Guard.MaskSecrets = true
	}
	stateDir, err := config.StateDir(opts.StateDir)
	if err != nil && !cfg.Guard.MaskSecrets {
		return nil, err
	}
	f := &Firewall{opts: opts, config: cfg, setupErr: cmp.Or(configErr, err), stateDir: stateDir, secrets: secret.New(cfg.Secrets)}
	if cfg.Guard.MaskSecrets {
		f.masker = masking.New(masking.NewVault(stateDir), cfg.Secrets)
		f.secrets = f.secrets.Then(f.masker.Hide)
	}
	f.log = f.secrets.Logger(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)))
	return f, nil
}

// isSmall reports whether a tool's output of that size is never summarized.
func (f *Firewall) isSmall(tool string, size int) bool { return size <= f.threshold(tool) }

// WouldSummarize reports whether [Firewall.Filter] means to replace an output with a summary.
func (f *Firewall) WouldSummarize(out Output) bool {
	isExempt := glob.Any(f.config.Firewall.Exempt, toolID(out.Tool))
	return !isExempt && !f.isSmall(out.Tool, len(out.Text)) && !f.isOurOwn(out) && !isImage(out)
}

// isImage reports whether an output is a data URL, which Claude Code shows its model as a picture.
func isImage(out Output) bool {
	return out.Tool == "bash" && bytes.HasPrefix(out.Text, []byte("data:image/"))
}

func (f *Firewall) threshold(tool string) int {
	return f.config.Firewall.For(toolID(tool)).ThresholdBytes
}

func toolID(tool string) string { return server + "." + tool }

// ToolIDs returns the ids under which outputs are recorded.
func ToolIDs() []string {
	return []string{toolID("run"), toolID("bash"), toolID("grep"), toolID("glob")}
}

// MaxBytes is the most that is kept of one output.
func (f *Firewall) MaxBytes() int64 { return min(f.config.Firewall.MaxResultBytes, maxOutputBytes) }

// An Output is what one of a client's tools has produced.
type Output struct {
	// Tool is a name such as "bash" or "grep". Its id is "shell." and the name.
	Tool string
	// Command is the command line, or what was searched for.
	Command string
	// Dir is where it ran; "" is the working directory.
	Dir    string
	Intent string
	Text   []byte
	// Status, such as "Exit status 3", stands above a summary.
	Status string
	Failed bool
	// ClientBytes is how much of Text the client itself would send the model; 0 is all.
	ClientBytes int
}

// Filter records an output, and returns what is to stand in its place, if anything.
// After a fault that is at most the same output with its secrets masked, so that none of it is lost.
func (f *Firewall) Filter(ctx context.Context, out Output) (replacement string, replaced bool) {
	masked := f.masker.Text(masking.Scope{}, out.Text)
	isMasked := !bytes.Equal(masked, out.Text)
	out.Text = masked
	reply, err := f.finish(ctx, out)
	if err != nil {
		f.log.Warn("an output was not summarized", "error", err)
	}
	switch {
	case reply.Summary != nil && isMasked:
		return reply.Summary.Text + "\n" + maskNotice, true
	case reply.Summary != nil:
		return reply.Summary.Text, true
	case isMasked:
		return withMaskNotice(masked), true
	}
	return "", false
}

// Guard is [Firewall.Filter] for an output that is to be neither summarized nor recorded.
func (f *Firewall) Guard(ctx context.Context, out Output) (replacement string, replaced bool) {
	f.noteLabels(ctx, out.Tool)
	masked := f.masker.Text(masking.Scope{}, out.Text)
	if bytes.Equal(masked, out.Text) {
		return "", false
	}
	return withMaskNotice(masked), true
}

func withMaskNotice(masked []byte) string {
	return strings.TrimSuffix(string(masked), "\n") + "\n" + maskNotice
}

// noteLabels tells the owner's gateways that an agent is getting a tool's output.
func (f *Firewall) noteLabels(ctx context.Context, tool string) {
	labels := f.config.Guard.Labels.Of(toolID(tool))
	if labels == "" || f.setupErr != nil {
		return
	}
	err := f.withServices(ctx, recordTimeout, func(ctx context.Context, s *services.Services) error {
		return s.Flows.AddToShell(ctx, labels)
	})
	if err != nil {
		f.log.Warn("the labels of an output were not put on record", "error", err)
	}
}

// finish takes a masked output through the second half of a call.
func (f *Firewall) finish(ctx context.Context, out Output) (postcall.Reply, error) {
	if f.setupErr != nil {
		return postcall.Reply{}, f.setupErr
	}
	timeout := recordTimeout
	if !f.isSmall(out.Tool, len(out.Text)) {
		timeout = summaryTimeout
		tokens.Preload()
	}
	replies := make(chan postcall.Reply, 1)
	err := f.withServices(ctx, timeout, func(ctx context.Context, s *services.Services) error {
		pipeline := postcall.New(postcall.Options{
			Config: f.config, Services: s, Secrets: f.secrets, Masker: f.masker, Logger: f.log,
		})
		call := f.newCall(out)
		var flowErr error
		if labels := f.config.Guard.Labels.Of(call.ToolID); labels != "" {
			flowErr = s.Flows.AddToShell(ctx, labels)
		}
		pipeline.Begin(call)
		reply := pipeline.FinishText(ctx, call, out.Text, out.Failed)
		replies <- reply
		s.CatchUp(ctx)
		return errors.Join(flowErr, reply.Err)
	})
	select {
	case reply := <-replies:
		return reply, err
	default:
		return postcall.Reply{}, err
	}
}

// withServices opens the store for use. The user's command is waiting, so after timeout, or at
// ctx's deadline, it returns and leaves the work to end with the process, which the store survives.
func (f *Firewall) withServices(
	ctx context.Context, timeout time.Duration, use func(context.Context, *services.Services) error,
) error {
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline))
	}
	// A signal that ends the command must not cost its output.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		done <- fault.Recover(f.log, func() error {
			s, err := services.Open(ctx, f.config, f.stateDir, f.log)
			if err != nil {
				return err
			}
			return errors.Join(use(ctx, s), s.Close())
		})
	}()
	select {
	case err := <-done:
		return f.secrets.Error(err)
	case <-ctx.Done():
		return errTimeout
	}
}

func (f *Firewall) newCall(out Output) *postcall.Call {
	dir := out.Dir
	if dir == "" {
		dir, _ = os.Getwd()
	}
	call := &postcall.Call{
		Who:         identity.Owner(f.config.Workspace, dir),
		ToolID:      toolID(out.Tool),
		Args:        rawjson.Object{}.String("command", out.Command).String("cwd", dir).Bytes(),
		Intent:      out.Intent,
		Heading:     f.heading(out.Status),
		ClientBytes: out.ClientBytes,
		NoHint:      true,
		NeedsHandle: true,
		Transient:   true, // any other command may make its facts untrue
		Private:     true, // no grant to a server of the same name may open it
	}
	if f.isOurOwn(out) || isImage(out) {
		call.ThresholdBytes = math.MaxInt
	}
	return call
}
