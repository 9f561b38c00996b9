package inbound

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/iotest"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

func TestBadMessagesAreRefusedAndTheSessionGoesOn(t *testing.T) {
	a := newFixture().newAgent(t)
	ping := request(1, protocol.Ping, `{}`)
	huge := request(8, protocol.CallTool, `{"name":"`+strings.Repeat("x", MaxRequestBytes)+`"}`)
	for _, c := range []struct{ line, want string }{
		{`{"id":7,"method":"ping",`, `"id":7,"error":{"code":-32700`},
		{`{"id":7}`, `"id":7,"error":{"code":-32600`},
		{`[]`, "1 to 100 messages"},
		{"[" + strings.Repeat(ping+",", maxBatch) + ping + "]", "1 to 100 messages"},
		{huge, `"id":8,"error":{"code":-32600,"message":"the message is larger`},
		{request(1, protocol.SetLevel, `{"level":"loud"}`), "level must be one of"},
		{request(1, protocol.Subscribe, `{"uri":"test://a"}`), "send initialize first"},
		{request(1, protocol.CallTool, `{"name":"ask"}`), "does not answer elicitation/create"},
		{request(1, protocol.Listen, modern(`{"notifications":3}`)), "notifications must be an object"},
		{request(1, protocol.CallTool, modern(`{"requestState":"contextweaver:x"}`)), "no call is waiting"},
		{"\n\uFEFF" + ping, `"id":1,"result":{}`},
	} {
		a.send(c.line)
		a.expect(c.want)
	}
}

func TestABatchAnswersOnlyTheRequestsThatWereNotCancelled(t *testing.T) {
	a := newFixture().newAgent(t)
	cancel := protocol.Cancellation([]byte("1"), "").Append(nil)
	a.send(fmt.Sprintf("[%s,%s,%s]", request(1, protocol.CallTool, `{"name":"block"}`), cancel, request(2, protocol.Ping, `{}`)))
	a.expect(`[{"jsonrpc":"2.0","id":2,"result":{}}]`)
}

func TestNotificationsFollowTheAgentsTokenAndLevel(t *testing.T) {
	a := newFixture().newAgent(t)
	a.initialize()
	a.send(request(1, protocol.SetLevel, `{"level":"warning"}`))
	a.expect(`"result":{}`)
	a.send(request(2, protocol.CallTool, `{"name":"notify","_meta":{"progressToken":"theirs"}}`))
	a.expect(`"progressToken":"theirs"`)
	a.expect("loud")
	a.expect("done")
	// This one asks for neither progress nor logs.
	a.send(request(3, protocol.CallTool, modern(`{"name":"notify"}`)))
	a.expect("done")
}

func TestLegacySubscriptionsEndOnRequestOrWithTheSession(t *testing.T) {
	f := newFixture()
	a := f.newAgent(t)
	a.initialize()
	for _, uri := range []string{"test://a", "test://a", "test://b"} {
		a.send(request(1, protocol.Subscribe, `{"uri":"`+uri+`"}`))
		a.expect(`"result":{}`)
	}
	if len(f.subscribed) != 2 {
		t.Fatalf("%d subscriptions to two resources", len(f.subscribed))
	}
	receive(t, f.subscribed)(json.RawMessage(`{"uri":"test://a"}`))
	a.expect(protocol.ResourceUpdated, "test://a")
	f.Broadcast(protocol.ToolsChanged)
	a.expect(protocol.ToolsChanged)

	a.send(request(2, protocol.Unsubscribe, `{"uri":"test://a"}`))
	a.expect(`"result":{}`)
	wantContains(t, receive(t, f.unsubscribed), "test://a")
	must(t, a.pipe.Close())
	wantContains(t, receive(t, f.unsubscribed), "test://b")
}

func TestListenAcknowledgesAndSendsOnlyWhatWasAgreed(t *testing.T) {
	f := newFixture()
	a := f.newAgent(t)
	wanted := `{"toolsListChanged":true,"resourceSubscriptions":["test://missing","test://a"]}`
	a.send(request(5, protocol.Listen, modern(`{"notifications":`+wanted+`}`)))
	a.expect(protocol.Listening, `["test://a"]`)
	f.Broadcast(protocol.PromptsChanged)
	f.Broadcast(protocol.ToolsChanged)
	a.expect(protocol.ToolsChanged, `subscriptionId":5`)
	a.send(string(protocol.Cancellation([]byte("5"), "").Append(nil)))
	wantContains(t, receive(t, f.unsubscribed), "test://a")
}

func TestAParkedCallRepeatsItsQuestionAndResumesOnce(t *testing.T) {
	a := newFixture().newAgent(t)
	resume := func(method string, question []byte, responses string) {
		state := rawjson.Get(question, "result", "requestState")
		a.send(request(1, method, modern(fmt.Sprintf(`{"requestState":%s,"inputResponses":%s}`, state, responses))))
	}
	const answer = `{"question":{"content":{"name":"Ann"}}}`
	a.send(request(1, protocol.CallTool, modern(`{"name":"ask"}`)))
	question := a.expect(protocol.InputRequired, "Who?")
	resume(protocol.CallTool, question, `{}`)
	question = a.expect(protocol.InputRequired, "Who?")
	resume(protocol.GetPrompt, question, answer)
	a.expect("no call is waiting")
	resume(protocol.CallTool, question, answer)
	a.expect("hello Ann")
	resume(protocol.CallTool, question, answer)
	a.expect("no call is waiting")
}

func TestTheStandingCallerReachesAnInitializedAgent(t *testing.T) {
	f := newFixture()
	standing := f.Standing()
	_, err := standing.Ask(t.Context(), protocol.ListRoots, nil)
	wantContains(t, fmt.Sprint(err), "does not answer")

	a := f.newAgent(t)
	a.initialize()
	wantContains(t, string(standing.Capabilities()), "roots")
	go standing.Notify(protocol.ElicitationDone, nil)
	a.expect(protocol.ElicitationDone)

	outcomes := make(chan string)
	ask := func(ctx context.Context) {
		result, err := standing.Ask(ctx, protocol.ListRoots, nil)
		outcomes <- fmt.Sprintf("%s %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go ask(ctx)
	a.expect(protocol.ListRoots)
	cancel()
	a.expect(protocol.Cancelled)
	wantContains(t, receive(t, outcomes), "canceled")

	go ask(t.Context())
	a.expect(protocol.ListRoots)
	must(t, a.pipe.Close())
	wantContains(t, receive(t, outcomes), "went away")
}

// A lineChannel is a log that a test can wait on.
type lineChannel chan string

func (c lineChannel) Write(line []byte) (int, error) {
	c <- string(line)
	return len(line), nil
}

func TestAPanicOutsideARequestIsLogged(t *testing.T) {
	f := newFixture()
	log := make(lineChannel, 1)
	f.opts.Logger = slog.New(slog.NewTextHandler(log, nil))
	f.opts.RootsChanged = func() { panic("a bug") }
	a := f.newAgent(t)
	a.initialize()
	a.send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	wantContains(t, receive(t, log), "a bug")
}

func TestAReadErrorEndsTheStreamAfterRunningRequests(t *testing.T) {
	broken := errors.New("broken input")
	in := io.MultiReader(strings.NewReader(request(1, protocol.CallTool, `{}`)+"\n"), iotest.ErrReader(broken))
	var out strings.Builder
	if err := newFixture().ServeStream(t.Context(), in, &out); !errors.Is(err, broken) {
		t.Errorf("got %v, want the read error", err)
	}
	wantContains(t, out.String(), "done")
}
