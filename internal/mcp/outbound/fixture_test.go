package outbound

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/mcp/protocol"
)

const (
	// hangAfter only keeps a broken test from waiting for ever.
	hangAfter       = 20 * time.Second
	maxTestMessage  = 4 << 10
	legacyHandshake = `{"protocolVersion":"2025-11-25","capabilities":{"logging":{}},"serverInfo":{"name":"test"}}`
	modernHandshake = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{}}`
)

// An agent answers every question with its name, and queues its notifications.
type agent struct {
	protocol.Caller
	notified chan string
}

func newAgent(name string) *agent {
	a := &agent{notified: make(chan string, 64)}
	a.Caller = protocol.Caller{
		Client:       name,
		Capabilities: func() json.RawMessage { return json.RawMessage(`{"elicitation":{}}`) },
		Notify:       func(method string, params json.RawMessage) { a.notified <- method + " " + string(params) },
		Ask: func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			return fmt.Appendf(nil, `{"action":"accept","content":{"name":%q}}`, name), nil
		},
	}
	return a
}

func (a *agent) in(ctx context.Context) context.Context { return protocol.WithCaller(ctx, &a.Caller) }

func testOptions(version string, standing *agent) Options {
	return Options{
		ProtocolVersion: version,
		CallTimeout:     hangAfter,
		MaxResultBytes:  maxTestMessage,
		Logger:          slog.New(slog.DiscardHandler),
		Standing:        &standing.Caller,
	}
}

func open(t *testing.T, opts Options) *Conn {
	t.Helper()
	conn, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// A peer is the server's end of a pipe, which a test plays by hand.
type peer struct {
	t        *testing.T
	pipe     net.Conn
	lines    *bufio.Reader
	opts     Options // reach this peer
	standing *agent
}

func newPeer(t *testing.T, version string) *peer {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { _ = theirs.Close() })
	p := &peer{t: t, pipe: theirs, lines: bufio.NewReader(theirs), standing: newAgent("standing")}
	p.opts = testOptions(version, p.standing)
	p.opts.Dial = func(context.Context) (io.ReadWriteCloser, error) { return ours, nil }
	return p
}

// openPeer returns a connection whose handshake is done, and the peer at its other end.
func openPeer(t *testing.T, version string) (*Conn, *peer) {
	p := newPeer(t, version)
	var conn *Conn
	opened := start(func() (_ json.RawMessage, err error) {
		conn, err = Open(t.Context(), p.opts)
		return nil, err
	})
	if protocol.IsModern(version) {
		p.reply(p.expect(protocol.Discover), modernHandshake)
	} else {
		p.reply(p.expect(protocol.Initialize), legacyHandshake)
		p.expect(protocol.Initialized)
	}
	must(t, receive(t, opened).err)
	t.Cleanup(conn.Close)
	return conn, p
}

// expect reads the next message, which must contain each of parts.
func (p *peer) expect(parts ...string) protocol.Message {
	p.t.Helper()
	_ = p.pipe.SetReadDeadline(time.Now().Add(2 * hangAfter))
	line, err := p.lines.ReadBytes('\n')
	must(p.t, err)
	wantContains(p.t, string(line), parts...)
	m, err := protocol.Parse(line)
	must(p.t, err)
	return m
}

func (p *peer) send(format string, args ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.pipe, format+"\n", args...)
	must(p.t, err)
}

func (p *peer) reply(to protocol.Message, result string) {
	p.t.Helper()
	p.send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, to.ID, result)
}

type outcome struct {
	result json.RawMessage
	err    error
}

func (o outcome) String() string { return fmt.Sprintf("%s %v", o.result, o.err) }

func start(work func() (json.RawMessage, error)) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	return done
}

func startCall(ctx context.Context, conn *Conn, tool string) <-chan outcome {
	return start(func() (json.RawMessage, error) {
		return conn.Call(ctx, protocol.CallTool, fmt.Appendf(nil, `{"name":%q}`, tool))
	})
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(2 * hangAfter):
		t.Fatal("nothing was received")
		panic("unreachable")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func wantContains(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Fatalf("got %v, want it to contain %s", got, part)
		}
	}
}
