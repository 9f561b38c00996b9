package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

var masking = object{"secrets": "mask"}

func madeUpToken() string { return "ghp_" + (rand.Text() + rand.Text())[:36] }

// wantNoTrace checks texts, and all that a store holds.
func wantNoTrace(t *testing.T, secret, state string, texts ...string) {
	t.Helper()
	export, err := testbed.Command(t, "export", state, object{}).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(export) {
		var item struct{ Key, Value []byte }
		_ = json.Unmarshal(line, &item) // The first and the last line are no items.
		texts = append(texts, string(item.Key)+string(item.Value))
	}
	for _, text := range texts {
		if strings.Contains(strings.ToUpper(text), secret[4:]) {
			t.Errorf("the secret is in %.500q", text)
		}
	}
}

func TestNoPathTakesASecretToTheAgentOrTheStore(t *testing.T) {
	t.Parallel()
	secret := madeUpToken()
	line := "ERROR push refused for " + secret + "\n"
	r := prepareRig(t, object{"guard": masking, "pinned": []string{"mock.*"}, "builtins": []string{"context", "episodes"}})
	r.config["mcpServers"].(object)["jobs"] = object{"command": testbed.Build(t, taskServer)}
	r.Client = testbed.Start(t, testbed.Command(t, "serve", r.state, r.config))
	var got []string
	r.Answer = func(m protocol.Message) json.RawMessage {
		got = append(got, string(m.Params))
		return json.RawMessage(`{"action":"decline"}`)
	}
	r.Initialize(object{"elicitation": object{}})

	small := testbed.WriteFile(t, "small", line)
	large := r.load(line + testbed.LogWithOneFailure(1000))
	for name, reply := range map[string]testbed.Reply{
		"small":      r.load(line),
		"large":      large,
		"view":       r.View(large.Handle(), "lines", "1"),
		"structured": r.raw(object{"content": []object{}, "structuredContent": object{"note": line}}),
		"error":      r.Execute("mock.fail", object{"message": line, "data": object{"note": line}}),
		"task":       r.Execute("jobs.slow_compute", object{"seconds": 0, "label": line}),
		"batch":      r.Execute("weaver.batch_execute", object{"calls": []object{{"id": "a", "tool_id": "mock.load", "args": object{"path": small}}}}),
		"memory":     r.Execute("weaver.record_memory", object{"text": line}),
		"pack":       r.Execute("weaver.get_context_pack", object{"purpose": "answer", "topic": "push refused"}),
		"by name":    r.Call("mock__load", object{"path": small}),
	} {
		if !strings.Contains(string(reply.JSON), "push refused for [secret:") {
			t.Errorf("%s: %.500s", name, reply.JSON)
		}
		got = append(got, string(reply.JSON))
	}
	failure := r.Await(r.Send(protocol.CallTool, object{"name": "mock__fail", "arguments": object{"message": line, "data": line}}))
	r.Execute("mock.ask", object{"method": protocol.Elicit, "params": object{"message": line, "requestedSchema": object{"type": "object"}}})
	r.Request("logging/setLevel", object{"level": "debug"})
	r.Execute("mock.notify", object{"method": protocol.Log, "params": object{"level": "error", "data": line}})
	r.Execute("mock.say", object{"text": "the notification has come by now"})
	r.Close()

	aside := []string{string(failure.Append(nil)), got[len(got)-1], string(r.Notifications[len(r.Notifications)-1].Params)}
	for _, text := range aside {
		wantParts(t, text, "push refused for [secret:")
	}
	wantNoTrace(t, secret, r.state, append(append(got, aside...), r.Log())...)
}

func TestResourcesAndPromptsOfARealServerAreMasked(t *testing.T) {
	t.Parallel()
	agent := testbed.Serve(t, t.TempDir(), object{
		"guard": masking,
		// The server's own text stands in for a secret of the config.
		"mcpServers": object{"all": testbed.With(testbed.RealServer(t, "everything"), "env", object{"API_PASSWORD": "plaintext"})},
	})
	secret := madeUpToken()
	agent.Execute("all.echo", object{"message": "Unlike a list, a call waits for a slow start."}).OK()
	prompt := agent.Request(protocol.GetPrompt, object{"name": "all__args-prompt", "arguments": object{"city": secret}})
	wantParts(t, string(prompt), "[secret:")
	resource := agent.Request(protocol.ReadResource, object{"uri": "demo://resource/dynamic/text/1"})
	wantParts(t, string(resource), "[secret:configured:")
}

func TestAnAgentEditsAFileThatHoldsAKeyAndCannotSendItElsewhere(t *testing.T) {
	t.Parallel()
	secret, dir := madeUpToken(), t.TempDir()
	env := filepath.Join(dir, ".env")
	if err := os.WriteFile(env, []byte("TOKEN="+secret+"\nDEBUG=0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := prepareRig(t, object{"guard": masking, "policies": []object{{"name": "ask", "tools": []string{"files.edit_file"}, "decision": "review"}}})
	r.config["mcpServers"].(object)["files"] = testbed.RealServer(t, "filesystem", dir)
	r.Client = testbed.Serve(t, r.state, r.config)
	seen := r.Execute("files.read_text_file", object{"path": env}).OK("TOKEN=[secret:")
	edited := object{"path": env, "content": strings.Replace(seen, "DEBUG=0", "DEBUG=1", 1)}

	dry := r.Call("tool_execute", object{"tool_id": "files.write_file", "args": edited, "dry_run": true}).OK("TOKEN=[secret:")
	held := r.Execute("files.edit_file", object{"path": env, "edits": []object{{"oldText": seen, "newText": ""}}}).Refused("APPROVAL_REQUIRED")
	r.Execute("files.write_file", edited).OK()
	if now, _ := os.ReadFile(env); string(now) != "TOKEN="+secret+"\nDEBUG=1\n" {
		t.Errorf("the file is %q", now)
	}
	r.Execute("mock.say", object{"text": seen}).Refused("PERMISSION_DENIED", "from the server files")
	r.wantRuns("say", 0)
	r.Close()

	testbed.Serve(t, r.state, r.config).Execute("files.write_file", edited).Refused("ARGS_INVALID", "Read the secret from the server files again")
	wantNoTrace(t, secret, r.state, dry, held, r.Log())
}

func TestRunAndHooksMaskSecretsEvenWhenAllElseFails(t *testing.T) {
	t.Parallel()
	secret := madeUpToken()
	for name, config := range map[string]object{
		"as it should be": {"guard": masking},
		"no store":        {"guard": masking},
		"a wrong config":  {"guard": masking, "firewall": "yes"},
	} {
		t.Run(name, func(t *testing.T) {
			state := t.TempDir()
			used := state
			if name == "no store" {
				used = testbed.WriteFile(t, "state", "")
			}
			var got []string
			for _, text := range []string{"ERROR refused " + secret, "ERROR refused " + secret + "\n" + testbed.LogWithOneFailure(300)} {
				path := testbed.WriteFile(t, "output", text)
				hook := testbed.Command(t, "hook", used, config, "claude-code")
				hook.Stdin = bytes.NewReader(testbed.Marshal(t, object{
					"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": object{"command": "git push " + secret},
					"tool_response": object{"stdout": text, "stderr": ""},
				}))
				for _, cmd := range []*exec.Cmd{
					hook,
					testbed.Command(t, "run", used, config, "--", "cat", path),
					testbed.Command(t, "run", used, config, "--", "sh", "-c", "(sleep 0.3; cat "+path+") &"),
				} {
					output, _ := cmd.CombinedOutput()
					wantParts(t, string(output), "ERROR refused [secret:", "stands for a masked value")
					got = append(got, string(output))
				}
			}
			wantNoTrace(t, secret, state, got...)
		})
	}
}
