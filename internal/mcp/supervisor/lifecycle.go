package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/catalog"
	"contextweaver/internal/mcp/outbound"
	"contextweaver/internal/mcp/process"
	"contextweaver/internal/mcp/protocol"
)

const (
	// startTimeout leaves a launcher such as npx time to install its server.
	startTimeout = 2 * time.Minute
	// A server that stayed up for stableAfter is restarted at once. Otherwise the
	// delay doubles from minBackoff to maxBackoff.
	stableAfter = 10 * time.Second
	minBackoff  = 100 * time.Millisecond
	maxBackoff  = 5 * time.Minute
	// A call cuts that delay short, unless a start failed within retryAfter.
	retryAfter = time.Second
	// Tools are listed again every relistEvery, since a notice of change can be
	// lost; and never within relistPause, however many notices come.
	relistEvery = 5 * time.Minute
	relistPause = 100 * time.Millisecond
)

// A state is what is known of a server at one time. It is never modified.
type state struct {
	conn         *outbound.Conn // nil unless it is up
	err          error          // nil if it is up
	failedAt     time.Time      // zero unless it is down because a start failed
	version      string         // the protocol version to ask for, if negotiating the newest failed
	description  string
	instructions string
	tools        []*catalog.Tool
	replaced     chan struct{} // closed when a newer state exists
}

func (st *state) usable() bool { return st.conn != nil && st.conn.Err() == nil }

func (st *state) justFailed() bool { return time.Since(st.failedAt) < retryAfter }

// update publishes a changed copy of the state. Only supervise's goroutine calls it.
func (s *Server) update(change func(*state)) {
	old := s.state.Load()
	next := *old
	next.replaced = make(chan struct{})
	change(&next)
	s.state.Store(&next)
	s.reportChange()
	close(old.replaced)
}

func (s *Server) reportChange() {
	defer s.recoverPanic(nil)
	if s.opts.OnChange != nil {
		s.opts.OnChange()
	}
}

// recoverPanic, when deferred, logs a panic and reports it in *err, unless err is nil.
// Nothing else would stop a panic on the supervisor's goroutine from ending the process.
func (s *Server) recoverPanic(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	s.opts.Logger.Error("panic while supervising", "panic", cause, "stack", string(debug.Stack()))
	if err != nil {
		*err = errors.New("an internal error occurred; the log has the details")
	}
}

func (s *Server) supervise(ctx context.Context) {
	defer close(s.stopped)
	for delay := time.Duration(0); ctx.Err() == nil; delay = min(max(2*delay, minBackoff), maxBackoff) {
		if conn, err := s.start(ctx); err != nil {
			s.markDown(ctx, err, time.Now())
		} else {
			started := time.Now()
			s.watch(ctx, conn)
			s.markDown(ctx, conn.Err(), time.Time{})
			conn.Close()
			if time.Since(started) > stableAfter {
				delay = 0
			}
		}
		select {
		case <-time.After(delay):
		case <-s.needed:
		case <-ctx.Done():
		}
	}
}

func (s *Server) markDown(ctx context.Context, reason error, failedAt time.Time) {
	if ctx.Err() != nil {
		return
	}
	if known := s.Err(); known == nil || known.Error() != reason.Error() {
		s.opts.Logger.Warn("server is down", "reason", reason)
	}
	if !failedAt.IsZero() {
		select {
		case <-s.needed: // the calls that asked for this attempt get its error, not another attempt
		default:
		}
	}
	s.update(func(st *state) { st.conn, st.err, st.failedAt = nil, reason, failedAt })
}

// start opens a connection, lists its tools and publishes both.
func (s *Server) start(ctx context.Context) (*outbound.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not answer within %s of starting", startTimeout))
	defer cancel()
	opts := s.connOptions()
	conn, err := s.open(ctx, &opts)
	if err != nil {
		return nil, err
	}
	tools, err := s.listTools(ctx, conn)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("listing its tools: %w", err)
	}
	s.opts.Logger.Info("server is up", "tools", len(tools), "protocol", conn.Server.ProtocolVersion)
	s.update(func(st *state) {
		st.conn, st.err, st.failedAt = conn, nil, time.Time{}
		st.version, st.description, st.tools = opts.ProtocolVersion, describe(conn.Server), tools
		st.instructions = instructionsOf(conn.Server)
	})
	s.resubscribe(ctx, conn)
	return conn, nil
}

// open connects, and records in opts which version worked. Some legacy servers hang
// or exit on server/discover, so they are tried again with initialize. If that is
// refused, the server was a modern one that was slow to answer.
func (s *Server) open(ctx context.Context, opts *outbound.Options) (*outbound.Conn, error) {
	conn, err := outbound.Open(ctx, *opts)
	if s.opts.ProtocolVersion != "" {
		return conn, err
	}
	if errors.Is(err, outbound.ErrDiscoverFailed) {
		opts.ProtocolVersion = protocol.LastLegacy
		conn, err = outbound.Open(ctx, *opts)
	}
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && opts.ProtocolVersion != "" {
		opts.ProtocolVersion, opts.WaitForDiscover = protocol.FirstModern, true
		conn, err = outbound.Open(ctx, *opts)
	}
	return conn, err
}

func (s *Server) connOptions() outbound.Options {
	version := cmp.Or(s.opts.ProtocolVersion, s.state.Load().version)
	return outbound.Options{
		Process: process.Options{
			Command: s.opts.Command, Args: s.opts.Args, Env: s.opts.Env, Dir: s.opts.Dir, Sandbox: s.opts.Sandbox,
			OnStderr: func(line string) { s.opts.Logger.Debug("stderr", "line", line) },
		},
		Dial:            s.opts.Dial,
		URL:             s.opts.URL,
		Headers:         s.opts.Headers,
		Transport:       s.opts.Transport,
		HTTPClient:      s.opts.HTTPClient,
		InputSchema:     s.inputSchema,
		ProtocolVersion: version,
		WaitForDiscover: version != "",
		CallTimeout:     s.opts.CallTimeout,
		MaxResultBytes:  s.opts.MaxResultBytes,
		Logger:          s.opts.Logger,
		Standing:        s.standing,
	}
}

// watch keeps the tools current until the connection or the context ends.
func (s *Server) watch(ctx context.Context, conn *outbound.Conn) {
	for {
		select {
		case <-s.stale:
		case <-time.After(relistEvery):
		case <-conn.Done():
			return
		case <-ctx.Done():
			return
		}
		tools, err := s.listTools(ctx, conn)
		switch {
		case err != nil && ctx.Err() == nil && conn.Err() == nil:
			s.opts.Logger.Warn("keeping the old list of tools", "error", err)
		case err == nil && !slices.Equal(tools, s.state.Load().tools):
			s.update(func(st *state) { st.tools = tools })
		}
		select {
		case <-time.After(relistPause):
		case <-conn.Done():
		case <-ctx.Done():
		}
	}
}
