package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store/storetest"
)

func deploymentPolicies() []object {
	return []object{
		{"name": "Cost limit", "type": "deployment", "risk": "critical", "tools": []string{"mock.deploy"},
			"when": "args.monthly_cost > 10000", "decision": "block", "reason": "Needs finance."},
		{"name": "Second look", "type": "deployment", "risk": "medium", "tools": []string{"mock.deploy"},
			"when": "args.monthly_cost > 1000", "decision": "review"},
	}
}

// items returns what a built-in tool lists.
func items(t *testing.T, reply testbed.Reply) []object {
	t.Helper()
	var list struct{ Items []object }
	if err := json.Unmarshal([]byte(reply.OK()), &list); err != nil {
		t.Fatalf("%v: %s", err, reply.Text())
	}
	return list.Items
}

func TestNoWayOfCallingGetsRoundAPolicy(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"policies": deploymentPolicies(), "pinned": []string{"mock.deploy"}})
	costs := r.load(`{"cost": 20000, "padding": "` + strings.Repeat("x", 9000) + `"}`).Handle()
	for _, cost := range []any{20000, "20000", object{"$artifact": costs, "jq": ".cost"}} {
		r.Execute("mock.deploy", object{"monthly_cost": cost}).Refused("POLICY_DENIED", "Cost limit", "Needs finance.")
	}
	r.Call("mock__deploy", object{"monthly_cost": 20000}).Refused("POLICY_DENIED")
	r.Execute("weaver.batch_execute", object{"calls": []object{{"id": "a", "tool_id": "mock.deploy", "args": object{"monthly_cost": 20000}}}}).OK("POLICY_DENIED")
	r.Execute("mock.deploy", nil).Refused("APPROVAL_REQUIRED")
	r.wantRuns("deploy", 0)

	if err := r.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	blocked := items(t, testbed.Serve(t, r.state, r.config).Execute("weaver.query_audit_logs", object{"decision": "block"}))
	if len(blocked) != 5 || blocked[0]["policy"] != "Cost limit" || blocked[0]["policy_version"] != 1.0 || blocked[0]["event_type"] != "execution_blocked" {
		t.Errorf("the audit trail has %v", blocked)
	}
}

func TestAPersonDecidesAHeldCallOnce(t *testing.T) {
	t.Parallel()
	r := prepareRig(t, object{"policies": deploymentPolicies()})
	r.Client = testbed.Start(t, testbed.Command(t, "serve", r.state, r.config)).Initialize(object{"elicitation": object{}})
	deploy := func(cost int, answer string) testbed.Reply {
		r.Answer = func(protocol.Message) json.RawMessage { return json.RawMessage(answer) }
		return r.Execute("mock.deploy", object{"service": "billing", "monthly_cost": cost})
	}
	deploy(2000, `{"action":"accept","content":{"approve":true}}`).OK("deploy got")
	deploy(2000, `{"action":"accept","content":{}}`).Refused("APPROVAL_REQUIRED")
	deploy(3000, `{"action":"decline"}`).Refused("POLICY_DENIED", "a person denied")
	id := regexp.MustCompile(`approve (\S+?)` + "`").FindStringSubmatch(deploy(4000, `{"action":"cancel"}`).Refused("APPROVAL_REQUIRED"))[1]

	approve := testbed.Command(t, "approve", r.state, r.config, id)
	approve.Stdin = strings.NewReader("y\n")
	if approve.Run() == nil {
		t.Error("a pipe approved a call")
	}
	if output, err := testbed.Command(t, "deny", r.state, r.config, id).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	deploy(4000, `{"action":"cancel"}`).Refused("POLICY_DENIED")
	r.wantRuns("deploy", 1)
	r.Execute("weaver.get_context_pack", object{"purpose": "approval_review", "topic": "deploy billing"}).
		OK("gate=BLOCK", "[POLICIES]", "Second look", "[DECISIONS]", "Approved by a person", "Denied by a person")
	r.Execute("weaver.get_context_pack", object{"purpose": "planning", "topic": "the weather"}).OK("gate=PASS")
	r.Execute("weaver.get_context_pack", object{"purpose": "gossip"}).Refused("ARGS_INVALID", "runtime_execution")
}

func TestEventsHoldNoSecrets(t *testing.T) {
	t.Parallel()
	const secret = "ghp_0123456789abcdefSECRET"
	r := newRig(t, object{"mock": object{"env": object{"GITHUB_TOKEN": secret}}})
	r.Execute("mock.tally", object{"note": "use " + secret, "login": object{"password": "hunter2"}}).OK()
	r.Execute("mock.env", object{"name": "GITHUB_TOKEN"}).OK(secret)
	seen := r.Execute("weaver.query_audit_logs", nil).OK("mock.tally") + r.Execute("weaver.get_context_pack", object{"purpose": "answer"}).OK("mock.env")
	if strings.Contains(seen, secret) || strings.Contains(seen, "hunter2") {
		t.Errorf("on record: %s", seen)
	}
}

func TestWithTheStoreDownOnlyReadOnlyToolsRun(t *testing.T) {
	t.Parallel()
	r := prepareRig(t, object{"policies": deploymentPolicies()})
	r.Client = testbed.Serve(t, testbed.WriteFile(t, "not-a-folder", ""), r.config)
	r.Execute("mock.say", object{"text": "hi"}).OK("hi")
	r.Execute("mock.tally", nil).Refused("STORE_UNAVAILABLE", "did not run")
	r.Execute("weaver.get_context_pack", object{"purpose": "planning"}).OK("gate=REVIEW", "Cost limit")
	r.wantRuns("tally", 0)
}

func TestTheAnswerPackReachesBackAndObeysAPerson(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	handle := r.load(testbed.LogWithOneFailure(1000)).Handle()
	for n := range 250 {
		r.Execute("mock.say", object{"text": fmt.Sprint("lovely weather on day ", n)})
	}
	request := object{"purpose": "answer", "topic": "Which certificate expired?", "max_tokens": 400}
	reply := r.Execute("weaver.get_context_pack", request)
	pack := reply.OK("[FACTS]", fatal, "[TOOL RESULT "+handle, "mock.load", "[USER]")
	head, body, _ := strings.Cut(pack, "\n")
	if strings.Contains(pack, "weather") || tokens.Count(pack) > 400 || !strings.Contains(head, fmt.Sprintf("%x", sha256.Sum256([]byte(body)))) {
		t.Errorf("the pack:\n%s", pack)
	}
	memoryID := strings.TrimSpace(r.View(reply.Handle(), "jq", ".memory_ids[0]").OK())
	if output, err := testbed.Command(t, "memory", r.state, r.config, "redact", memoryID).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if pack = r.Execute("weaver.get_context_pack", request).OK(); strings.Contains(pack, fatal) {
		t.Errorf("a redacted fact came back:\n%s", pack)
	}
}

func TestABatchFeedsResultsAndContainsFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	path := filepath.Join(t.TempDir(), "city")
	say := func(id, from string) object {
		return object{"id": id, "tool_id": "mock.say", "args": object{"text": object{"$artifact": from}}}
	}
	reply := r.Execute("weaver.batch_execute", object{"calls": []object{
		{"id": "save", "tool_id": "mock.save", "args": object{"path": path, "content": object{"$artifact": "@rows", "jq": ".[7].city"}}},
		{"id": "rows", "tool_id": "mock.load", "args": object{"path": testbed.WriteFile(t, "rows", parcels())}},
		{"id": "bad", "tool_id": "mock.load", "args": object{"path": "/no/such/file"}},
		say("after", "@bad"),
	}})
	var statuses []string
	for item := range rawjson.Elements(rawjson.Get([]byte(reply.OK("artifact:")), "items")) {
		statuses = append(statuses, rawjson.GetString(item, "status"))
	}
	if saved, _ := os.ReadFile(path); string(saved) != "town 7" || fmt.Sprint(statuses) != "[ok ok error skipped]" || tokens.Count(reply.Text()) > 700 {
		t.Errorf("saved %q: %s", saved, reply.Text())
	}
	tally := object{"id": "t", "tool_id": "mock.tally"}
	r.Execute("weaver.batch_execute", object{"calls": []object{tally, say("a", "@b"), say("b", "@a")}}).Refused("CONFLICT", "a → b → a")
	r.Execute("weaver.batch_execute", object{"calls": []object{tally, say("a", "@nobody")}}).Refused("ARGS_INVALID", "@nobody")
	r.Execute("weaver.batch_execute", object{"calls": []object{tally, tally}}).Refused("ARGS_INVALID", "two calls")
	r.wantRuns("tally", 0)
}

func TestWhatIsRefusedEarlyOrOnlyTriedIsOnRecordSafely(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"policies": []object{
		{"name": "Noted", "tools": []string{"mock.say"}, "decision": "pass"},
		{"name": "No resources", "tools": []string{"mock.resources/read"}, "decision": "block"},
	}})
	handle := r.load(testbed.LogWithOneFailure(1000)).Handle()
	r.Execute("mock.say", object{"text": object{"$artifact": handle, "lines": "501"}}).OK(fatal)
	r.Call("tool_execute", object{"tool_id": "mock.tally", "args": object{"password": "hunter2"}, "dry_run": true}).OK("hunter2")
	r.Call("tool_execute", object{"tool_id": "mock.crash", "bogus": 1}).Refused("ARGS_INVALID")
	for method, params := range map[string]object{protocol.Subscribe: {"uri": "a:b"}, protocol.Complete: {"ref": object{"type": "ref/resource", "uri": "a:b"}}} {
		if refusal := r.Await(r.Send(method, params)).Error; refusal == nil || !strings.HasPrefix(refusal.Message, "POLICY_DENIED") {
			t.Errorf("%s: %v", method, refusal)
		}
	}
	if audit := r.Execute("weaver.query_audit_logs", nil).OK("mock.crash", "No resources"); strings.Contains(audit, fatal) {
		t.Errorf("the audit trail holds a referenced artifact's text: %s", audit)
	}
	r.Close()
	events, _, err := audit.NewLog(storetest.Open(t, r.state), audit.Options{}).Find(t.Context(), identity.Local(""), audit.Query{})
	if stored := fmt.Sprint(events); err != nil || !strings.Contains(stored, "Dry run") || strings.Contains(stored, "hunter2") {
		t.Errorf("the events lack the dry run, or hold its password (%v): %s", err, stored)
	}
}
