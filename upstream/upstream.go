// Package upstream starts one MCP server, keeps it running, and calls its tools.
//
// Begin with [Start]. A [Server] is restarted when it crashes, and its list of
// tools is kept current. Arguments and results pass as raw JSON, so no number is
// rounded and no field dropped. A call that may have run is never sent again.
//
// Later releases keep every name here and its meaning, and may add fields to
// structs. The wording of errors may change.
package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

// ErrUnavailable means that a call never reached the server, so it is safe to
// repeat. After any other error of a call that was sent, the tool may have run.
var ErrUnavailable = supervisor.ErrUnavailable

// Options describe a server. Set Name, and either Command or URL.
type Options struct {
	// Name is the first part of its tools' ids.
	Name string

	// Command and Args start a program that speaks MCP on standard input and output.
	Command string
	Args    []string
	// Env is added to this process's environment for the program. Its values of
	// 6 bytes or more are masked in errors and in the log, as are those of Headers.
	Env map[string]string

	// URL is the endpoint of a remote server, and Headers go with each request to it.
	URL     string
	Headers map[string]string

	// CallTimeout is how long a call may go without an answer or progress; 0 is a minute.
	CallTimeout time.Duration
	// Logger records the server's starts and exits; nil discards them.
	Logger *slog.Logger
}

// A Server is one running MCP server. It is safe for concurrent use.
type Server struct {
	supervised *supervisor.Server
	secrets    *secret.Secrets
}

// Start returns once the server has listed its tools, and fails if it cannot or
// ctx ends first. The server then runs until [Server.Close], whatever becomes of ctx.
func Start(ctx context.Context, opts Options) (*Server, error) {
	hasOneAddress := (opts.Command == "") != (opts.URL == "")
	if opts.Name == "" || !hasOneAddress || opts.CallTimeout < 0 {
		return nil, errors.New("a server needs a Name, either a Command or a URL, and no negative CallTimeout")
	}
	env := os.Environ()
	values := secret.Set{}
	for name, value := range opts.Env {
		env = append(env, name+"="+value)
		values.Suspect(value)
	}
	secrets := secret.New(values.Values())
	s := supervisor.Start(context.WithoutCancel(ctx), supervisor.Options{
		Name: opts.Name, Command: opts.Command, Args: opts.Args, Env: env, URL: opts.URL, Headers: opts.Headers,
		CallTimeout: opts.CallTimeout, Logger: secrets.Logger(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))),
	})
	err := s.Wait(ctx)
	for errors.Is(err, supervisor.ErrStarting) && ctx.Err() == nil { // Wait gives up after a while, and ctx may allow longer
		err = s.Wait(ctx)
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), s.Err(), err)
		s.Close()
		return nil, fmt.Errorf("starting server %s: %w", opts.Name, secrets.Error(err))
	}
	return &Server{s, secrets}, nil
}

// Tools returns the server's tools as it last listed them, ready for [catalog.New].
func (s *Server) Tools() catalog.Server { return s.supervised.Catalog() }

// Call runs the tool that the server calls name. args is a JSON object, or empty.
// A result may take 256 MiB. A tool that reports its own failure gives a [Result], not an error.
func (s *Server) Call(ctx context.Context, name string, args json.RawMessage) (Result, error) {
	if len(args) == 0 {
		args = protocol.Empty
	}
	args = rawjson.Compact(args)
	if !json.Valid(args) || rawjson.Kind(args) != '{' {
		return Result{}, fmt.Errorf("the arguments of %s must be a JSON object", name)
	}
	raw, err := s.supervised.Call(ctx, protocol.CallTool, rawjson.Object{}.String("name", name).Raw("arguments", args).Bytes())
	return Result{JSON: raw}, s.secrets.Error(err)
}

// Close ends the server and everything that it started.
func (s *Server) Close() error {
	s.supervised.Close()
	return nil
}

// A Result is what a tool returned.
type Result struct {
	// JSON is the result of tools/call, exactly as the server wrote it.
	JSON json.RawMessage
}

// Text returns what a model would read of the result.
func (r Result) Text() string { return string(content.Split(r.JSON).Payload) }

// IsError reports whether the tool says that it failed.
func (r Result) IsError() bool { return content.IsError(r.JSON) }
