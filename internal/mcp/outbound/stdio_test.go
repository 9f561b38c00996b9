package outbound

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

const logLine = `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}`

func TestAPrintIsNotTakenForAMessage(t *testing.T) {
	const request = `{"jsonrpc":"2.0","id":ID,"method":"tools/call"}`
	for printed, replyAfter := range map[string]time.Duration{
		request:                        5 * time.Second,
		"[debug] received " + request:  5 * time.Second,
		"[debug] will ask " + question: 5 * time.Second,
		"[debug] will log " + logLine:  5 * time.Second,
		`{"jsonrpc":"2.0","id":2,"result":{"action":"accept"}}`:      5 * time.Second, // the answer to its own request
		`[debug] sending {"jsonrpc":"2.0","id":ID,"result":{"a":1}}`: doubtFor / 2,
		`{"jsonrpc":"2.0","id":ID,"result":{"te...`:                  doubtFor / 2,
	} {
		synctest.Test(t, func(t *testing.T) {
			conn, p := openPeer(t, protocol.LastLegacy)
			ann := newAgent("ann")
			ann.Ask = func(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
				ann.notified <- method
				return protocol.Empty, nil
			}
			done := startCall(ann.in(t.Context()), conn, "tool")
			call := p.expect()
			p.send("%s", strings.ReplaceAll(printed, "ID", string(call.ID)))
			time.Sleep(replyAfter)
			p.reply(call, `{"real":true}`)
			wantContains(t, receive(t, done), `{"real":true} <nil>`)
			if len(ann.notified) > 0 {
				t.Errorf("after %s, the agent got %s", printed, <-ann.notified)
			}
		})
	}
}

func TestAPrintWithoutALineEndLosesNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, p := openPeer(t, protocol.LastLegacy)
		done := startCall(t.Context(), conn, "tool")
		id := p.expect().ID
		for range 3 {
			time.Sleep(hangAfter / 2)
			p.send(`.{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s}}`, id)
		}
		p.send(`state {"a": "{"jsonrpc":"2.0","id":%s,"result":{"n":1}}`, id)
		wantContains(t, receive(t, done), `{"n":1} <nil>`)

		done = startCall(t.Context(), conn, "tool")
		p.send(`bye{"jsonrpc":"2.0","id":%s,"result":{"n":2}}`, p.expect().ID)
		must(t, p.pipe.Close())
		wantContains(t, receive(t, done), `{"n":2} <nil>`)
	})
}

func TestTheLimitOnResultsDoesNotApplyToLists(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	list := func() (json.RawMessage, error) {
		items, err := conn.List(t.Context(), protocol.ListTools, "tools")
		return rawjson.Array(items...), err
	}
	page := func(size int) string { return `{"tools":["` + strings.Repeat("x", size) + `"]}` }

	done := start(list)
	p.reply(p.expect(), page(2*maxTestMessage))
	wantContains(t, receive(t, done), `x"] <nil>`)

	done = startCall(t.Context(), conn, "tool")
	p.reply(p.expect(), page(2*maxTestMessage))
	wantContains(t, receive(t, done), "over the limit of 4096 bytes")

	done = start(list)
	p.reply(p.expect(), page(maxPageBytes+envelopeBytes))
	wantContains(t, receive(t, done), "over the limit of 67108864 bytes")
}

func TestALateLogDoesNotReachAnotherPrincipal(t *testing.T) {
	conn, p := openPeer(t, protocol.LastLegacy)
	callAs := func(a *agent, tenant string) <-chan outcome {
		ctx := identity.With(t.Context(), &identity.Principal{Name: "bot", Tenant: tenant})
		return startCall(a.in(ctx), conn, "tool")
	}
	ann, bob := newAgent("ann"), newAgent("bob")
	done := callAs(ann, "acme")
	p.reply(p.expect(), `{}`)
	receive(t, done)

	done = callAs(bob, "globex")
	call := p.expect()
	p.send(logLine)
	p.reply(call, `{}`)
	receive(t, done)
	if len(bob.notified) > 0 {
		t.Errorf("another tenant got %s", <-bob.notified)
	}
	wantContains(t, receive(t, p.standing.notified), "hello")
}
