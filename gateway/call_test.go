package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"contextweaver/internal/app/postcall"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

func TestAHandleNeverReachesAServerInPlaceOfItsData(t *testing.T) {
	f := newFixture(t, "")
	handle := f.call("shop.log", "{}").Handle
	wantFault(t, f.call("shop.order", `{"notes": ["`+handle+`"]}`), "ARGS_INVALID", `{"$artifact": "`+handle+`"}`)
	if f.orders.Load() != 0 {
		t.Error("the tool ran")
	}
	for args, want := range map[string]string{
		`{"note": "{\"$artifact\": \"` + handle + `\", \"grep\": \"ERROR\"}"}`: "BAD LOGIN",
		`{"note": "artifact:the-server-s-own"}`:                                "ARTIFACT:THE-SERVER-S-OWN",
	} {
		if got := f.call("shop.order", args).Text(); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestAPanicFailsOneCallAlone(t *testing.T) {
	f := newFixture(t, "policies: [{name: held, tools: [shop.note], decision: review}]")
	f.services.Approvals = nil // Holding a call now panics.
	wantFault(t, f.call("shop.note", ""), "INTERNAL_ERROR", "may have run")
	if event := f.events()[0]; event.Code != "INTERNAL_ERROR" {
		t.Errorf("it was recorded as %+v", event)
	}
	if next := f.call("shop.order", ""); next.IsError() {
		t.Errorf("the next call failed: %s", next.Text())
	}
}

func TestARefusedCallIsRecordedAndDoesNotRun(t *testing.T) {
	f := newFixture(t, "builtins: [context, episodes]")
	args := func(text string) json.RawMessage { return json.RawMessage(text) }
	reference := args(`{"item":{"$artifact":"artifact:none"}}`)
	for _, c := range []struct {
		call         Call
		code, detail string
	}{
		{Call{ToolID: "shop.ordre"}, "TOOL_NOT_FOUND", "shop.order"},
		{Call{ToolID: codeExecution}, "UNSUPPORTED", "runs no code"},
		{Call{ToolID: "shop.order", ReadOnly: true}, "NOT_READ_ONLY", "tool_execute"},
		{Call{ToolID: "shop.order", Args: args(`[1]`)}, "ARGS_INVALID", "must be a JSON object"},
		{Call{ToolID: "shop.order", Args: reference}, "ARTIFACT_NOT_FOUND", "artifact:none"},
		{Call{ToolID: "shop.note", Args: reference, ReadOnly: true}, "NOT_READ_ONLY", "a reference"},
		{Call{ToolID: "shop.order", Episode: "none"}, "NOT_FOUND", "episode"},
	} {
		wantFault(t, f.Execute(t.Context(), c.call), c.code, c.detail)
		event := f.events()[0]
		if event.Status != audit.Refused || event.Code != c.code {
			t.Errorf("%s was recorded as %s, %s", c.code, event.Status, event.Code)
		}
	}
	wantFault(t, f.Execute(f.as("shop.note"), Call{ToolID: "shop.order"}), "PERMISSION_DENIED", "guest")
	wantFault(t, f.call(batchTool, `{"calls":[{"id":"a","tool_id":"`+batchTool+`"}]}`), "ARGS_INVALID", "hold a batch")
	if ran := f.orders.Load(); ran != 0 {
		t.Errorf("the tool ran %d times", ran)
	}
}

func TestCallsBeyondTheLimitInFlightAreRefused(t *testing.T) {
	f := newFixture(t, "{}")
	for range maxInFlight {
		f.inFlight.Start()
	}
	wantFault(t, f.call("shop.note", ""), "RATE_LIMITED", "in flight")
	for range maxInFlight {
		f.inFlight.Done()
	}
	if result := f.call("shop.note", ""); result.IsError() {
		t.Errorf("once the others had finished: %s", result.Text())
	}
}

func TestWhileTheStoreIsDownOnlyReadOnlyToolsRun(t *testing.T) {
	f := newFixture(t, `{builtins: [context, episodes], policies: [{name: held, tools: [shop.hang], decision: review}]}`)
	handle := f.call("shop.log", "").Handle
	storetest.Must(t, f.services.KV.Close())

	wantFault(t, f.call("shop.order", ""), "STORE_UNAVAILABLE", "put on record")
	wantFault(t, f.call("shop.hang", ""), "STORE_UNAVAILABLE", "needs an approval")
	wantFault(t, f.View(t.Context(), View{Handle: handle}), "STORE_UNAVAILABLE", "Try again")
	if ran := f.orders.Load(); ran != 0 {
		t.Errorf("the tool ran %d times", ran)
	}
	result := f.Execute(t.Context(), Call{ToolID: "shop.log", Args: json.RawMessage(`{"page":2}`)})
	if result.IsError() || result.Handle != "" || !strings.Contains(result.Text(), "STORE_UNAVAILABLE: the tool ran") {
		t.Errorf("a large result became %q, with the handle %q", result.Text(), result.Handle)
	}
	if health := f.health(t.Context(), f.current.Load().owner); health.Status != "degraded" {
		t.Errorf("the health is %+v", health)
	}
}

func TestALongUpstreamErrorKeepsItsStartAndItsAdvice(t *testing.T) {
	f := newFixture(t, "pinned: [shop.fail]")
	result := f.call("shop.fail", "")
	wantFault(t, result, "UPSTREAM_ERROR", "start")
	wantFault(t, result, "UPSTREAM_ERROR", "check before you repeat it")
	if size := len(result.Text()); size > postcall.MaxErrorBytes {
		t.Errorf("the error has %d bytes", size)
	}
	// A tool that is called by name fails as its server did.
	_, err := f.rpc(protocol.CallTool, `{"name":"shop__fail"}`)
	if err == nil || !strings.HasPrefix(err.Error(), "start") || len(err.Error()) > postcall.MaxErrorBytes+len("…") {
		t.Errorf("got %.100v", err)
	}
}

func TestLookupsExplainTheirFailures(t *testing.T) {
	f := newFixture(t, "{}")
	ctx := t.Context()
	handle := f.call("shop.log", "").Handle
	wantFault(t, f.Browse(ctx, Query{Cursor: "next"}), "ARGS_INVALID", "cursor")
	wantFault(t, f.Browse(ctx, Query{Path: "/mall"}), "TOOL_NOT_FOUND", "shop")
	wantFault(t, f.Hydrate(ctx, "shop.nope"), "TOOL_NOT_FOUND", "shop.nope")
	wantFault(t, f.View(ctx, View{Handle: handle, Lines: "many"}), "VIEW_FAILED", "lines")
	wantFault(t, f.View(f.as("shop.note"), View{Handle: handle}), "ARTIFACT_NOT_FOUND", handle)

	unknown := viewFault(errors.New("a bug")).Error()
	if unknown != "INTERNAL_ERROR: a bug." {
		t.Errorf("an unknown error in a view is reported as %q", unknown)
	}
}

func TestBadArgumentsOfTheOwnToolsAreNamed(t *testing.T) {
	f := newFixture(t, "{}")
	for args, want := range map[string]string{
		`[]`:                                    "the arguments must be an object",
		`{"tool_id":null}`:                      "tool_id is required",
		`{"tool_id":"a","tool_id":"b"}`:         "tool_id is given twice",
		`{"tool_id":["a"]}`:                     "tool_id must be a single value",
		`{"tool_id":"a","item":1}`:              `"item" is not one of its arguments`,
		`{"tool_id":"a","dry_run":"perhaps"}`:   "dry_run must be true or false",
		`{"tool_id":"a","max_tokens":"plenty"}`: "max_tokens must be a whole number",
	} {
		reply, err := f.rpc(protocol.CallTool, `{"name":"tool_execute","arguments":`+args+`}`)
		storetest.Must(t, err)
		wantFault(t, Result{JSON: reply}, "ARGS_INVALID", want)
	}
}

func TestUnknownNamesAreProtocolErrors(t *testing.T) {
	f := newFixture(t, "policies: [{name: closed, tools: [shop.resources/read], decision: block}]")
	for _, c := range []struct{ method, params, want string }{
		{"tasks/list", `{}`, "not supported"},
		{protocol.CallTool, `{"name":"nope"}`, "unknown tool"},
		{protocol.GetPrompt, `{"name":"nope"}`, "unknown prompt"},
		{protocol.Complete, `{"ref":{"type":"ref/prompt","name":"nope"}}`, "unknown prompt"},
		{protocol.ReadResource, `{"uri":"shop://terms"}`, "POLICY_DENIED"},
	} {
		_, err := f.rpc(c.method, c.params)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.method, err, c.want)
		}
	}
	guest := f.newRequest(f.as("shop.note"))
	_, err := guest.subscribe(t.Context(), "shop://terms", nil)
	if err == nil || !strings.Contains(err.Error(), "no server has the resource") {
		t.Errorf("a subscription without the grant: %v", err)
	}
	_, err = f.newRequest(t.Context()).subscribe(t.Context(), "shop://terms", nil)
	if err == nil || !strings.Contains(err.Error(), "POLICY_DENIED") {
		t.Errorf("a subscription against the policy: %v", err)
	}
}

func TestACancelledCallIsNotItsServersFault(t *testing.T) {
	f := newFixture(t, "{}")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-f.hanging
		cancel()
	}()
	wantFault(t, f.Execute(ctx, Call{ToolID: "shop.hang"}), "CANCELLED", mayHaveRun)
	if event := f.events()[0]; event.Status != audit.Cancelled || event.Code != "CANCELLED" {
		t.Errorf("recorded as %s with the code %s", event.Status, event.Code)
	}
}
