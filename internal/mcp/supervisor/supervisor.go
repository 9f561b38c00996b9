// Package supervisor keeps one MCP server running, for the gateway and for package upstream.
//
// Begin with [Start] and [Server.Call]. A [Server] reconnects when its connection
// breaks, keeps its list of tools current, and passes JSON through without decoding
// it. It never repeats a request that may have arrived.
package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/confine"
	"contextweaver/internal/mcp/outbound"
	"contextweaver/internal/mcp/protocol"
)

// Why a call has no result. Any other error came from the server: a
// *jsonrpc.Error of the MCP SDK, or an answer that could not be read.
var (
	// ErrUnavailable means that the request never reached the server.
	ErrUnavailable = outbound.ErrNotSent
	// ErrLost means that the server went away during the call, which may have run.
	ErrLost = outbound.ErrLost
	// ErrTimeout means that the server fell silent during the call, which may have run.
	ErrTimeout = outbound.ErrTimeout
	// ErrTooLarge means that the call ran, but its result was over the limit.
	ErrTooLarge = outbound.ErrTooLarge
	// ErrStarting is the state of a server that is neither up nor known to be down.
	ErrStarting = errors.New("it is still starting")
)

// Options describe a server. Set Command, Dial or URL.
type Options struct {
	// Name is the first part of its tools' ids.
	Name string

	// Command and Args start a program that speaks MCP on standard input and output.
	Command string
	Args    []string
	// Env is the program's whole environment; nil inherits this process's.
	Env []string
	// Dir is the program's working directory; "" inherits this process's.
	Dir string
	// Sandbox confines the program; nil leaves it free.
	Sandbox *confine.Policy
	// Dial opens a stream of newline-delimited messages, such as a pipe to a server in this process.
	Dial func(context.Context) (io.ReadWriteCloser, error)
	// URL is the endpoint of a remote server, and Headers go with each request to it.
	URL     string
	Headers map[string]string
	// Transport is "http" for Streamable HTTP, "sse" for the older transport, or "" to find out.
	Transport string
	// HTTPClient reaches URL; nil is [http.DefaultClient].
	HTTPClient *http.Client

	// Memory is what [Server.Memory] returned in an earlier run with the same options.
	// With it, the tools are known before the server is up.
	Memory []byte
	// ProtocolVersion pins a version of MCP; "" negotiates the newest.
	ProtocolVersion string
	// CallTimeout is how long a call may go without an answer or progress; 0 is a minute.
	CallTimeout time.Duration
	// MaxResultBytes bounds the answer to a call, but no list; 0 is 256 MiB.
	MaxResultBytes int64
	// Logger gets the server's comings and goings; nil discards them.
	Logger *slog.Logger
	// OnChange is called after the server's tools or state changed.
	OnChange func()
}

// A Server is one supervised MCP server. It is safe for concurrent use.
type Server struct {
	opts    Options
	state   atomic.Pointer[state]
	stale   chan struct{} // its tools changed
	needed  chan struct{} // a call waits: retry now
	stop    context.CancelFunc
	stopped chan struct{}

	standing      *protocol.Caller
	subscriptions sync.Map // the URIs to subscribe to again after a restart
}

// Start starts a server in the background, and keeps it running until [Server.Close]
// is called or ctx ends.
func Start(ctx context.Context, opts Options) *Server {
	opts.CallTimeout = cmp.Or(opts.CallTimeout, time.Minute)
	opts.MaxResultBytes = cmp.Or(opts.MaxResultBytes, 256<<20)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)).With("server", opts.Name)
	ctx, stop := context.WithCancel(ctx)
	s := &Server{
		opts:    opts,
		stale:   make(chan struct{}, 1),
		needed:  make(chan struct{}, 1),
		stop:    stop,
		stopped: make(chan struct{}),
	}
	s.standing = s.standingCaller(protocol.CallerFrom(ctx))
	s.state.Store(s.initialState())
	go s.supervise(ctx)
	return s
}

// Close ends the server and everything that it started.
func (s *Server) Close() {
	s.stop()
	<-s.stopped
}

// Catalog returns the server's description and tools as last listed, also while it is down.
func (s *Server) Catalog() catalog.Server { return s.Offer().Server }

// Instructions returns what the server last told its client about using it, also while it is down.
func (s *Server) Instructions() string { return s.state.Load().instructions }

// Offers reports whether the server is up, and claims the capability behind a method.
func (s *Server) Offers(method string) bool {
	now := s.state.Load()
	return now.usable() && now.conn.Offers(method)
}

// HasRoots reports whether the running server holds an agent's roots.
func (s *Server) HasRoots() bool {
	now := s.state.Load()
	return now.usable() && now.conn.HasRoots()
}

// Err is nil while the server is up, [ErrStarting], or the reason why it is down.
func (s *Server) Err() error { return s.state.Load().err }

// Wait waits for a server that is starting or restarting, and fails with
// [ErrUnavailable] if it is down.
func (s *Server) Wait(ctx context.Context) error {
	_, err := s.connection(ctx)
	return err
}

// Call sends a request, such as tools/call, whose params are a JSON object, and
// returns the result as the server wrote it. It first waits like [Server.Wait].
func (s *Server) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return s.CallChecked(ctx, method, params, func() error { return nil })
}

// CallChecked is Call, but asks check each time that it has a connection to send on, and fails with its error.
func (s *Server) CallChecked(
	ctx context.Context, method string, params json.RawMessage, check func() error,
) (json.RawMessage, error) {
	if method == protocol.Unsubscribe { // even if the server is down now
		s.subscriptions.Delete(rawjson.GetString(params, "uri"))
	}
	for retried := false; ; retried = true {
		conn, err := s.connection(ctx)
		if err != nil {
			return nil, err
		}
		if err := check(); err != nil {
			return nil, err
		}
		result, err := s.send(ctx, conn, method, params)
		brokeBeforeSending := conn.Err() != nil && errors.Is(err, outbound.ErrNotSent)
		if retried || !brokeBeforeSending {
			return explainDenial(s.opts.Sandbox, result, err)
		}
	}
}

// List returns the items under key from every page of a list, such as
// prompts/list. It does not wait: a server that is not up has none.
func (s *Server) List(ctx context.Context, method, key string) ([]json.RawMessage, error) {
	if now := s.state.Load(); now.usable() && now.conn.Offers(method) {
		return now.conn.List(ctx, method, key)
	}
	return nil, nil
}

// connection returns the live connection, waiting for one that is on its way.
func (s *Server) connection(ctx context.Context) (*outbound.Conn, error) {
	now := s.state.Load()
	if now.usable() {
		return now.conn, nil
	}
	// Clients give up after a minute or less, and should hear the reason first.
	maxWait := min(max(s.opts.CallTimeout, 5*time.Second), 25*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, ErrStarting)
	defer cancel()
	for ; !now.usable(); now = s.state.Load() {
		if now.justFailed() {
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, now.err)
		}
		wait.Wake(s.needed)
		select {
		case <-now.replaced:
		case <-s.stopped:
			return nil, fmt.Errorf("%w: the server was closed", ErrUnavailable)
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, cmp.Or(now.err, context.Cause(ctx)))
		}
	}
	return now.conn, nil
}
