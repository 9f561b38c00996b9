// Package hook puts the output of a client's own shell and search tools through the firewall.
//
// A client runs [Answer] after a tool has run, so no command is rewritten and no
// permission is touched. Each client has a file here, which reads its message and
// writes its reply. [RunScript] serves Claude Code's shell prefix, and
// [PrefixScript] and [OpencodePlugin] are the files that `init` installs.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"time"

	"contextweaver/internal/app/shell"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
)

const (
	// maxMessageBytes bounds what a client sends.
	maxMessageBytes = 64 << 20
	// timeout is under the 30 seconds after which the least patient client reports a failed hook.
	timeout = 20 * time.Second
	// storeTimeout leaves time to reply without the store, with the secrets masked.
	storeTimeout = 15 * time.Second
)

// errUnknown is for a message about another event or tool, or in a form that we do not know.
var errUnknown = errors.New("this is no result of a shell or search tool")

// errSavedOutput comes with a result that has only the text in the client's message.
var errSavedOutput = errors.New("the output that the client saved cannot be used")

// A parser reads a client's message, which is valid JSON. Of a file in which the
// client has saved the output, it reads at most limit bytes.
type parser func(message []byte, limit int64) (*result, error)

var parsers = map[string]parser{
	"claude-code": parseClaudeCode,
	"copilot":     parseCopilot,
	"gemini":      parseGemini,
	"opencode":    parseOpencode,
}

// Clients returns the names of those that have a hook.
func Clients() []string { return slices.Sorted(maps.Keys(parsers)) }

// Answer reads a client's message, and returns the reply that replaces the tool's
// result, or nil if that is to stay. An error is only for a log.
func Answer(ctx context.Context, opts shell.Options, client string, in io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var reply []byte
	done := make(chan error, 1)
	go func() {
		done <- fault.Recover(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), func() (err error) {
			reply, err = answer(ctx, opts, client, in)
			return err
		})
	}()
	select {
	case err := <-done:
		return reply, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func answer(ctx context.Context, opts shell.Options, client string, in io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	message, err := readMessage(in)
	if err != nil {
		return nil, err
	}
	parse, known := parsers[client]
	if !known {
		return nil, fmt.Errorf("the client %q is none of %q", client, Clients())
	}
	firewall, err := shell.Load(opts)
	if err != nil {
		return nil, err
	}
	r, err := parse(message, firewall.MaxBytes())
	filter := firewall.Filter
	switch {
	case errors.Is(err, errSavedOutput):
		filter = firewall.Guard
	case err != nil:
		return nil, err
	case firewall.WouldSummarize(r.Output):
		r.nameFiles()
	case r.isRecorded: // unless the prefix did not know the script's form
		filter = firewall.Guard
	}
	replacement, replaced := filter(ctx, r.Output)
	if !replaced {
		return nil, err
	}
	return r.reply(replacement), err
}

// readMessage reads to the end even of one that is too long, or the client's write would fail.
func readMessage(in io.Reader) ([]byte, error) {
	message, err := io.ReadAll(io.LimitReader(in, maxMessageBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(message) > maxMessageBytes:
		_, _ = io.Copy(io.Discard, in)
		return nil, fmt.Errorf("the message is longer than %d bytes", maxMessageBytes)
	case !rawjson.Valid(message):
		return nil, errors.New("the message is not JSON")
	}
	return message, nil
}
