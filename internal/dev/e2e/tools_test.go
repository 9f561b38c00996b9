package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

func TestFiveToolsStaySmallWithManyServers(t *testing.T) {
	var servers []object
	for n := range 400 {
		servers = append(servers, object{"name": fmt.Sprintf("a-server-with-a-long-name-%d", n), "tools": []object{{"name": "t"}}})
	}
	r := newRig(t, object{"catalogs": []string{testbed.WriteFile(t, "many.json", object{"servers": servers})}})
	list := rawjson.Get(r.Request(protocol.ListTools, object{}), "tools")
	if tools := slices.Collect(rawjson.Elements(list)); len(tools) != 5 || len(list) > 4000 {
		t.Errorf("%d tools in %d bytes", len(tools), len(list))
	}
	for _, text := range []string{string(list), rawjson.GetString(r.Opening, "instructions")} {
		if !strings.Contains(text, "mock, a-server-with-a-long-name-0") || !strings.Contains(text, " more.") {
			t.Errorf("the servers are not named within a bound: %s", text)
		}
	}
}

func TestBrowseHydrateExecute(t *testing.T) {
	r := newRig(t, nil, "-page", "3")
	if cards := r.Browse("order some parts").Cards(); cards[0] != "mock.order" {
		t.Errorf("cards: %v", cards)
	}
	r.Call("tool_browse", object{"path": "/"}).OK("/mock (16 tools)")
	r.Call("tool_browse", object{"path": "/nowhere"}).Refused("TOOL_NOT_FOUND", "mock")
	r.Browse("xylophone").OK("No tool fits", "mock")
	r.Call("tool_hydrate", object{"tool_id": "mock.say"}).OK(
		`"inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`)
	r.Execute("mock.ordr", nil).Refused("TOOL_NOT_FOUND", "mock.order")
	r.Execute("mock.say", object{"text": "hello"}).OK("hello")
}

func TestPathPagesThroughAServer(t *testing.T) {
	r := newRig(t, nil)
	first := r.Call("tool_browse", object{"path": "/mock", "top_k": "10"})
	first.OK(`"cursor": "10"`)
	all := append(first.Cards(), r.Call("tool_browse", object{"path": "/mock", "top_k": 10, "cursor": "10"}).Cards()...)
	slices.Sort(all)
	if len(slices.Compact(all)) != 16 {
		t.Errorf("cards: %v", all)
	}
	r.Call("tool_browse", object{"path": "/mock", "cursor": "-4"}).Refused("ARGS_INVALID", "cursor")
}

func TestSmallResultsAndArgumentsPassUntouched(t *testing.T) {
	r := newRig(t, nil)
	const exact = `{"z":1,"content":[{"type":"hologram","id":18446744073709551615}],"structuredContent":{"b":1.50,"a":"\u00e9<"},"_meta":{"n":9007199254740993}}`
	if got := r.raw(exact).JSON; string(got) != exact {
		t.Errorf("got %s", got)
	}
	const args = `{"quantity":9007199254740993,"part":"8","extra":1.10}`
	r.Execute("mock.order", json.RawMessage(args)).OK(args)
	r.Execute("mock.order", `{"part":"8","quantity":"8"}`).OK(`{"part":"8","quantity":8}`)
}

func TestWrongArgumentsNeverReachTheServer(t *testing.T) {
	r := newRig(t, nil)
	r.Execute("mock.order", nil).Refused("ARGS_INVALID", "part", "quantity", `"type":"integer"`)
	for _, args := range []string{`{"part":"a","quantity":"many"}`, `{"part":"a","quantity":1,"quantity":2}`, `{"part":"a","quantity":1,"Quantity":2}`, `[1]`, `"{"`} {
		r.Execute("mock.order", json.RawMessage(args)).Refused("ARGS_INVALID")
	}
	r.Call("tool_execute", object{"tool_id": "mock.tally", "part": "a"}).Refused("ARGS_INVALID", `"part"`, "args")
	r.Call("tool_execute", object{}).Refused("ARGS_INVALID", "tool_id is required")
	r.Call("tool_execute", object{"tool_id": "mock.order", "args": object{"part": "a", "quantity": 1}, "dry_run": "true"}).OK("did not run")
	r.wantRuns("order", 0)
	r.wantRuns("tally", 0)
}

func TestTheOperatorHasTheLastWordOnTools(t *testing.T) {
	readOnly := func(r *rig, id string) testbed.Reply { return r.Call("tool_execute_readonly", object{"tool_id": id}) }
	r := newRig(t, nil)
	readOnly(r, "mock.pid").OK()
	readOnly(r, "mock.tally").Refused("NOT_READ_ONLY", "tool_execute")
	r.wantRuns("tally", 0)

	r = newRig(t, object{"mock": object{"trust_annotations": false, "read_only_tools": []string{"tal*"}, "exclude_tools": []string{"crash"}}})
	readOnly(r, "mock.pid").Refused("NOT_READ_ONLY")
	readOnly(r, "mock.tally").OK("1")
	r.Execute("mock.crash", nil).Refused("TOOL_NOT_FOUND")
}

func TestASnapshotsToolCanOnlyBeTried(t *testing.T) {
	snapshot := testbed.WriteFile(t, "maps.yaml", "tools: [{name: geocode, inputSchema: {type: object, required: [place]}}]")
	r := newRig(t, object{"catalogs": []string{snapshot}})
	r.Call("tool_execute", object{"tool_id": "maps.geocode", "dry_run": true}).Refused("ARGS_INVALID", "place")
	r.Execute("maps.geocode", object{"place": "Oslo"}).Refused("UNSUPPORTED", "snapshot")
}

func TestBadMessagesGetAnErrorAndEndNothing(t *testing.T) {
	r := newRig(t, nil)
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":71,"method":`: `"id":71,"error":{"code":-32700`,
		`42`:                                 `"id":null,"error":{"code":-32600`,
		`[]`:                                 `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":"x","method":"nope"}`:                               `"id":"x","error":{"code":-32601`,
		`[{"id":9007199254740993,"method":"ping"},{"method":"n"}]`:                 `[{"jsonrpc":"2.0","id":9007199254740993,"result":{}}]`,
		`{"method":"ping","params":"` + strings.Repeat("x", 33<<20) + `","id":72}`: `"id":72,"error":{"code":-32600,"message":"the message is larger`,
	} {
		fmt.Fprintln(r.Stdin, line)
		if got := string(r.ReadLine()); !strings.Contains(got, want) {
			t.Errorf("%.60s gave %s", line, got)
		}
	}
	r.Execute("mock.say", object{"text": "alive"}).OK("alive")
}
