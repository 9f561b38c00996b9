package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

const question = `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{}}`

func TestABadAnswerFailsOnlyItsCall(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	for _, c := range []struct{ answer, want string }{
		{`{"jsonrpc":"2.0","id":%s,"result":{"x":NaN}}`, "cannot be read"},
		{`{"jsonrpc":"2.0","id":%s,"result":[]}`, "not a JSON object"},
		{`{"jsonrpc":"2.0","id":%s,"error":"boom"}`, "boom"},
		{`{"jsonrpc":"2.0","result":"` + strings.Repeat("x", maxTestMessage) + `","id":%s}`, "too large"},
		{"a banner\nloading..." + `{"jsonrpc":"2.0","id":"%s","result":{"n":9007199254740993}}`, `{"n":9007199254740993}`},
	} {
		done := startCall(t.Context(), conn, "tool")
		p.send(c.answer, p.expect().ID)
		wantContains(t, receive(t, done), c.want)
	}
}

func TestAClosedPipeLosesTheCallAndSendsNoMore(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	done := startCall(t.Context(), conn, "tool")
	p.expect()
	must(t, p.pipe.Close())
	wantError(t, receive(t, done).err, ErrLost)
	wantError(t, receive(t, startCall(t.Context(), conn, "tool")).err, ErrNotSent)
}

func TestProgressExtendsACallAndSilenceEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, p := openPeer(t, protocol.LastLegacy)
		done := startCall(t.Context(), conn, "slow")
		request := p.expect()
		for range 4 {
			time.Sleep(conn.opts.CallTimeout / 2)
			p.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s}}`, request.ID)
		}
		p.reply(request, `{}`)
		must(t, receive(t, done).err)

		for range maxTimeouts - 1 {
			done = startCall(t.Context(), conn, "silent")
			p.expect("silent")
			p.expect(protocol.Cancelled)
			wantError(t, receive(t, done).err, ErrTimeout)
		}
		must(t, conn.Err())
		startCall(t.Context(), conn, "silent")
		p.expect("silent")
		p.expectPing(protocol.Ping)
		receive(t, conn.Done())
		wantContains(t, conn.Err(), "stopped answering")
	})
}

func TestAFailedHandshakeNamesItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		version string
		act     func(*peer, protocol.Message)
		want    string
	}{
		"ignores discover":  {"", func(*peer, protocol.Message) {}, ErrDiscoverFailed.Error()},
		"exits on discover": {"", func(p *peer, _ protocol.Message) { _ = p.pipe.Close() }, ErrDiscoverFailed.Error()},
		"exits":             {protocol.LastLegacy, func(p *peer, _ protocol.Message) { _ = p.pipe.Close() }, "closed its"},
		"refuses": {protocol.LastLegacy, func(p *peer, m protocol.Message) {
			p.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":1,"message":"no"}}`, m.ID)
		}, "refused to open a session"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newPeer(t, c.version)
				done := start(func() (json.RawMessage, error) {
					_, err := Open(t.Context(), p.opts)
					return nil, err
				})
				c.act(p, p.expect())
				wantContains(t, receive(t, done), c.want)
			})
		})
	}
}

func TestAQuestionGoesOnlyToTheAgentThatCausedIt(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	p.send(question)
	p.expect(`"name":"standing"`)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	annsCall := startCall(newAgent("ann").in(ctx), conn, "tool")
	p.expect()
	p.send(question)
	p.expect(`"name":"ann"`)

	startCall(newAgent("bob").in(t.Context()), conn, "tool")
	p.expect()
	p.send(question)
	p.expect("cannot tell which client")

	// The server may still be running the call that Ann gave up.
	cancel()
	p.expect(protocol.Cancelled)
	receive(t, annsCall)
	p.send(question)
	p.expect("cannot tell which client")
}

func TestAQuestionIsWithdrawnWhenItsCallEnds(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	ann := newAgent("ann")
	ann.Ask = func(ctx context.Context, _ string, _ json.RawMessage) (json.RawMessage, error) {
		<-ctx.Done()
		return nil, errors.New("withdrawn")
	}
	startCall(ann.in(t.Context()), conn, "tool")
	request := p.expect()
	p.send(question)
	p.reply(request, `{}`)
	p.expect("withdrawn")
}

func TestLogsAreSwitchedOnAndReachTheCaller(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	ann := newAgent("ann")
	ann.LogLevel = "info"
	startCall(ann.in(t.Context()), conn, "tool")
	p.reply(p.expect(protocol.SetLevel), `{}`)
	p.expect(protocol.CallTool)
	p.send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}`)
	wantContains(t, receive(t, ann.notified), "hello")
}

func TestAPanicEndsOnlyTheConnection(t *testing.T) {
	for _, message := range []string{question, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`} {
		conn, p := openPeer(t, protocol.LastLegacy)
		p.standing.Notify = func(string, json.RawMessage) { panic("a bug") }
		p.standing.Ask = func(context.Context, string, json.RawMessage) (json.RawMessage, error) { panic("a bug") }
		p.send("%s", message)
		receive(t, conn.Done())
		wantError(t, conn.Err(), errPanicked)
	}
}

func TestRoundsOfInput(t *testing.T) {
	const asks = `{"resultType":"input_required","requestState":"s","inputRequests":{"a":{"method":"elicitation/create"}}}`
	conn, p := openPeer(t, protocol.FirstModern)
	done := startCall(t.Context(), conn, "tool")
	p.reply(p.expect(), asks)
	wantContains(t, receive(t, done), "needs a client that answers")

	ann := newAgent("ann")
	done = startCall(ann.in(t.Context()), conn, "tool")
	p.reply(p.expect(), asks)
	for range maxRounds - 1 {
		p.reply(p.expect(`"requestState":"s"`, `"name":"ann"`), asks)
	}
	wantContains(t, receive(t, done), "still asks for input")

	ann.Rounds = true
	done = startCall(ann.in(t.Context()), conn, "tool")
	p.reply(p.expect(), asks)
	wantContains(t, receive(t, done), asks)
}

func TestAListStopsAtARepeatedCursorOrAMissingMethod(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	list := func() (json.RawMessage, error) {
		items, err := conn.List(t.Context(), protocol.ListTools, "tools")
		return rawjson.Array(items...), err
	}
	done := start(list)
	p.reply(p.expect(), `{"tools":[1],"nextCursor":"a"}`)
	p.reply(p.expect(`"cursor":"a"`), `{"tools":[2],"nextCursor":"a"}`)
	wantContains(t, receive(t, done), "[1,2] <nil>")

	done = start(list)
	p.send(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`, p.expect().ID)
	wantContains(t, receive(t, done), "[] <nil>")
}
