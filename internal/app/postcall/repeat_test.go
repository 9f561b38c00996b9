package postcall

import (
	"encoding/json"
	"strings"
	"testing"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/results/changes"
	"contextweaver/internal/store/storetest"
)

func poll() Call {
	return Call{Who: owner, ToolID: "shell.run", Args: json.RawMessage(`{"command":"make","env":{"a":1,"b":2}}`)}
}

func answer(t *testing.T, p *Pipeline, call Call, result string) Reply {
	p.Begin(&call)
	return p.finishJSON(t.Context(), &call, content.Text(result))
}

func TestOnlyTheSameCallOfTheSamePrincipalIsARepeat(t *testing.T) {
	as := func(name, tenant, workspace string) func(*Call) {
		return func(c *Call) { c.Who = &identity.Principal{Name: name, Tenant: tenant, Workspace: workspace} }
	}
	withArgs := func(args string) func(*Call) {
		return func(c *Call) { c.Args = json.RawMessage(args) }
	}
	p := newPipeline(t)
	for _, c := range []struct {
		name     string
		vary     func(*Call)
		isRepeat bool
	}{
		{"another intent", func(c *Call) { c.Intent = "why" }, true},
		{"another spelling", withArgs(`{ "env": {"b":2, "a":1}, "command": "make" }`), true},
		{"another argument", withArgs(`{"command":"make","env":{"a":1,"b":3}}`), false},
		{"another tool", func(c *Call) { c.ToolID = "shell.exec" }, false},
		{"another principal", as("ann", owner.Tenant, owner.Workspace), false},
		{"another tenant", as(owner.Name, "acme", owner.Workspace), false},
		{"another workspace", as(owner.Name, owner.Tenant, "home"), false},
		{"in a batch", func(c *Call) { c.InBatch = true }, false},
	} {
		first := answer(t, p, poll(), buildLog)
		call := poll()
		c.vary(&call)
		text := answer(t, p, call, buildLog).Text()
		saysUnchanged := strings.HasSuffix(text, "\nUnchanged since "+first.Handle+".")
		if saysUnchanged != c.isRepeat || strings.Contains(text, " since ") != c.isRepeat {
			t.Errorf("%s: the reply is\n%s", c.name, text)
		}
	}
}

func TestARepeatIsComparedWithTheLastResultWithinTheBudget(t *testing.T) {
	p := newPipeline(t)
	log := testbed.LogWithOneFailure(3000)
	earlier, _, _ := strings.Cut(log, "message 500 ")
	last := answer(t, p, poll(), earlier)
	for _, budget := range []int{100, 300, 700} {
		call := poll()
		call.MaxTokens = budget
		log += strings.Repeat("WARN the queue is long\n", 50)
		reply := answer(t, p, call, log)

		summary, note, _ := strings.Cut(reply.Text(), "\nChanged since "+last.Handle)
		standsAlone := strings.HasPrefix(summary, reply.Handle) && (budget == 100 || strings.Contains(summary, "FATAL"))
		if !standsAlone || note == "" || tokens.Count(reply.Text()) > budget {
			t.Errorf("in %d tokens, the reply is\n%s", budget, reply.Text())
		}
		last = reply
	}
}

func TestAHugeResultIsOnlySaidToHaveChanged(t *testing.T) {
	p := newPipeline(t)
	first := answer(t, p, poll(), buildLog)
	text := answer(t, p, poll(), strings.Repeat(buildLog, changes.MaxBytes/len(buildLog)+1)).Text()
	if !strings.HasSuffix(text, "\nChanged since "+first.Handle+".") {
		t.Errorf("the reply is\n%s", text)
	}
}

func TestASmallRepeatIsUntouched(t *testing.T) {
	p := newPipeline(t)
	answer(t, p, poll(), buildLog)
	if text := answer(t, p, poll(), "done").Text(); text != "done" {
		t.Errorf("the reply is %q", text)
	}
}

func TestAToolHasItsOwnLimits(t *testing.T) {
	cfg, err := config.Parse(`firewall: {tools: {shell.cat: {threshold_bytes: 900000}, "shell.*": {threshold_bytes: 0, budget_tokens: 120}}}`)
	storetest.Must(t, err)
	p := newPipeline(t)
	p.limits = cfg.Firewall
	log := testbed.LogWithOneFailure(2000)
	reply := func(toolID, result string) Reply { return answer(t, p, Call{Who: owner, ToolID: toolID}, result) }

	if reply("shell.cat", log).Text() != log {
		t.Error("a result under the threshold of the first entry was summarized")
	}
	if reply("shell.run", log[:4000]).Summary == nil {
		t.Error("a result over a threshold of 0 was not summarized")
	}
	own := tokens.Count(reply("shell.run", log).Text())
	general := tokens.Count(reply("files.read", log).Text())
	if own > 120 || general <= 120 {
		t.Errorf("a summary has %d tokens under its own budget, and %d under the general one", own, general)
	}
}

func TestARepeatQuotesNothingFromBeforeMasking(t *testing.T) {
	p := newPipeline(t)
	answer(t, p, poll(), buildLog)
	p.masker = masking.New(masking.NewVault(t.TempDir()), []string{"hunter2"})
	if text := answer(t, p, poll(), buildLog).Text(); strings.Contains(text, "hunter2") {
		t.Errorf("the reply is\n%s", text)
	}
	if text := answer(t, p, poll(), buildLog).Text(); !strings.Contains(text, "Unchanged since") {
		t.Errorf("masked results are not compared:\n%s", text)
	}
}
